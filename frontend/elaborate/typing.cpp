#include "frontend/elaborate/typing.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.h"
#include "frontend/elaborate/conversions.h"
#include "frontend/elaborate/may_be_call.h"
#include "frontend/elaborate/own_type.h"
#include "frontend/elaborate/subscripts.h"
#include "frontend/syntax/syntax_error.h"
#include "ir/traverse.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using syntax::Node;

/// Whether writing the expression twice costs next to nothing.
bool is_small(const Expr& expr) {
  int nodes = 0;
  return !any_node(expr, [&](const Expr& node) { return node.kind == Expr::Kind::Reduce || ++nodes > 32; });
}

/// Whether the value stays within 64 bits at any sizes, as an IndexValue must.
bool has_small_factors(const Affine& value) {
  const auto is_small = [](const auto& term) { return std::abs(term.second) <= 1 << 16; };
  return std::ranges::all_of(value.params, is_small) && std::ranges::all_of(value.indices, is_small);
}

/// What is wanted of an integer.
enum class Need {
  Element,  ///< Its value, which must fit the type at hand.
  Value,    ///< Its value, whatever that is.
  LowBits,  ///< Its value modulo 2 to the bits of the type at hand, as under a cast.
};

/// Passes the type at hand down the tree. Comparisons, subscripts, exponents and casts start again with their own.
class Typer {
 public:
  Typer(Scope& scope, Type type) : scope_(scope), divides_reals_(!is_exact(type)) {}

  ExprPtr in(Type type, const Node& node, Need need = Need::Value) {
    // The middle of a chained comparison is typed twice, so nested chains multiply.
    if (++nodes_ > 16 * limits::operators)
      throw scope_.error(node, "the expression grows past the limit of {} operations", 16 * limits::operators);
    if (const std::optional<Number> number = scope_.literal(node)) return literal(type, node, *number, need);
    if (is_logical(node)) return converted(logical(node), type);
    if (is_index_arithmetic(scope_, node))
      return whole_number(type, node, index_arithmetic(node, is_exact(type) ? need : Need::Value), need);
    if (const std::optional<Type> whole = is_exact(type) ? std::nullopt : type_before_converting(node))
      return converted(in(*whole, node), type);
    if (node.kind == Node::Kind::Conditional) return conditional(type, node, need);
    if (gives_an_index(node)) return whole_number(type, node, arg_reduction(node), need);
    if (node.kind == Node::Kind::Reduction) return reduction(type, node, need);
    if (node.kind == Node::Kind::Reference) return is_call(node) ? call(type, node, need) : element(type, node, need);
    return operator_in(type, node, need);
  }

 private:
  Type own_type(const Node& node) const { return demand_of(scope_, node).type(); }

  static Overflow overflow_for(Type type, Need need) {
    return is_integer(type) && need != Need::LowBits ? Overflow::Exact : Overflow::Wraps;
  }

  /// What an operation needs of its operands, if that is needed of it.
  static Need passed_down(Op op, Need need) {
    return need == Need::LowBits && operation(op).is(Operation::Modular) ? need : Need::Value;
  }

  /// The same number in the type at hand, which doesn't have to hold it.
  static ExprPtr as_if_in(Type type, const ExprPtr& value, Need need) {
    if (value->type == type || !is_integer(value->type) || !is_exact(type)) return converted(value, type);
    if (is_integer(type)) return make_apply(Op::Convert, type, {value}, value->span, overflow_for(type, need));
    const Overflow overflow = need == Need::LowBits ? Overflow::Wraps : Overflow::Stops;
    return converted(make_apply(Op::Convert, Type::U8, {value}, value->span, overflow), type);
  }

  /// An index, like a number, stands in any number type.
  ExprPtr whole_number(Type type, const Node& node, const ExprPtr& value, Need need) const {
    return type == Type::Bool ? implicitly_converted(scope_, node, value, type) : as_if_in(type, value, need);
  }

