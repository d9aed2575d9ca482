// From a command typed into the REPL to the words that a shell would have made of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace systole {

struct Words {
  std::vector<std::string> words;
  bool unfinished = false;  ///< A bracket is still open, so the next line belongs to it.
};

/// Blanks part words, except inside brackets or quotes, after a backslash and around `=`. Quotes are dropped, except
/// the double quotes of an input's "string". `~/` is the home folder, and `#` starts a comment.
/// Throws an Error if a quote isn't closed.
Words split_words(std::string_view line);

}  // namespace systole
