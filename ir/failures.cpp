#include "ir/failures.h"

#include "ir/analysis/value_range.h"
#include "ir/print.h"

namespace systole {
namespace {

Error error_at(const FailureSite& site, const std::string& what) {
  return Error(element_name(site.system.variables[site.variable].name, site.subscripts) + " " + what)
      .at(site.system.source->place_of(site.span));
}

/// The narrowest type that holds the value beside those of `type`, so that whatever converted to that still does.
Type type_that_would_do(Type type, Wide value) {
  const ValueRange needed = hull(ValueRange::of(type), ValueRange::only(value));
  for (int bits = held_as(type).bits; bits <= 64; bits *= 2)
    for (const Type wider : {Type{type.kind, bits}, Type{Type::Kind::Signed, bits}})
      if (needed.fits(wider)) return wider;
  return Type::F64;
}

}  // namespace

RunStopped overflow_error(const FailureSite& site, Type type, Wide value) {
  Error error = error_at(site, fmt::format("overflows {}, which can't hold {}", name_of(type), value));
  const Variable& variable = site.system.variables[site.variable];
  if (!is_integer(variable.type))
    return RunStopped(std::move(error).help("if it is meant to wrap, put a cast such as u8(...) around it"));
  return RunStopped(std::move(error).help(
      fmt::format("give {} the type {}; or, if it is meant to wrap, put {}(...) around the right side", variable.name,
                  name_of(type_that_would_do(type, value)), name_of(variable.type))));
}

RunStopped past_64_bits_error(const FailureSite& site) {
  return RunStopped(
      error_at(site, "overflows: a value on the way to it takes more than 64 bits")
          .help("compute it in f64; or, if that value is meant to wrap, put a cast such as i64(...) around it")
          .help("for a remainder of a long product, write a recurrence that takes it at each step"));
}

RunStopped zero_divisor_error(const FailureSite& site) {
  return RunStopped(error_at(site, "divides by zero").help("say what it should be then, as in: b != 0 ? a / b : 0"));
}

RunStopped outside_table_error(const FailureSite& site, VariableId table, std::span<const int64_t> subscripts) {
  const Variable& read = site.system.variables[table];
  const char* why = read.is_given() ? "is outside the table" : "no equation defines";
  return RunStopped(error_at(site, fmt::format("reads {}, which {}", element_name(read.name, subscripts), why)),
                    FailedLookup{element_name(site.system.variables[site.variable].name, site.subscripts),
                                 read.name,
                                 {subscripts.begin(), subscripts.end()}});
}

}  // namespace systole