  /// Evaluates a node where `/` is real division, or where it rounds down.
  ExprPtr apart(bool divides_reals, Type type, const Node& node, Need need = Need::Value) {
    const bool outer = std::exchange(divides_reals_, divides_reals);
    const ExprPtr value = in(type, node, need);
    divides_reals_ = outer;
    return value;
  }

  ExprPtr literal(Type type, const Node& node, const Number& number, Need need) const {
    if (!is_integer(type) || need == Need::Element || !number.is_whole() || number.as(type))
      return typed_number(scope_, node, number, type);
    return as_if_in(type, typed_number(scope_, node, number, number.as(Type::I64) ? Type::I64 : Type::U64), need);
  }

  ExprPtr index_arithmetic(const Node& node, Need need) {
    if (const std::optional<Affine> value = try_affine(scope_, node); value && has_small_factors(*value))
      return make_index_value(*value, node.span);
    return operator_in(Type::I64, node, need);
  }

  /// In a float equation, the integer type of a node that is worked out before it is converted: a sum or difference of
  /// integers, whose digits may cancel, or an operation on their bits.
  std::optional<Type> type_before_converting(const Node& node) const {
    if (node.kind == Node::Kind::Reduction && node.text == "sum") {
      // Terms of 32 bits can't add up to more than 64.
      const Node& term = node.operands[1];
      bool multiplies = false;
      syntax::walk(term, [&](const Node& part) { multiplies |= part.kind == Node::Kind::Binary && part.text == "*"; });
      if (multiplies || !is_whole(scope_, term)) return std::nullopt;
      const Demand demand = demand_of(scope_, node);
      const bool is_narrow =
          demand.widest_read() <= Type::I32.bits && is_signed(demand.type_of_sums().value_or(Type::F64));
      return is_narrow ? std::optional(Type::I64) : std::nullopt;
    }
    const bool adds = node.kind == Node::Kind::Binary && (node.text == "+" || node.text == "-");
    if ((!adds && !works_on_bits(node)) || !is_whole(scope_, node)) return std::nullopt;
    const Demand demand = demand_of(scope_, node);
    return adds && demand.reads_nothing() ? std::nullopt : demand.type_of_sums();
  }

  ExprPtr operator_in(Type type, const Node& node, Need need) {
    const bool is_unary = node.kind == Node::Kind::Unary;
    if (is_unary && node.text == "+") return in(type, node.operands[0], need);
    return applied(is_unary && node.text == "-" ? Op::Neg : operator_named(node.text), type, node, need);
  }

  /// The operation on all the node's operands; on more than two, from the left.
  ExprPtr applied(Op op, Type type, const Node& node, Need need) {
    require_operation(scope_, node, op, type);
    const bool keeps_width = op == Op::Popcount || (is_unsigned(type) && (op == Op::ShiftLeft || op == Op::BitNot));
    const Need wanted = std::exchange(need, keeps_width ? Need::LowBits : passed_down(op, need));
    const Overflow overflow = overflow_for(type, need);
    ExprPtr result = in(type, node.operands[0], need);
    // Only an i2 has more bits than it can count.
    if (op == Op::Popcount && is_signed(type) && type.bits == 2) {
      const Type bits{Type::Kind::Unsigned, 2};
      return as_if_in(type, make_apply(op, bits, {converted(result, bits)}, node.span), wanted);
    }
    if (node.operands.size() == 1) return make_apply(op, type, {result}, node.span, overflow);
    if (op == Op::ShiftLeft) need = Need::Value;
    for (size_t at = 1; at < node.operands.size(); ++at)
      result = make_apply(op, type, {result, in(type, node.operands[at], need)}, node.span, overflow);
    return result;
  }

  ExprPtr condition(const Node& node) {
    if (const Type type = own_type(node); type != Type::Bool)
      throw scope_.error(node, "a condition must be bool, but this is {}", name_of(type))
          .help("compare it: (...) != 0");
    return in(Type::Bool, node);
  }

