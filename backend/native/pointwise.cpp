#include "backend/native/pointwise.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/jit/jit.h"
#include "backend/lowering/byte_vectors.h"
#include "backend/lowering/elementary.h"
#include "backend/native/lanes/placeholder.h"
#include "backend/native/lines.h"
#include "backend/native/nested.h"
#include "backend/native/stationary/tiling.h"
#include "ir/analysis/index_space.h"

namespace systole::native {
namespace {

/// Threads never share a cache line of a single row.
constexpr int64_t fewest_shared_points = 64;
/// Threads share the outermost loop that has this many turns for each.
constexpr int64_t turns_a_thread = 4;
constexpr int64_t most_record_fields = 16;
/// More would be more streams of memory than the processor follows.
constexpr size_t most_joined_equations = 6;
constexpr double cycles_a_gathered_lane = 2;
constexpr int narrowest_vector_bytes = 16;

/// The loops of some equations with the same points. A *record* is the elements of a few short indices, such as the
/// colours of a pixel.
struct Lines {
  enum class Kind {
    Vectors,      ///< Along the last loop.
    Flat,         ///< The fields of records are all alike, so a line of records is one line of fields.
    Interleaved,  ///< Scalar code for a record, for which LLVM's vectoriser takes whole vectors apart.
  };

  std::vector<Equation> equations;  ///< One reads an earlier one's value as a Placeholder of that number.
  Kind kind = Kind::Vectors;
  std::vector<IndexId> loops;   ///< The last runs along a line.
  std::vector<IndexId> fields;  ///< Those of a record. They have constant ranges that no guard cuts.
  int lanes = 1;
  int register_lanes = 1;  ///< Of the widest type that it computes.
  Guard box;

  const Equation& first() const { return equations.front(); }
};

bool is_unit(std::optional<int64_t> stride) { return stride && std::abs(*stride) <= 1; }

bool calls_library(const Expr& node) {
  return node.kind == Expr::Kind::Apply && operation(node.op).cost == Operation::LibraryCall && node.op != Op::Exp &&
         node.op != Op::Log && node.op != Op::Tanh;
}

/// Whether its scalar code has no branch, call or table.
bool is_straight(const Expr& value) {
  return !any_node(value, [](const Expr& node) {
    return node.kind == Expr::Kind::Lookup || node.op == Op::PowWhole || node.type == Type::Gf256 ||
           calls_library(node);
  });
}

class LineChoice {
 public:
  LineChoice(const Request& request, const Equation& equation)
      : request_(request), system_(request.plan.system), equation_(equation), value_(*equation.value) {}

  std::optional<Lines> lines() const {
    const auto along = std::ranges::find(equation_.indices, 1, [&](IndexId index) { return written_stride(index); });
    if (along == equation_.indices.end()) return with_gaps();
    const bool are_units = all_strides(*along, is_unit);
    const int64_t extent = is_field(*along) ? extent_of(*along) : INT64_MAX;
    if (extent >= lanes_along(*along)) {
      if (!all_strides(*along, is_short)) return std::nullopt;
      return made(are_units || !is_straight(value_) ? Lines::Kind::Vectors : Lines::Kind::Interleaved, *along, {});
    }
    for (const IndexId line : equation_.indices)
      if (line != *along && is_flat(line, *along)) return made(Lines::Kind::Flat, line, {*along});
    if (are_units && llvm::isPowerOf2_64(extent) && extent * bytes_of(value_.type) >= narrowest_vector_bytes) {
      Lines lines = made(Lines::Kind::Vectors, *along, {});
      lines.lanes = static_cast<int>(extent);
      return lines;
    }
    return records();
  }

 private:
  int64_t extent_of(IndexId index) const { return system_.indices[index].range.extent().constant; }

