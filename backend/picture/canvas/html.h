// A web page that needs no other file.
#pragma once

#include <string>
#include <string_view>

namespace systole::picture {

/// The title is text. The body is markup, in which `escape_markup` must have been applied to users' text.
/// `style` is CSS that follows the rules for headings, tables, `pre` and `svg` that all pages share.
std::string html_page(std::string_view title, std::string_view body, std::string_view style = {});

/// A `pre` element that shows a text file, with any line ends.
std::string preformatted(std::string_view text);

}  // namespace systole::picture
