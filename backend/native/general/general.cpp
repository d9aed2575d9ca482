#include "backend/native/general/general.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/jit/jit.h"
#include "backend/native/general/order.h"
#include "backend/native/lanes/boxes.h"
#include "backend/native/scan.h"
#include "ir/analysis/polyhedra.h"
#include "ir/print.h"
#include "ir/transform/reductions.h"
#include "runtime/native/job.h"

namespace systole::native {
namespace {

/// More tasks than threads even out a triangular domain.
constexpr int64_t tasks_per_thread = 8;
constexpr int64_t most_terms_in_order = 32;
constexpr int64_t terms_worth_a_poll = 4096;

/// A variable that lives in scratch memory.
struct Temporary {
  size_t scratch;
  Layout layout;
};

/// A small layout, with the subscript of the innermost loop contiguous.
Layout fold(const Statements& statements, const Order& order, VariableId variable) {
  const isl::set elements = defined_elements(statements.system, variable);
  Layout layout;
  try {
    const IslBudget budget(refinement_operations);
    layout = Layout::folded(elements, conflicts_of(statements, order, variable));
  } catch (const isl::exception&) {
    layout = Layout::distinct(elements);
  }
  const auto innermost = order.innermost.find(variable);
  std::ranges::stable_sort(layout.axes, {}, [&](const Axis& axis) {
    const bool is_innermost = innermost != order.innermost.end() && axis.subscript == innermost->second;
    return std::pair(is_innermost && !statements.has_whole_reductions, !axis.wraps);
  });
  return layout;
}

/// LLVM's vectoriser may then keep a partial result in each lane.
void allow_regrouping(Value* step) {
  if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(step)) operation->setHasAllowReassoc(true);
}

class GeneralKernel final : public Kernel {
 public:
  GeneralKernel(const Request& request, bool may_share, bool names_failures = false, Lanes lanes = {})
      : statements_(make_statements(request.plan, request.group,
                                    lanes.count > 1  ? Reductions::FreeExtremes
                                    : names_failures ? Reductions::ByTerms
                                                     : Reductions::Fastest)),
        order_(find_order(statements_, request.plan)),
        names_failures_(names_failures),
        lanes_(std::move(lanes)),
        useful_lanes_(std::min(lanes_.count, request.model().lanes())) {
    if (!may_share) order_.parallel.reset();
    for (const VariableId variable : request.group.variables) {
      if (statements_.homes[variable] >= 0) continue;
      temporaries_.emplace(variable, Temporary{temporaries_.size(), fold(statements_, order_, variable)});
    }
  }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines{
        lanes_.count == 1
            ? "loops from isl's scheduler, vectorised by LLVM where it can"
            : fmt::format("loops from isl's scheduler, with the {} values of {} side by side in the lanes",
                          lanes_.count, lanes_.index)};
    if (statements_.has_whole_reductions) lines.emplace_back("each dot product is an innermost loop of its own");
    for (const auto& [variable, temporary] : temporaries_) {
      lines.push_back(fmt::format("storage: {} of {}", describe(temporary.layout), system().variables[variable].name));
    }
    lines.emplace_back(order_.parallel   ? "threads: share a loop that carries no dependence"
                       : names_failures_ ? "threads: one, so that the first failure is found"
                                         : "threads: one, as no long loop is free of dependences");
    return lines;
  }

  Execution execution(const Sizes&) const override {
    return {.lanes = static_cast<double>(useful_lanes_), .in_memory = tile_accesses};
  }

  std::vector<Scratch> scratch() const override {
    std::vector<Scratch> scratch;
    scratch.reserve(temporaries_.size());
    for (const auto& [variable, temporary] : temporaries_) {
      scratch.push_back({int64_t{lanes_.count} * bytes_of(system().variables[variable].type),
                         temporary.layout.extents(), order_.parallel.has_value()});
    }
    return scratch;
  }

  void emit(Emitter& emitter) const override {
    if (order_.parallel) {
      emit_shared(emitter, *order_.parallel);
    } else {
      emit_loops(emitter, order_.time, nullptr, {});
    }
  }

 private:
  /// One run of a statement.
  class Instance final : public Point {
   public:
    Instance(const GeneralKernel& kernel, Emitter& emitter, const Equation& statement, const Values& point,
             Value* worker)
        : Point(emitter), kernel_(kernel), statement_(statement), worker_(worker) {
      for (size_t at = 0; at < point.size(); ++at) indices[statement.indices[at]] = point[at];
    }

    void run(bool regroups) {
      const int lanes = kernel_.lanes_.count;
      Value* value = lowering::broadcast(emitter().builder(), lower(*statement_.value, {.lanes = lanes}), lanes);
      if (regroups) allow_regrouping(value);
      lowering::store(emitter().builder(), statement_.value->type, value,
                      address(statement_.variable, statement_.subscripts));
    }

