#include "backend/picture/circuit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/picture/canvas/label.h"
#include "backend/picture/captions.h"
#include "mapping/array/inspect.h"
#include "mapping/array/labels.h"
#include "mapping/array/pipeline.h"

namespace systole::picture {
namespace {

using Part = Circuit::Part;

bool commutes(Op op) {
  static const std::set<Op> operators{Op::Add,    Op::Mul,   Op::Min,      Op::Max, Op::BitAnd, Op::BitOr,
                                      Op::BitXor, Op::Equal, Op::NotEqual, Op::And, Op::Or};
  return operators.contains(op);
}

bool applies(const Expr& expr, Op op) { return expr.kind == Expr::Kind::Apply && expr.op == op; }

std::string stages_in(const mapping::PipelineStages::Slot& slot) {
  return slot.ready > slot.start ? to_string(slot) : "";
}

class Builder {
 public:
  Builder(const Survey& survey, size_t kind) : survey_(survey), array_(survey.array), kind_(survey.kinds[kind]) {
    for (size_t pe = 0; pe < survey.pes.size(); ++pe)
      if (survey.kind_of[pe] == kind) pes_.push_back(survey.pes[pe]);
  }

  Circuit run() {
    for (const LinkId link : kind_.links_out)
      if (!array_.links[link].shifts && !is_zero(array_.links[link].direction)) add_register(link);
    for (const Port& drain : array_.drains) add_output(drain);
    for (SignalId signal = 0; signal < std::ssize(array_.signals); ++signal)
      if (computes(signal)) value_of(signal);
    // A register that stays is drawn only if something reads it, and drawing one may read another.
    for (size_t done = 0; done < kept_.size(); ++done) {
      const auto [link, reader] = kept_[done];
      const size_t part = add_register(link);
      circuit_.parts[part].kept = reader;
    }
    return std::move(circuit_);
  }

 private:
  /// Each use of a constant gets a copy, so that no wire has to run to it.
  size_t add(Part part) {
    for (size_t& operand : part.operands)
      if (circuit_.parts[operand].kind == Part::Kind::Constant && !constants_used_.insert(operand).second)
        operand = add(circuit_.parts[operand]);
    circuit_.parts.push_back(std::move(part));
    return circuit_.parts.size() - 1;
  }

  /// Adds the part unless there is one like it.
  size_t share(Part part) {
    const std::tuple key(part.kind, part.label, part.tooltip, part.operands);
    if (!shared_.contains(key)) shared_[key] = add(std::move(part));
    return shared_.at(key);
  }

  /// Whether the guard ever holds in a PE of this kind.
  bool happens(const Guard& guard) const {
    const Guard where = ever(array_, guard);
    return std::ranges::any_of(pes_, [&](const Vector& pe) { return where.holds({}, pe); });
  }

  bool computes(SignalId signal) const {
    return std::ranges::any_of(array_.signals[signal].cases, [&](const Case& option) {
      return !option.equation.empty() && kind_.cases.contains(&option);
    });
  }

  size_t add_register(LinkId id) {
    const Link& link = array_.links[id];
    const std::string& variable = survey_.variable_of(id);
    if (link.delay == 0) return share({Part::Kind::Output, variable, variable, {value_of(link.from)}});
    return add({.kind = Part::Kind::Register,
                .label = fmt::to_string(link.delay),
                .variable = variable,
                .operands = {value_of(link.from)},
                .tooltip = fmt::format("{} {}", variable, describe_motion(link))});
  }

  void add_output(const Port& drain) {
    const SignalId source = mapping::source_of_drain(array_, drain);
    const Signal& signal = array_.signals[source];
    const std::string name = memory_label(survey_.design, drain.memory);
    if (drain.link && array_.links[*drain.link].shifts) {
      // The PE's part is to put its own result on the link.
      if (const Case& own = signal.cases.front(); kind_.cases.contains(&own))
        share({Part::Kind::Output, name, signal.label(), {value_of(*own.value, own.guard)}});
      return;
    }
    const bool leaves_by_link = std::ranges::any_of(kind_.links_out, [&](LinkId link) {
      return array_.links[link].from == source && !is_zero(array_.links[link].direction);
    });
    if (kind_.ports.contains(&drain) && !leaves_by_link)
      share({Part::Kind::Output, name, signal.label(), {value_of(source)}});
  }

  size_t value_of(SignalId id) {
    if (!values_.contains(id)) values_[id] = array_.signals[id].is_register() ? read_register(id) : wire(id);
    return values_.at(id);
  }

