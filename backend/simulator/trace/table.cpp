#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/picture/canvas/label.h"
#include "backend/picture/captions.h"
#include "backend/simulator/trace/stage_labels.h"
#include "backend/simulator/trace/trace.h"
#include "ir/lattice.h"
#include "mapping/array/inspect.h"
#include "mapping/array/labels.h"

namespace systole {
namespace {

constexpr int gap = 2;
constexpr size_t label_columns = 2;  ///< The cycle and the signal.

/// The labels, then a cell for each PE.
using Row = std::vector<std::string>;

std::string cell_text(const Content& content) {
  if (content.value || content.formula.empty()) return content.text();
  return content.name + " = " + content.formula;
}

/// A row for each signal, and for each stage of a pipeline.
std::vector<Row> rows_of(const Design& design, const Frame& frame, const std::vector<std::string>& stages) {
  const Array& array = design.arrays[frame.stage];
  const std::vector<std::string> labels = signal_labels(array);
  std::vector<Row> rows;
  for (size_t signal = 0; signal < array.signals.size(); ++signal) {
    Row& row = rows.emplace_back(Row{fmt::to_string(frame.cycle), labels[signal]});
    for (const PeState& pe : frame.pes) row.push_back(pe.signals[signal] ? cell_text(*pe.signals[signal]) : "");
  }
  for (const Crossing& feed : frame.feeds) rows[array.feeds[feed.port].signal][label_columns + feed.pe].insert(0, "→");
  for (const Crossing& drain : frame.drains) {
    const Port& port = array.drains[drain.port];
    rows[port.signal][label_columns + drain.pe] +=
        " →" + (design.memory.variables[port.memory].role == Variable::Role::Local
                    ? "buffer"
                    : picture::port_label(design, array, port, drain.element));
  }
  for (size_t stage = 0; stage < stages.size(); ++stage) {
    Row& row = rows.emplace_back(Row{fmt::to_string(frame.cycle), stages[stage]});
    for (const PeState& pe : frame.pes) row.push_back(pe.pipeline.at(stage));
  }
  return rows;
}

class TraceTable {
 public:
  explicit TraceTable(const Array& array) : heading_{"cycle", ""} {
    for (const Vector& position : list_pes(array)) heading_.push_back("PE " + tuple_text(position));
    widths_.resize(heading_.size());
    measure(heading_);
  }

  void add_cycle(std::vector<Row> rows) {
    for (const Row& row : rows) measure(row);
    cycles_.push_back(std::move(rows));
  }

  std::string text(int columns) const {
    std::vector<std::string> parts;
    for (size_t first = label_columns, last = first; first < widths_.size(); first = last) {
      int width = widths_[0] + gap + widths_[1] + gap + widths_[last++];
      while (last < widths_.size() && width + gap + widths_[last] <= columns) width += gap + widths_[last++];
      parts.push_back(part(first, last, width));
    }
    return fmt::to_string(fmt::join(parts, "\n"));
  }

 private:
  void measure(const Row& row) {
    for (size_t at = 0; at < row.size(); ++at) widths_[at] = std::max(widths_[at], picture::columns_of(row[at]));
  }

  /// The PEs in the columns first..last-1, without the rows and cycles in which they hold nothing.
  std::string part(size_t first, size_t last, int width) const {
    std::string rule;
    for (int column = 0; column < width; ++column) rule += "─";
    std::string text = line(heading_, true, first, last);
    for (const std::vector<Row>& rows : cycles_) {
      bool opens = true;
      for (const Row& row : rows) {
        if (std::all_of(row.begin() + first, row.begin() + last, [](const auto& cell) { return cell.empty(); }))
          continue;
        text += (opens ? rule + "\n" : "") + line(row, opens, first, last);
        opens = false;
      }
    }
    return text;
  }

  std::string line(const Row& row, bool with_cycle, size_t first, size_t last) const {
    std::string text = fmt::format("{:>{}}{:{}}", with_cycle ? row[0] : "", widths_[0], "", gap);
    const auto add = [&](size_t at) {
      text += picture::printable(row[at]) + std::string(widths_[at] + gap - picture::columns_of(row[at]), ' ');
    };
    add(1);
    for (size_t at = first; at < last; ++at) add(at);
    return text.erase(text.find_last_not_of(' ') + 1) + "\n";
  }

  Row heading_;
  std::vector<int> widths_;
  std::vector<std::vector<Row>> cycles_;
};

}  // namespace

std::string timing_table(const Design& design, const std::vector<Frame>& frames, int columns) {
  std::vector<TraceTable> tables(design.arrays.begin(), design.arrays.end());
  std::vector<std::vector<std::string>> stages;
  std::ranges::transform(design.arrays, std::back_inserter(stages), stage_labels);
  for (const Frame& frame : frames) tables[frame.stage].add_cycle(rows_of(design, frame, stages[frame.stage]));
  std::vector<std::string> texts;
  for (size_t stage = 0; stage < tables.size(); ++stage) {
    const std::string name = computed_labels(design.arrays[stage]).front();
    const std::string title = tables.size() > 1 ? fmt::format("Stage {}\n", picture::printable(name)) : "";
    texts.push_back(title + tables[stage].text(columns));
  }
  return fmt::to_string(fmt::join(texts, "\n"));
}

}  // namespace systole
