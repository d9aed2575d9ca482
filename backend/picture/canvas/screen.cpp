#include "backend/picture/canvas/screen.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "backend/picture/canvas/label.h"

namespace systole::picture {

void Screen::put(int row, int column, std::string_view text, int colour) {
  for (const std::string& character : characters_of(text)) {
    const int columns = columns_of(character);
    if (columns == 0) rows_[row][column - 1].text += character;
    for (int part = 0; part < columns; ++part) rows_[row][column++] = {part == 0 ? character : "", colour};
  }
}

bool Screen::is_free(int row, int column, int columns) const {
  const auto line = rows_.find(row);
  return line == rows_.end() || line->second.lower_bound(column) == line->second.lower_bound(column + columns);
}

std::string Screen::text(bool colour) const {
  if (rows_.empty()) return "";
  int left = std::numeric_limits<int>::max();
  for (const auto& [row, glyphs] : rows_) left = std::min(left, glyphs.begin()->first);

  std::string text;
  int next_row = rows_.begin()->first;
  for (const auto& [row, glyphs] : rows_) {
    text.append(row - next_row, '\n');
    next_row = row + 1;
    int next_column = left;
    for (const auto& [column, glyph] : glyphs) {
      text.append(column - next_column, ' ');
      text += tinted(glyph.text, glyph.colour, colour);
      next_column = column + 1;
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string tinted(std::string_view text, int code, bool colour) {
  return colour && code != 0 ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

}  // namespace systole::picture