  size_t read_register(SignalId id) {
    const Signal& signal = array_.signals[id];
    std::vector<size_t> sources;
    bool from_outside = false;
    for (const LinkId link : kind_.links_in) {
      if (array_.links[link].to != id) continue;
      if (!is_zero(array_.links[link].direction)) {
        from_outside = true;
        continue;
      }
      sources.push_back(add({Part::Kind::Kept, signal.label(), signal.label()}));
      kept_.emplace_back(link, sources.back());
    }
    std::string name = signal.label();
    for (const Port& feed : array_.feeds)
      if (feed.signal == id && kind_.ports.contains(&feed)) {
        if (!from_outside) name = memory_label(survey_.design, feed.memory);
        from_outside = true;
      }
    if (from_outside || sources.empty()) sources.push_back(add({Part::Kind::Input, name, signal.label()}));
    return choose(sources, signal.label(), "");
  }

  size_t wire(SignalId id) {
    const Signal& signal = array_.signals[id];
    std::vector<size_t> sources;
    std::vector<std::string> conditions;
    Guard open;
    for (const Case& option : signal.cases) {
      const Guard taken = open && option.guard;
      open = open && !option.guard;
      if (!kind_.cases.contains(&option)) continue;
      if (option.guard.is_always() && option.equation.empty() && computes(id) && !happens(taken && array_.busy))
        continue;
      const size_t source = value_of(*option.value, taken);
      if (!std::ranges::count(sources, source)) sources.push_back(source);
      conditions.push_back(to_string(survey_.design, array_, *option.value) +
                           (option.guard.is_always() ? "" : " if " + to_string(array_, option.guard)));
    }
    if (sources.empty()) return add({Part::Kind::Input, signal.label(), signal.label()});
    for (const size_t source : sources)
      if (circuit_.parts[source].variable.empty()) circuit_.parts[source].variable = signal.label();
    const size_t part = choose(sources, signal.label(),
                               fmt::format("{} = {}", signal_labels(array_)[id], fmt::join(conditions, ", else ")));
    if (sources.size() > 1) circuit_.parts[part].stages = stages_in(stages_.signals[id]);
    return part;
  }

  size_t choose(const std::vector<size_t>& sources, const std::string& variable, const std::string& tooltip) {
    if (sources.size() == 1) return sources.front();
    return share({.kind = Part::Kind::Choice, .variable = variable, .operands = sources, .tooltip = tooltip});
  }

  /// `when` says at which coordinates the expression is evaluated.
  size_t value_of(const Expr& expr, const Guard& when) {
    if (expr.kind == Expr::Kind::Read) return value_of(signal_read_by(expr));
    if (applies(expr, Op::Convert)) return value_of(*expr.operands.front(), when);
    if (!reads_data(expr)) return constant(expr);
    if (applies(expr, Op::Select) && expr.operands.front()->kind == Expr::Kind::Test) return select(expr, when);

    Part part{.kind = Part::Kind::Operator, .ordered = true};
    if (expr.kind == Expr::Kind::Lookup) {
      part.label = memory_label(survey_.design, expr.variable) + "[ ]";
    } else {
      part.label = symbol_of(expr.op);
      part.ordered = !commutes(expr.op);
    }
    part.stages = stages_in(stages_.of(expr));
    if (!part.stages.empty()) part.tooltip = "stage " + part.stages;
    add_operands(expr, when, part);
    return share(std::move(part));
  }

  /// A choice by the counters, without the branch that this kind never takes.
  size_t select(const Expr& expr, const Guard& when) {
    const Guard& test = expr.operands[0]->guard;
    if (!happens(when && test)) return value_of(*expr.operands[2], when);
    if (!happens(when && !test)) return value_of(*expr.operands[1], when);
    const std::vector sources{value_of(*expr.operands[1], when && test), value_of(*expr.operands[2], when && !test)};
    const std::string variable = circuit_.parts[sources.back()].variable;
    const size_t part = choose(sources, variable, to_string(survey_.design, array_, expr));
    circuit_.parts[part].stages = stages_in(stages_.of(expr));
    return part;
  }

  /// A chain such as min(min(a, b), c) becomes one operator.
  void add_operands(const Expr& expr, const Guard& when, Part& part) {
    for (const ExprPtr& operand : expr.operands) {
      if ((applies(expr, Op::Min) || applies(expr, Op::Max)) && applies(*operand, expr.op) && !array_.pipeline)
        add_operands(*operand, when, part);
      else
        part.operands.push_back(value_of(*operand, when));
    }
  }

  size_t constant(const Expr& expr) {
    constexpr int longest = 14;
    const std::string text = to_string(survey_.design, array_, expr);
    return share({.kind = Part::Kind::Constant, .label = shortened(text, longest), .tooltip = text});
  }

  const Survey& survey_;
  const Array& array_;
  const PeKind& kind_;
  mapping::PipelineStages stages_ = mapping::stages_of(array_);
  std::vector<Vector> pes_;
  Circuit circuit_;
  std::map<SignalId, size_t> values_;
  std::vector<std::pair<LinkId, size_t>> kept_;
  std::map<std::tuple<Part::Kind, std::string, std::string, std::vector<size_t>>, size_t> shared_;
  std::set<size_t> constants_used_;
};

}  // namespace

Circuit circuit_of(const Survey& survey, size_t kind) { return Builder(survey, kind).run(); }

}  // namespace systole::picture
