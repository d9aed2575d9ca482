// A drawing made of characters, for a terminal. It grows in every direction.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace systole::picture {

class Screen {
 public:
  /// `colour` is an ANSI foreground code, or 0 for none.
  void put(int row, int column, std::string_view text, int colour = 0);
  bool is_free(int row, int column, int columns) const;

  /// From the top row and the leftmost column used, with no blanks at the ends of lines.
  std::string text(bool colour) const;

 private:
  struct Glyph {
    std::string text;  ///< Empty in the second column of a wide character.
    int colour = 0;
  };

  std::map<int, std::map<int, Glyph>> rows_;
};

/// The text in that ANSI colour, if there is one and `colour` is set.
std::string tinted(std::string_view text, int code, bool colour);

}  // namespace systole::picture