  ExprPtr logical(const Node& node) {
    if (const std::optional<Guard> guard = try_guard(scope_, node)) {
      if (divides_reals_) require_one_reading(scope_, node);
      return make_test(*guard, node.span);
    }
    if (node.kind == Node::Kind::Reduction) return reduction(Type::Bool, node, Need::Value);
    if (node.kind == Node::Kind::Chain) return chain(node);
    std::vector<ExprPtr> operands;
    operands.reserve(node.operands.size());
    for (const Node& operand : node.operands) operands.push_back(condition(operand));
    return make_apply(operator_named(node.text), Type::Bool, std::move(operands), node.span);
  }

  ExprPtr chain(const Node& node) {
    ExprPtr all;
    for (size_t at = 1; at < node.operands.size(); at += 2) {
      const Node& left = node.operands[at - 1];
      const Node& right = node.operands[at + 1];
      Demand demand = demand_of(scope_, left);
      demand.add(demand_of(scope_, right));
      if (divides_reals_ && demand.type() != Type::Gf256 && (has_quotient(scope_, left) || has_quotient(scope_, right)))
        demand.add_fraction();
      const Op op = operator_named(node.operands[at].text);
      require_operation(scope_, node.operands[at], op, demand.type());
      const ExprPtr link = make_apply(op, Type::Bool, {in(demand.type(), left), in(demand.type(), right)}, node.span);
      all = all ? make_apply(Op::And, Type::Bool, {all, link}, node.span) : link;
    }
    return all;
  }

  ExprPtr conditional(Type type, const Node& node, Need need) {
    std::vector<ExprPtr> parts{condition(node.operands[0]), in(type, node.operands[1], need),
                               in(type, node.operands[2], need)};
    if (parts[0]->kind == Expr::Kind::Test && parts[0]->guard.is_always()) return parts[1];
    if (parts[0]->kind == Expr::Kind::Test && parts[0]->guard.is_never()) return parts[2];
    return make_apply(Op::Select, type, std::move(parts), node.span, overflow_for(type, need));
  }

  ExprPtr reduction(Type type, const Node& node, Need need) {
    const std::optional<Op> op = reduction_named(node.text);
    if (!op) throw not_a_reduction(node);
    require_operation(scope_, node, *op, type);
    need = passed_down(*op, need);
    Expr result{.kind = Expr::Kind::Reduce, .type = type, .span = node.span, .op = *op};
    const size_t outer = scope_.bound.size();
    bind_indices(node, result);
    result.operands = {is_logical(node) ? condition(node.operands[1]) : in(type, node.operands[1], need)};
    // The least or greatest of terms that fit the type fits it too.
    if (operation(*op).is(Operation::Grows) || result.operands[0]->overflow == Overflow::Exact)
      result.overflow = overflow_for(type, need);
    scope_.bound.resize(outer);
    return std::make_shared<Expr>(std::move(result));
  }

  void bind_indices(const Node& node, Expr& reduction) {
    for (const Node& index : node.operands[0].operands) reduction.indices.push_back(bind(index));
    const Guard written = node.operands.size() > 2 ? read_guard(scope_, node.operands[2]) : Guard::always();
    const bool has_limits = node.form == Node::Form::Limited;
    scope_.clues.reductions[node.span.begin] = {written, has_limits};
    scope_.clues.is_printed |= has_limits;
    reduction.guard = has_limits ? with_open_ends(scope_.system, reduction.indices, written)
                                 : ranges_of(scope_.system, reduction.indices) && written;
  }

