#include "backend/picture/network/panels.h"

#include <fmt/format.h>

#include "runtime/error.h"
#include "runtime/limits.h"

namespace systole::picture {

std::string page_of(const std::string& title, const std::vector<Panel>& panels, std::string_view footnote) {
  constexpr double page_width = 1300;
  constexpr double gap = 44;
  Box box;
  for (const Panel& panel : panels) box.include(panel.drawing.bounds());
  const Point pitch = box.size() + Point{gap, gap};
  const auto columns = std::max<size_t>(1, static_cast<size_t>(page_width / pitch.x));

  Svg page;
  page.text({0, panels.front().caption.empty() ? -28.0 : -48.0}, title,
            {.size = 16, .face = Font::Face::Bold, .anchor = Font::Anchor::Start});
  for (size_t at = 0; at < panels.size(); ++at) {
    const size_t row = at / columns;
    const Point corner{static_cast<double>(at % columns) * pitch.x, static_cast<double>(row) * pitch.y};
    page.add(panels[at].drawing, corner - box.low);
    if (!panels[at].caption.empty())
      page.text(corner + Point{0, -14}, panels[at].caption, {.colour = faint_ink, .anchor = Font::Anchor::Start});
  }
  if (!footnote.empty())
    page.text({0, page.bounds().high.y + 24}, footnote, {.colour = faint_ink, .anchor = Font::Anchor::Start});
  return page.document(title);
}

void require_drawable(const std::string& network, int64_t shapes) {
  if (shapes > limits::network_shapes)
    throw Error(fmt::format("this picture of {} would have {} shapes, over the limit of {}", network, shapes,
                            limits::network_shapes))
        .help("draw a smaller network, or use --format json");
}

}  // namespace systole::picture
