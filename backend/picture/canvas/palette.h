// The colours of all pictures.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace systole::picture {

constexpr std::string_view ink = "#22272e";
constexpr std::string_view faint_ink = "#6b7480";
constexpr std::string_view rule = "#c3c9d1";
constexpr std::string_view paper = "#ffffff";

struct Colour {
  std::string_view strong;  ///< For lines and text on white.
  std::string_view pale;    ///< For the ground behind strong or black text.
  int terminal = 39;        ///< The nearest ANSI foreground code.
};

/// The colour with that number. The first few differ in lightness as well as in hue; after ten they repeat.
inline Colour colour_number(size_t number) {
  static constexpr std::array<Colour, 10> colours{{{"#0b62b8", "#dfecfa", 34},
                                                   {"#cf4f00", "#fde8d9", 31},
                                                   {"#00805e", "#daf2e9", 32},
                                                   {"#9b3fb5", "#f2e3f7", 35},
                                                   {"#9c7500", "#f8f0cf", 33},
                                                   {"#00889f", "#d8f1f5", 36},
                                                   {"#c72a62", "#fbe1ea", 95},
                                                   {"#5d7d12", "#e9f2d5", 92},
                                                   {"#4f46b8", "#e5e3f9", 94},
                                                   {"#7d5233", "#f0e6de", 93}}};
  return colours[number % colours.size()];
}

}  // namespace systole::picture
