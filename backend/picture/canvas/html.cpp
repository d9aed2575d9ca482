#include "backend/picture/canvas/html.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "backend/picture/canvas/label.h"
#include "runtime/data/text.h"

namespace systole::picture {
namespace {

constexpr std::string_view shared_style = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #22272e; background: #fff; max-width: 76rem;
       margin: 2rem auto; padding: 0 1.5rem }
h1 { font-size: 1.6rem; margin-bottom: .3rem }
h2 { font-size: 1.2rem; margin-top: 2rem }
pre { background: #f4f6f8; border-radius: 6px; padding: .8rem 1rem; overflow-x: auto; font-size: 13px }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse }
th, td { text-align: left; padding: .15rem 1rem .15rem 0 }
summary { cursor: pointer; color: #6b7480; margin: .5rem 0 }
)";

}  // namespace

std::string html_page(std::string_view title, std::string_view body, std::string_view style) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>{}</title>
<style>{}{}</style>
</head>
<body>
{}</body>
</html>
)",
                     escape_markup(title), shared_style, style, body);
}

std::string preformatted(std::string_view text) {
  std::string markup = "<pre>";
  for (data::Lines lines("", text); lines.next();) {
    for (const llvm::StringRef part : llvm::split(lines.line(), '\t')) markup += escape_markup(part) + '\t';
    markup.back() = '\n';
  }
  return markup + "</pre>\n";
}

}  // namespace systole::picture