  ExprPtr arg_reduction(const Node& node) {
    if (scope_.find(node.text)) throw not_a_reduction(node);
    if (node.operands[0].operands.size() != 1)
      throw scope_.error(node.operands[0], "'{}' gives one index, so it runs over one", node.text)
          .help(fmt::format("find each in turn: {0}[i]({1}[j](...))", node.text, node.text.substr(3)));
    Expr result{.kind = Expr::Kind::Reduce, .span = node.span, .op = *reduction_named(node.text)};
    bind_indices(node, result);
    const Node& term = node.operands[1];
    Demand demand = demand_of(scope_, term);
    if (divides_reals_ && has_quotient(scope_, term)) demand.add_fraction();
    require_operation(scope_, node, result.op, demand.type());
    result.operands = {in(demand.type(), term)};
    scope_.bound.pop_back();
    return std::make_shared<Expr>(std::move(result));
  }

  Error not_a_reduction(const Node& node) const {
    if (scope_.find(node.text) && node.operands.size() == 2)
      return juxtaposition(scope_.source(), node.span,
                           fmt::format("{}[{}]·(...)", node.text, scope_.source().text_of(node.operands[0].span)));
    return mistake(scope_.source(), node.head, "unknown reduction '{}'", node.text)
        .help("the reductions are sum, prod, min, max, argmin, argmax, all and any");
  }

  IndexId bind(const Node& index) {
    const Symbol* symbol = index.is_bare_name() ? scope_.find(index.text) : nullptr;
    if (!symbol || symbol->kind != Symbol::Kind::Index)
      throw scope_.error(index, "a reduction runs over indices").help("narrow one with a guard: sum[j if j < i](...)");
    if (std::ranges::find(scope_.bound, IndexId(symbol->id)) != scope_.bound.end())
      throw scope_.error(index, "the index '{}' already has a value here", index.text)
          .help("reduce over another index");
    if (scope_.bound.size() == limits::dimensions)
      throw scope_.error(index, "more indices are in use here than the limit of {}", limits::dimensions);
    scope_.bound.push_back(symbol->id);
    return symbol->id;
  }

  ExprPtr element(Type type, const Node& node, Need need) {
    const Symbol& symbol = scope_.resolve(node);
    if (symbol.kind == Symbol::Kind::Table && is_integer(type) && need != Need::Element && is_whole(scope_, node)) {
      const Table& table = scope_.tables[symbol.id];
      if (!std::ranges::all_of(table.entries, [&](const Number& entry) { return entry.as(type).has_value(); }))
        return as_if_in(type, element(table.demand.type(), node, Need::Element), need);
    }
    const VariableId id = symbol.kind == Symbol::Kind::Table ? typed_table(scope_, node, scope_.tables[symbol.id], type)
                                                             : VariableId(symbol.id);
    const bool is_given = scope_.system.variables[id].is_given();
    const Type stored = scope_.system.variables[id].type;
    const auto is_affine = [&](const Node& subscript) { return try_affine(scope_, subscript).has_value(); };
    if (!std::ranges::all_of(node.operands, is_affine))
      return implicitly_converted(scope_, node, is_given ? lookup(id, stored, node) : pick(id, stored, node), type);
    std::vector<Affine> subscripts;
    subscripts.reserve(node.operands.size());
    for (const Node& subscript : node.operands) subscripts.push_back(*try_affine(scope_, subscript));
    return implicitly_converted(scope_, node, make_read(id, stored, std::move(subscripts), node.span), type);
  }

  ExprPtr lookup(VariableId table, Type stored, const Node& node) {
    const bool is_declared = !scope_.system.variables[table].box.empty();
    if (!is_declared && may_be_call(node)) throw unknown_function(scope_, node);
    Expr result{.kind = Expr::Kind::Lookup, .type = stored, .span = node.span, .variable = table};
    for (const Node& subscript : node.operands) result.operands.push_back(subscript_value(subscript));
    return std::make_shared<Expr>(std::move(result));
  }

  ExprPtr subscript_value(const Node& node) {
    const Type type = own_type(node);
    if (!is_exact(type))
      throw scope_.error(node, "a subscript must be an integer, but this is {}", name_of(type))
          .help("cast it: i32(...)");
    return as_if_in(Type::I64, apart(false, type, node), Need::Value);
  }