  bool is_field(IndexId index) const {
    const Range& range = system_.indices[index].range;
    if (!range.first.is_constant() || !range.last.is_constant()) return false;
    const std::vector<Guard> ends = conjuncts_of(range.contains(Affine::index(index)));
    return extent_of(index) <= most_record_fields &&
           std::ranges::all_of(conjuncts_of(equation_.domain),
                               [&](const Guard& it) { return !it.uses(index) || std::ranges::count(ends, it) > 0; }) &&
           IndexSpace(system_, equation_.indices).implies(equation_.domain, range.contains(Affine::index(index)));
  }

  std::optional<int64_t> written_stride(IndexId index) const {
    return stride_along(request_.plan.homes[equation_.variable].layout, equation_.subscripts, index);
  }

  std::optional<int64_t> stride_of(const Expr& read, IndexId index) const {
    return stride_along(request_.plan.homes[read.variable].layout, read.affine, index);
  }

  bool all_strides(IndexId index, const std::function<bool(std::optional<int64_t>)>& test) const {
    return !any_node(value_,
                     [&](const Expr& node) { return node.kind == Expr::Kind::Read && !test(stride_of(node, index)); });
  }

  int lanes_along(IndexId index) const {
    const int lanes = stationary::lanes_for(request_.target, *lowering::narrow_comparisons(equation_.value), index);
    return std::max(std::min(lanes, request_.target.lanes_of(value_.type)), 1);
  }

  /// Whether the field after a record's last is the next record's first, in all that the equation touches.
  bool is_flat(IndexId line, IndexId field) const {
    return written_stride(line) == extent_of(field) && !any_node(value_, [&](const Expr& node) {
             if (node.kind != Expr::Kind::Read) return node.operands.empty() && (uses(node, line) || uses(node, field));
             const int64_t stride = stride_of(node, field).value_or(-1);
             return (stride != 0 && stride != 1) || stride_of(node, line) != stride * extent_of(field);
           });
  }

  /// Other equations may fill the gaps between its elements, as in `y[2*i] = …` and `y[2*i+1] = …`.
  std::optional<Lines> with_gaps() const {
    for (const IndexId index : equation_.indices)
      if (written_stride(index) > 1 && is_short(written_stride(index)) && !is_field(index) &&
          all_strides(index, is_short) && is_straight(value_))
        return made(Lines::Kind::Interleaved, index, {});
    return std::nullopt;
  }

  /// A line runs along the index after which the next record is written.
  std::optional<Lines> records() const {
    std::vector<IndexId> fields;
    for (int64_t size = 1; size <= most_record_fields;) {
      const auto next = std::ranges::find_if(equation_.indices, [&](IndexId index) {
        return written_stride(index) == size && std::ranges::count(fields, index) == 0;
      });
      if (next == equation_.indices.end()) break;
      if (!is_field(*next)) {
        const bool are_fixed = all_strides(*next, [](std::optional<int64_t> stride) { return stride.has_value(); });
        if (!are_fixed || !is_straight(value_)) break;
        return made(Lines::Kind::Interleaved, *next, fields);
      }
      fields.insert(fields.begin(), *next);
      size *= extent_of(*next);
    }
    return std::nullopt;
  }

  /// Whether it does little but look up narrow elements, which no processor gathers.
  bool is_mostly_gathers(IndexId line) const {
    const auto is_data = [&](const Expr& node) { return node.kind == Expr::Kind::Read && uses(node, line); };
    int gathers = 0;
    any_node(value_, [&](const Expr& node) {
      if (node.kind != Expr::Kind::Lookup || bytes_of(node.type) > 2 || !any_node(node, is_data)) return false;
      const Affine row = system_.variables[node.variable].box.back().extent();
      gathers += bytes_of(node.type) > 1 || !row.is_constant() || row.constant > lowering::longest_permuted_row;
      return false;
    });
    return gathers > 0 && operation_cycles(value_) <= gathers * cycles_a_gathered_lane;
  }

