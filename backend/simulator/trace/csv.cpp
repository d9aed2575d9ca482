#include <csv.h>
#include <fmt/format.h>

#include "backend/simulator/trace/trace.h"
#include "mapping/array/inspect.h"

namespace systole {
namespace {

std::string csv_field(std::string_view text) {
  if (text.empty()) return {};
  std::string field(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(field.data(), field.size(), text.data(), text.size());
  return field;
}

void write_frame(std::ostream& stream, const Array& array, const std::vector<Vector>& pes, const Frame& frame) {
  for (size_t pe = 0; pe < pes.size(); ++pe) {
    const std::string place = fmt::format("{},{},{},{},{:d}", frame.stage, frame.cycle, pes[pe][0],
                                          pes[pe].size() > 1 ? fmt::to_string(pes[pe][1]) : "", frame.pes[pe].busy);
    for (size_t signal = 0; signal < array.signals.size(); ++signal) {
      const std::optional<Content>& content = frame.pes[pe].signals[signal];
      if (!content) continue;
      stream << fmt::format("{},{},{},{},{}\n", place, csv_field(array.signals[signal].name), csv_field(content->name),
                            content->value ? to_string(*content->value) : "", csv_field(content->formula));
    }
    for (size_t stage = 0; stage < frame.pes[pe].pipeline.size(); ++stage)
      if (const std::string& elements = frame.pes[pe].pipeline[stage]; !elements.empty())
        stream << fmt::format("{},{},{},,\n", place, csv_field(fmt::format("stage {}", stage + 1)),
                              csv_field(elements));
  }
}

}  // namespace

std::function<void(const Frame&)> csv_writer(const Design& design, std::ostream& stream) {
  std::vector<std::vector<Vector>> pes;
  for (const Array& array : design.arrays) pes.push_back(list_pes(array));
  stream << "stage,cycle,pe_x,pe_y,busy,signal,element,value,formula\n";
  return [&design, &stream, pes = std::move(pes)](const Frame& frame) {
    write_frame(stream, design.arrays[frame.stage], pes[frame.stage], frame);
  };
}

}  // namespace systole