  /// Adds a subscript's affine terms to `known` and the others to `data`, so that `c - w[i]` is still seen to follow c.
  void add_terms(const Node& node, bool is_negated, Affine& known, ExprPtr& data) {
    if (const std::optional<Affine> value = try_affine(scope_, node)) {
      known = is_negated ? known - *value : known + *value;
    } else if (node.kind == Node::Kind::Binary && (node.text == "+" || node.text == "-") &&
               is_integer(own_type(node))) {
      add_terms(node.operands[0], is_negated, known, data);
      add_terms(node.operands[1], is_negated != (node.text == "-"), known, data);
    } else if (const ExprPtr term = subscript_value(node); data) {
      data = make_apply(is_negated ? Op::Sub : Op::Add, Type::I64, {data, term}, node.span, Overflow::Exact);
    } else {
      data = is_negated ? make_apply(Op::Neg, Type::I64, {term}, node.span, Overflow::Exact) : term;
    }
  }

  /// Its guard is left for when all the equations are known.
  ExprPtr pick(VariableId variable, Type stored, const Node& node) {
    Expr result{
        .kind = Expr::Kind::Pick, .type = stored, .span = node.span, .operands = {nullptr}, .variable = variable};
    for (const Node& subscript : node.operands) {
      Affine known;
      ExprPtr data;
      add_terms(subscript, false, known, data);
      if (data) {
        std::vector<Index>& indices = scope_.system.indices;
        const Range any{Affine::number(-limits::size), Affine::number(limits::size)};
        result.chosen.push_back(static_cast<IndexId>(indices.size()));
        indices.push_back({fmt::format("chosen{}", indices.size()), any, subscript.span, true});
        result.operands.push_back(data);
        known = known + Affine::index(result.chosen.back());
      }
      result.affine.push_back(known);
    }
    result.operands[0] = make_read(variable, stored, result.affine, node.span);
    return std::make_shared<Expr>(std::move(result));
  }

  ExprPtr call(Type type, const Node& node, Need need) {
    const Function function = *function_of(node);
    if (function.variadic && node.operands.size() == 1)
      throw scope_.error(node, "'{}' takes two or more arguments, not 1", node.text)
          .help(fmt::format("reduce over an index k with {}[k](...)", node.text));
    if (!function.variadic && node.operands.size() != function.arguments)
      throw scope_.error(node, "'{}' takes {}, not {}", node.text,
                         function.arguments == 1 ? "one argument" : "two arguments", node.operands.size());
    const Op op = function.op;
    if (is_conversion(op)) return implicitly_converted(scope_, node, cast(function, node), type);
    if (op == Op::Pow) return power(type, node, passed_down(Op::PowWhole, need));
    if (op == Op::Abs || op == Op::Re || op == Op::Im)
      if (const ExprPtr part = complex_part(op, type, node)) return implicitly_converted(scope_, node, part, type);
    const ExprPtr result = applied(op, type, node, need);
    if (op == Op::Im) return make_constant(Scalar::zero(type), node.span);
    const bool changes_nothing =
        op == Op::Re || (op == Op::Conj && !is_complex(type)) || (op == Op::Floor && is_integer(type));
    return changes_nothing ? result->operands[0] : result;
  }

  /// `abs`, `re` or `im` if the operand or the type at hand is complex.
  ExprPtr complex_part(Op op, Type type, const Node& node) {
    Demand demand;
    if (!is_exact(type)) demand.add(type);
    demand.add(demand_of(scope_, node.operands[0], demand));
    if (!is_complex(demand.type())) return nullptr;
    return make_apply(op, part_of(demand.type()), {in(demand.type(), node.operands[0])}, node.span);
  }

