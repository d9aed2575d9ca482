#include "backend/picture/circuit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/picture/canvas/label.h"
#include "backend/picture/captions.h"
#include "mapping/inspect.h"

namespace systole::picture {
namespace {

using Part = Circuit::Part;

bool commutes(Op op) {
  static const std::set<Op> operators{Op::Add,    Op::Mul,   Op::Min,      Op::Max, Op::BitAnd, Op::BitOr,
                                      Op::BitXor, Op::Equal, Op::NotEqual, Op::And, Op::Or};
  return operators.contains(op);
}

bool reads_data(const Expr& expr) {
  return expr.kind == Expr::Kind::Read || expr.kind == Expr::Kind::Lookup ||
         std::ranges::any_of(expr.operands, [](const ExprPtr& operand) { return reads_data(*operand); });
}

class Builder {
 public:
  Builder(const Survey& survey, const PeKind& kind) : survey_(survey), array_(survey.array), kind_(kind) {}

  Circuit run() {
    for (const LinkId link : kind_.links_out)
      if (!array_.links[link].shifts && !is_zero(array_.links[link].direction)) add_register(link);
    for (const Port& drain : array_.drains)
      if (kind_.ports.contains(&drain)) add_output(drain);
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
  size_t add(Part part) {
    circuit_.parts.push_back(std::move(part));
    return circuit_.parts.size() - 1;
  }

  bool computes(SignalId signal) const {
    return std::ranges::any_of(array_.signals[signal].cases, [&](const Case& option) {
      return !option.equation.empty() && kind_.cases.contains(&option);
    });
  }

  size_t add_register(LinkId id) {
    const Link& link = array_.links[id];
    const std::string& variable = survey_.variable_of(id);
    return add({.kind = Part::Kind::Register,
                .label = fmt::to_string(link.delay),
                .variable = variable,
                .operands = {value_of(link.from)},
                .tooltip = fmt::format("{} {}", variable, describe_motion(link))});
  }

  void add_output(const Port& drain) {
    // A result that leaves by a link is on its way out already.
    const auto carries_it = [&](LinkId id) {
      const Link& link = array_.links[id];
      return link.from == drain.signal && !is_zero(link.direction);
    };
    if (std::ranges::any_of(kind_.links_out, carries_it)) return;
    const std::string& name = survey_.design.memory.variables[drain.memory].name;
    if (!outputs_.insert({drain.signal, name}).second) return;
    add({Part::Kind::Output, name, array_.signals[drain.signal].variable, {value_of(drain.signal)}});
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
      sources.push_back(add({Part::Kind::Kept, signal.variable, signal.variable}));
      kept_.emplace_back(link, sources.back());
    }
    std::string name = signal.variable;
    for (const Port& feed : array_.feeds)
      if (feed.signal == id && kind_.ports.contains(&feed)) {
        if (!from_outside) name = survey_.design.memory.variables[feed.memory].name;
        from_outside = true;
      }
    if (from_outside || sources.empty()) sources.push_back(add({Part::Kind::Input, name, signal.variable}));
    return choose(sources, signal.variable, "");
  }

  size_t wire(SignalId id) {
    const Signal& signal = array_.signals[id];
    std::vector<size_t> sources;
    std::vector<std::string> conditions;
    for (const Case& option : signal.cases) {
      const bool idles = option.equation.empty() && option.guard.is_always() && computes(id);
      if (idles || !kind_.cases.contains(&option)) continue;
      const size_t source = value_of(*option.value);
      if (!std::ranges::count(sources, source)) sources.push_back(source);
      conditions.push_back(to_string(survey_.design, array_, *option.value) +
                           (option.guard.is_always() ? "" : " if " + to_string(array_, option.guard)));
    }
    if (sources.empty()) return add({Part::Kind::Input, signal.variable, signal.variable});
    for (const size_t source : sources)
      if (circuit_.parts[source].variable.empty()) circuit_.parts[source].variable = signal.variable;
    return choose(sources, signal.variable, fmt::format("{} = {}", signal.name, fmt::join(conditions, ", else ")));
  }

  size_t choose(const std::vector<size_t>& sources, const std::string& variable, const std::string& tooltip) {
    if (sources.size() == 1) return sources.front();
    return add({.kind = Part::Kind::Choice, .variable = variable, .operands = sources, .tooltip = tooltip});
  }

  size_t value_of(const Expr& expr) {
    if (expr.kind == Expr::Kind::Read) return value_of(expr.variable);
    if (expr.kind == Expr::Kind::Apply && expr.op == Op::Convert) return value_of(*expr.operands.front());
    if (!reads_data(expr)) return constant(expr);

    Part part{.kind = Part::Kind::Operator, .ordered = true};
    if (expr.kind == Expr::Kind::Lookup) {
      part.label = survey_.design.memory.variables[expr.variable].name + "[ ]";
    } else {
      part.label = symbol_of(expr.op);
      part.ordered = !commutes(expr.op);
    }
    add_operands(expr, part);
    return add(std::move(part));
  }

  /// A chain such as min(min(a, b), c) becomes one operator.
  void add_operands(const Expr& expr, Part& part) {
    for (const ExprPtr& operand : expr.operands) {
      const bool chained = !part.ordered && (expr.op == Op::Min || expr.op == Op::Max) &&
                           operand->kind == Expr::Kind::Apply && operand->op == expr.op;
      if (chained)
        add_operands(*operand, part);
      else
        part.operands.push_back(value_of(*operand));
    }
  }

  size_t constant(const Expr& expr) {
    constexpr int longest = 14;
    const std::string text = to_string(survey_.design, array_, expr);
    return add({.kind = Part::Kind::Constant, .label = shortened(text, longest), .tooltip = text});
  }

  const Survey& survey_;
  const Array& array_;
  const PeKind& kind_;
  Circuit circuit_;
  std::map<SignalId, size_t> values_;
  std::vector<std::pair<LinkId, size_t>> kept_;
  std::set<std::pair<SignalId, std::string>> outputs_;
};

}  // namespace

Circuit circuit_of(const Survey& survey, const PeKind& kind) { return Builder(survey, kind).run(); }

}  // namespace systole::picture