  Lines made(Lines::Kind kind, IndexId line, const std::vector<IndexId>& fields) const {
    Lines lines{{equation_}, kind, equation_.indices, fields};
    std::erase_if(lines.loops, [&](IndexId index) { return index == line || std::ranges::count(fields, index) > 0; });
    lines.loops.push_back(line);
    const auto calls = [](const Expr& node) {
      return calls_library(node) && !lowering::is_elementary(node.op, node.type);
    };
    lines.lanes = lines.register_lanes = any_node(value_, calls) ? 1 : lanes_along(line);
    if (is_mostly_gathers(line)) lines.lanes = 1;
    lines.box = IndexSpace(system_, equation_.indices).bounding_box(equation_.domain, equation_.indices);
    return lines;
  }

  const Request& request_;
  const System& system_;
  const Equation& equation_;
  const Expr& value_;
};

/// Writes the loops of one thread's box.
class LineWriter {
 public:
  LineWriter(const Context& context, const Lines& lines, bool may_be_in_place)
      : context_(context), emitter_(context.emitter), lines_(lines), may_be_in_place_(may_be_in_place) {}

  void write_loops(const Box& box, size_t depth) const {
    const IndexId index = lines_.loops[depth];
    const RunTimeInterval values = box.where(lines_.first().domain, index, Box::At::Some);
    if (depth + 1 < lines_.loops.size())
      return for_each(emitter_, values, 1, [&](Number value) { write_loops(box.with(index, value), depth + 1); });
    if (lines_.kind == Lines::Kind::Vectors) return write_line(box, index, values);
    if (lines_.kind == Lines::Kind::Interleaved)
      return for_each(emitter_, values, 1, [&](Number value) { write_record(box.with(index, value), lines_.fields); });
    const RunTimeInterval& fields = box[lines_.fields.front()];
    write_line(box.with(index, values.first), lines_.fields.front(),
               {fields.first, fields.first.plus(fields.size().times(values.size())).minus(1)});
  }

 private:
  Values evaluate(VectorPoint point) const {
    Values values;
    point.held = [&](const Expr& read) { return values[Placeholder::of(read)->number]; };
    for (const Equation& equation : lines_.equations) values.push_back(point.evaluate(*equation.value));
    return values;
  }

  void store(VectorPoint point, const Values& values) const {
    for (const auto& [equation, value] : llvm::zip(lines_.equations, values))
      point.store(equation.variable, equation.value->type, equation.subscripts, value);
  }

  void write_record(const Box& box, std::span<const IndexId> fields) const {
    if (fields.empty()) {
      const VectorPoint point(context_, box, lines_.loops.back(), 1);
      return store(point, evaluate(point));
    }
    const Range& range = emitter_.system().indices[fields.front()].range;
    for (int64_t field = range.first.constant; field <= range.last.constant; ++field)
      write_record(box.with(fields.front(), Number(emitter_, field)), fields.subspan(1));
  }

  void write_line(const Box& box, IndexId index, const RunTimeInterval& values) const {
    const auto point = [&](Number first, int lanes) {
      return VectorPoint(context_, box.with(index, first), index, lanes);
    };
    const Equation& model = lines_.first();
    emit_line(emitter_, values, lines_.lanes,
              {[&](Number first, int lanes) { return evaluate(point(first, lanes)); },
               [&](Number first, int lanes, const Values& results) { store(point(first, lanes), results); },
               [&](Number first) { return emitter_.address(model.variable, point(first, 1).lower(model.subscripts)); },
               bytes_of(model.value->type), !may_be_in_place_});
  }

  const Context& context_;
  Emitter& emitter_;
  const Lines& lines_;
  bool may_be_in_place_;
};

class PointwiseKernel final : public Kernel {
 public:
  PointwiseKernel(const Request& request, std::vector<Lines> lines)
      : system_(request.plan.system),
        layouts_(home_layouts(request.plan, request.group)),
        lines_(std::move(lines)),
        is_inner_(!request.outer_shape.empty()) {}