  ExprPtr cast(const Function& function, const Node& node) {
    const bool saturates = function.op == Op::Saturate;
    Demand demand = demand_of(scope_, node.operands[0]);
    // There is nothing to saturate unless the operand has room to go past the target's ends.
    // A whole number on its way to a float of 16 bits is rounded only once.
    if (!is_half(function.target) || !is_whole(scope_, node.operands[0]))
      demand.add_cast(saturates && function.target.bits == 32 ? Type::I64 : function.target);
    const bool wraps = !saturates && is_exact(function.target) && function.target != Type::Bool;
    ExprPtr value =
        apart(!is_exact(demand.type()), demand.type(), node.operands[0], wraps ? Need::LowBits : Need::Value);
    if (is_complex(value->type) && !is_complex(function.target))
      return implicitly_converted(scope_, node.operands[0], value, function.target);
    if (saturates && value->type == Type::Gf256) value = converted(value, Type::U8);
    const bool fits_already = value->type == function.target && value->overflow != Overflow::Exact;
    if (fits_already || !is_integer(value->type) || !is_integer(function.target))
      return converted(value, function.target);
    return make_apply(function.op, function.target, {value}, node.span);
  }

  /// Among integers, `a ^ b` is as likely C's exclusive or, unless the exponent is a plain number or touches an index.
  void require_no_xor(Type type, const Node& power) const {
    const Source& source = scope_.source();
    if (source.text_of(power.head) != "^") return;
    const Node& exponent = power.operands[1];
    const bool is_spaced = source.text[power.head.begin - 1] == ' ' || source.text[power.head.end] == ' ';
    const bool is_count =
        exponent.kind == Node::Kind::Number
            ? !exponent.text.starts_with('0') && exponent.text != "1" && (!is_spaced || exponent.text.size() == 1)
            : !is_spaced && try_affine(scope_, exponent);
    if (is_count && type != Type::Bool) return;
    const auto side = [&](uint32_t begin, uint32_t end) {
      return llvm::StringRef(source.text_of({begin, end})).trim().str();
    };
    throw scope_.error(power, "'{}' can be read in two ways in {}", source.text_of(power.span), name_of(type))
        .help(fmt::format("write pow({0}, {1}) or ({0} xor {1})", side(power.span.begin, power.head.begin),
                          side(power.head.end, power.span.end)));
  }

  ExprPtr power(Type type, const Node& node, Need need) {
    if (is_exact(type)) require_no_xor(type, node);
    require_operation(scope_, node, is_exact(type) ? Op::PowWhole : Op::Pow, type);
    const ExprPtr base = in(type, node.operands[0], need);
    const Overflow overflow = overflow_for(type, need);
    const Node& written = node.operands[1];
    const std::optional<Number> number = scope_.constant(written);
    if (number && number->inexact == 2.0 && is_small(*base))
      return make_apply(Op::Mul, type, {base, base}, node.span, overflow);

    Demand demand = demand_of(scope_, written);
    const bool is_fraction = number ? !number->is_whole() : has_quotient(scope_, written);
    const bool is_real = !is_exact(type) && (is_fraction || !is_exact(demand.type()));
    if (is_real) demand.add(type);
    const ExprPtr exponent = in(is_real && is_half(type) ? type : demand.type(), written);
    if (!is_float(type) && is_exact(exponent->type))
      return make_apply(Op::PowWhole, type, {base, as_if_in(Type::I64, exponent, Need::Value)}, node.span, overflow);
    if (is_exact(type))
      throw scope_.error(written, "a power of {} needs an integer exponent, but this is {}", name_of(type),
                         name_of(exponent->type));
    return make_apply(Op::Pow, type, {base, implicitly_converted(scope_, written, exponent, type)}, node.span);
  }

  Scope& scope_;
  bool divides_reals_;  ///< Whether `/` in a comparison of integers is real division, as it is in a float equation.
  int nodes_ = 0;
};

}  // namespace

ExprPtr typed_expression(Scope& scope, const Node& node, Type type) {
  return Typer(scope, type).in(type, node, Need::Element);
}

}  // namespace systole