    Value* read(const Expr& read, Value* mask) override {
      const int lanes = kernel_.lanes_.variables.contains(read.variable) ? kernel_.lanes_.count : 1;
      if (mask && lanes < lowering::lanes_of(mask)) mask = lowering::any_lane(emitter().builder(), mask);
      return lowering::load(emitter().builder(), read.type, address(read.variable, read.affine), lanes, mask);
    }

    Value* reduce(const Expr& reduction, Value*) override {
      Emitter& out = emitter();
      const IndexId index = reduction.indices.front();
      Box point(out);
      for (const IndexId own : statement_.indices) point = point.with(own, Number(out, indices.at(own)));
      const RunTimeInterval terms =
          point.with(index, point.bounds(reduction.guard, index)).where(reduction.guard, index, Box::At::Some);
      out.rarely(terms.size().is_above(terms_worth_a_poll), [&] { out.poll(); });
      const ExprPtr step = reduction_step(reduction, reduction.operands[0], reduction.operands[0]);
      Value* result = lowering::constant(out.context(), identity_of(reduction.op, reduction.type));
      const auto take_terms = [&](Value* begin, Value* end, bool regroups) {
        result = out.loop(begin, end, out.number(1), {result}, [&](Value* term, const Values& so_far) {
          indices[index] = term;
          Value* next = lowering::operate(out.arithmetic(), *step, {so_far[0], lower(*reduction.operands[0])}, *this);
          if (regroups) allow_regrouping(next);
          return Values{next};
        })[0];
      };
      const bool regroups = !out.arithmetic().strict_fp && depends_on_order(reduction);
      const auto runs_back = [&](const Expr& node) {
        return !node.affine.empty() && node.affine.back().coefficient(index) < 0;
      };
      // If the newest value comes last, a short sum in order has taken the other terms by the time that it arrives.
      Number middle = terms.end();
      if (regroups && !any_node(reduction, runs_back))
        middle = middle.if_else(terms.size().is_above(most_terms_in_order), terms.first);
      take_terms(terms.first, middle, regroups);
      if (regroups) take_terms(middle, terms.end(), false);
      return result;
    }

    void lookup_failed(const Expr& lookup, Value* mask, llvm::ArrayRef<Value*> subscripts) override {
      if (kernel_.names_failures_) {
        fail(JobStatus::OutsideTable, lookup, lookup.variable, mask, subscripts);
      } else {
        emitter().fail_if(mask);
      }
    }

    void failed(const Expr& operation, lowering::Failure failure, Value* mask, Value* operand) override {
      if (!kernel_.names_failures_) return Point::failed(operation, failure, mask, operand);
      if (failure == lowering::Failure::ZeroDivisor)
        return fail(JobStatus::Overflow, operation, FailureRecord::ZeroDivisor, mask, {});
      if (operation.op != Op::Convert) return fail(JobStatus::Overflow, operation, FailureRecord::Past64Bits, mask, {});
      lowering::Builder& builder = emitter().builder();
      Value* value = builder.CreateIntCast(operand, builder.getInt128Ty(), is_signed(operation.operands[0]->type));
      const auto half = [&](int from) {
        return builder.CreateTrunc(builder.CreateLShr(value, from), builder.getInt64Ty());
      };
      fail(JobStatus::Overflow, operation, FailureRecord::DoesNotFit, mask,
           {emitter().number(static_cast<int>(operation.type.kind)), emitter().number(operation.type.bits), half(0),
            half(64)});
    }

   private:
    Value* address(VariableId variable, const std::vector<Affine>& subscripts) {
      const VariableId home = kernel_.statements_.homes[variable];
      if (home >= 0) return emitter().address(home, lower(subscripts));
      const Temporary& temporary = kernel_.temporaries_.at(variable);
      Value* offset = emitter().offset(temporary.layout, lower(subscripts));
      if (const int lanes = kernel_.lanes_.count; lanes > 1)
        offset = emitter().builder().CreateNSWMul(offset, emitter().number(lanes));
      return lowering::element_address(emitter().builder(), kernel_.system().variables[variable].type,
                                       emitter().scratch(temporary.scratch, worker_), offset);
    }

    void fail(JobStatus status, const Expr& node, int subject, Value* condition, llvm::ArrayRef<Value*> subscripts) {
      Emitter& out = emitter();
      out.rarely(condition, [&] {
        Values evidence{out.number(statement_.span.begin), out.number(node.span.begin), out.number(node.span.end),
                        out.number(subject)};
        for (const IndexId index : written_indices()) evidence.push_back(indices.at(index));
        evidence.insert(evidence.end(), subscripts.begin(), subscripts.end());
        lowering::Builder& builder = out.builder();
        out.call_runtime("systole_fail", builder.getVoidTy(),
                         {builder.getInt32(static_cast<uint32_t>(status)),
                          out.local_array(builder.getInt64Ty(), evidence), out.number(evidence.size())});
      });
    }