  std::vector<std::string> explain() const override {
    std::vector<std::string> text;
    for (const Lines& lines : lines_) {
      std::vector<std::string> fields;
      for (const IndexId field : lines.fields) fields.push_back(system_.indices[field].name);
      const std::string& line = system_.indices[lines.loops.back()].name;
      text.push_back(lines.kind == Lines::Kind::Interleaved
                         ? fmt::format("lines along {}, whose elements LLVM takes out of whole vectors", line)
                         : fmt::format("lines of {} {} lanes along {}", lines.lanes, name_of(lines.first().value->type),
                                       line.empty() ? "memory" : line));
      if (!fields.empty()) text.back() += fmt::format(", with all values of {}", fmt::join(fields, " and "));
      if (lines.equations.size() > 1) text.back() += fmt::format(", for {} equations at once", lines.equations.size());
    }
    text.emplace_back("threads share the lines, where the work pays for them");
    return text;
  }

  Execution execution(const Sizes&) const override {
    const int lanes = std::ranges::max(lines_, {}, &Lines::register_lanes).register_lanes;
    return {.lanes = static_cast<double>(lanes), .in_memory = tile_accesses};
  }

  void emit(Emitter& emitter) const override {
    for (const Lines& lines : lines_) emit(emitter, lines);
  }

 private:
  static Box whole_box(Emitter& emitter, const Lines& lines) {
    Box box(emitter);
    for (const IndexId index : lines.first().indices) box = box.with(index, box.bounds(lines.box, index));
    return box;
  }

  /// The first and last value that a task has of each of the shared loops, of which it has a part of one.
  static Values ends_of(const Box& whole, const std::vector<IndexId>& shared, IndexId line, Number task, Number tasks,
                        lowering::Builder& builder) {
    Values ends;
    Value* is_uncut = builder.getTrue();
    for (const IndexId index : shared) {
      const RunTimeInterval& all = whole[index];
      Value* is_cut = is_uncut;
      if (index != shared.back())
        is_cut = builder.CreateAnd(is_uncut, all.size().is_above(tasks.times(turns_a_thread)));
      is_uncut = builder.CreateXor(is_uncut, is_cut);
      const int64_t grain = index == line ? fewest_shared_points : 1;
      const Number share = all.size().ceil_over(tasks.times(grain)).times(grain);
      const RunTimeInterval part = all.part_from(all.first.plus(share.times(task)), share);
      ends.insert(ends.end(), {part.first.if_else(is_cut, all.first), part.last.if_else(is_cut, all.last)});
    }
    return ends;
  }

  void emit(Emitter& emitter, const Lines& lines) const {
    const Box whole = whole_box(emitter, lines);
    double cycles = 0;
    for (const Equation& equation : lines.equations) cycles += 1 + operation_cycles(*equation.value);
    Values work{emitter.number(static_cast<int64_t>(cycles))};
    for (const IndexId index : lines.first().indices)
      work.push_back(whole[index].size().ceil_over(index == lines.loops.back() ? lines.lanes : 1));
    std::vector<IndexId> shared = lines.loops;
    const bool is_narrow = 1 < lines.lanes && lines.lanes < lines.register_lanes;
    if (is_narrow) shared.pop_back();
    const Number threads(emitter, shared.empty() ? emitter.number(1) : emitter.threads_for(work));
    emitter.parallel_for(threads, threads, [&](Value* task, Value*) {
      const Values ends = ends_of(whole, shared, lines.loops.back(), {emitter, task}, threads, emitter.builder());
      call_apart(emitter, "lines", ends, [&](Emitter& inner) {
        if (is_narrow || lines.kind == Lines::Kind::Interleaved) vectorize_loops_of(inner.function());
        Box box = whole_box(inner, lines);
        auto end = inner.frame().params.end() - std::ssize(ends);
        for (const IndexId index : shared) {
          box = box.with(index, RunTimeInterval{{inner, end[0]}, {inner, end[1]}});
          end += 2;
        }
        LineWriter(Context::at_homes(inner, layouts_), lines, is_inner_).write_loops(box, 0);
      });
    });
  }