    /// Those of the source's equation: of the plan's equations with this span, it comes first.
    const std::vector<IndexId>& written_indices() const {
      const auto begin_of = [](const Equation& equation) { return equation.span.begin; };
      return std::ranges::find(emitter().system().equations, statement_.span.begin, begin_of)->indices;
    }

    const GeneralKernel& kernel_;
    const Equation& statement_;
    Value* worker_;
  };

  const System& system() const { return statements_.system; }

  std::string describe(const Layout& layout) const {
    std::vector<std::string> factors;
    for (const Axis& axis : layout.axes) {
      std::vector<std::string> pieces;
      for (const auto& piece : axis.extent.pieces) pieces.push_back(to_string(system(), piece.second));
      const std::string text = fmt::to_string(fmt::join(pieces, " or "));
      factors.push_back(text.find_first_of(" +-") == std::string::npos ? text : "(" + text + ")");
    }
    return factors.empty() ? "one element" : fmt::format("{} elements", fmt::join(factors, " × "));
  }

  void emit_loops(Emitter& emitter, const isl::union_map& time, Value* worker,
                  const std::map<std::string, Value*>& outer) const {
    if (!names_failures_ && lanes_.count == 1) vectorize_loops_of(emitter.function());
    const auto run = [&](const isl::id& tuple, const Values& point) {
      const bool regroups = !names_failures_ && !emitter.arithmetic().strict_fp &&
                            statements_.float_updates.contains(tuple_number(tuple));
      Instance(*this, emitter, system().equations[tuple_number(tuple)], point, worker).run(regroups);
    };
    scan(emitter, time, run, outer);
  }

  /// Each task runs the points whose time, in that dimension, lies in a stretch of its own.
  void emit_shared(Emitter& emitter, int dimension) const {
    const isl::set times = order_.time.range().as_set();
    const Axis axis = Axis::spanning(times, dimension);
    const isl::pw_aff position = times.space().identity_multi_aff_on_domain().at(dimension);
    const auto param = [&](const char* name) {
      return isl::pw_aff::param_on_domain(times.space().universe_set(), id_named(name));
    };
    const isl::set stretch = position.ge_set(param("#begin")).intersect(position.lt_set(param("#end")));

    lowering::Builder& builder = emitter.builder();
    Value* threads = emitter.threads_for(work(emitter));
    Value* pieces = builder.CreateSelect(builder.CreateICmpEQ(threads, emitter.number(1)), threads,
                                         builder.CreateMul(threads, emitter.number(tasks_per_thread)));
    Value* extent = emitter.max(emitter.size(axis.extent), emitter.number(1));
    Value* length = emitter.ceil_div(extent, pieces);
    emitter.parallel_for(emitter.ceil_div(extent, length), threads, [&](Value* task, Value* worker) {
      Value* begin = builder.CreateNSWAdd(emitter.size(axis.first), builder.CreateNSWMul(task, length));
      emit_loops(emitter, order_.time.intersect_range(stretch), worker,
                 {{"#begin", begin}, {"#end", builder.CreateNSWAdd(begin, length)}});
    });
  }

  /// The extents of the box around the deepest statement.
  Values work(Emitter& emitter) const {
    const auto depth = [](const Equation& statement) { return statement.indices.size(); };
    const size_t deepest = std::ranges::max_element(system().equations, {}, depth) - system().equations.begin();
    const isl::set points = domain_of(system(), deepest);
    Values extents;
    for (int dimension = 0; dimension < static_cast<int>(points.tuple_dim()); ++dimension) {
      extents.push_back(emitter.size(Axis::spanning(points, dimension).extent));
    }
    return extents;
  }

  Statements statements_;
  Order order_;
  bool names_failures_;
  Lanes lanes_;
  int useful_lanes_;
  std::map<VariableId, Temporary> temporaries_;
};

}  // namespace

Offer offer_general(const Request& request) { return std::make_unique<GeneralKernel>(request, true); }

Execution general_execution(const Request& request, const Sizes&) {
  const CostModel model = request.model();
  for (const size_t at : model.deepest()) {
    const Equation& equation = request.plan.system.equations[at];
    for (const ExprPtr& read : request.group.reads_in(equation.value)) {
      const Vector distance = uniform_distance(equation.subscripts, read->affine).value_or(Vector());
      if (!distance.empty() && distance.back() != 0 && norm(distance) == std::abs(distance.back()))
        return {.chains = 1};
    }
  }
  return {.streamed_bytes = model.streamed_bytes()};
}

std::unique_ptr<Kernel> make_serial_kernel(const Request& request) {
  return std::make_unique<GeneralKernel>(request, false);
}

std::unique_ptr<Kernel> make_lane_kernel(const Request& request, Lanes lanes) {
  return std::make_unique<GeneralKernel>(request, false, false, std::move(lanes));
}

std::unique_ptr<Kernel> make_checking_kernel(const Request& request) {
  return std::make_unique<GeneralKernel>(request, false, true);
}

}  // namespace systole::native