  const System& system_;
  Layouts layouts_;
  std::vector<Lines> lines_;
  bool is_inner_;
};

bool has_same_points(const Equation& a, const Equation& b) { return a.indices == b.indices && a.domain == b.domain; }

/// The lines take in the one equation of others, if that reads their elements only at its own point.
bool take_in(Lines& lines, const Lines& more) {
  Equation equation = more.first();
  if (!has_same_points(lines.first(), equation) || lines.kind != more.kind || lines.loops != more.loops ||
      lines.fields != more.fields || lines.lanes != more.lanes || lines.equations.size() == most_joined_equations)
    return false;
  bool reads_elsewhere = false;
  equation.value = rewrite(equation.value, [&](const ExprPtr& node) {
    const auto source = std::ranges::find(lines.equations, node->variable, &Equation::variable);
    if (source == lines.equations.end()) return node;
    reads_elsewhere = reads_elsewhere || source->subscripts != node->affine;
    return Placeholder{Placeholder::Kind::After, static_cast<int>(source - lines.equations.begin())}.as_expr(
        node->type);
  });
  if (reads_elsewhere) return false;
  lines.equations.push_back(std::move(equation));
  return true;
}

std::optional<Refusal> refusal_of(const Plan& plan, const Equation& equation) {
  const auto is_bound = [](const Guard& it) { return it.kind == Guard::Kind::NonNegative && it.value.is_linear(); };
  if (equation.value->kind == Expr::Kind::Reduce || contains(*equation.value, Expr::Kind::Pick) ||
      variables_read(*equation.value).contains(equation.variable))
    return Refusal{"its points aren't one expression of other variables' elements"};
  if (!plan.homes[equation.variable].kept.is_always() || !std::ranges::all_of(conjuncts_of(equation.domain), is_bound))
    return Refusal{"the elements that are needed may have gaps"};
  return std::nullopt;
}

}  // namespace

bool can_share_lines(const Plan& plan, const Group& group) {
  const Equation& first = plan.system.equations[group.equations.front()];
  if (group.equations.size() > most_joined_equations || first.subscripts.empty() ||
      first.subscripts.back().indices.size() != 1)
    return false;
  const IndexId along = first.subscripts.back().indices.begin()->first;
  return std::ranges::all_of(group.equations, [&](size_t at) {
    const Equation& equation = plan.system.equations[at];
    const auto is_apart = [&](const Expr& node) {
      return node.kind == Expr::Kind::Read &&
             ((group.defines(node.variable) && node.affine != first.subscripts) ||
              !is_unit(stride_along(plan.homes[node.variable].layout, node.affine, along)));
    };
    return !refusal_of(plan, equation) && has_same_points(first, equation) && equation.subscripts == first.subscripts &&
           stride_along(plan.homes[equation.variable].layout, equation.subscripts, along) == 1 &&
           !any_node(*equation.value, is_apart);
  });
}

Offer offer_pointwise(const Request& request) {
  const std::vector<Equation>& equations = request.plan.system.equations;
  std::vector<Lines> all;
  for (std::vector<size_t> left = request.group.equations; !left.empty();) {
    const auto ready = std::ranges::find_if(left, [&](size_t reader) {
      const std::set<VariableId> read = variables_read(*equations[reader].value);
      return std::ranges::none_of(left, [&](size_t at) { return read.contains(equations[at].variable); });
    });
    if (ready == left.end()) return Refusal{"it is a recurrence"};
    const Equation& equation = equations[*ready];
    left.erase(ready);
    if (std::optional<Refusal> refusal = refusal_of(request.plan, equation)) return *std::move(refusal);
    std::optional<Lines> lines = LineChoice(request, equation).lines();
    if (!lines) return Refusal{"no index runs along the memory of all that it reads and writes"};
    if (all.empty() || !take_in(all.back(), *lines)) all.push_back(*std::move(lines));
  }
  return std::make_unique<PointwiseKernel>(request, std::move(all));
}

}  // namespace systole::native
