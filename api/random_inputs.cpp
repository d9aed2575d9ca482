#include "api/random_inputs.h"

#include <random>

#include "api/subscript_ranges.h"
#include "mapping/array/array.h"
#include "runtime/interrupt.h"

namespace systole {
namespace {

constexpr int64_t elements_between_polls = 1 << 16;

std::mt19937_64 engine_for(uint64_t seed, const std::string& name) {
  std::vector<uint32_t> words = {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)};
  for (const unsigned char byte : name) words.push_back(byte);
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

/// The standard fixes the engine's bits but not its distributions', so these are made here.
class RandomValues {
 public:
  RandomValues(uint64_t seed, const std::string& name, Spread spread)
      : engine_(engine_for(seed, name)), spread_(spread) {}

  int64_t within(ValueRange range) {
    const auto count = static_cast<__uint128_t>(range.greatest - range.least + 1);
    return static_cast<int64_t>(range.least + ((engine_() * count) >> 64));
  }

  Scalar any(Type type) {
    if (is_float(type)) return Scalar::rounded(type, real());
    if (is_complex(type)) return Scalar::rounded(type, {real(), real()});
    if (type == Type::Bool) return Scalar::wrapped(type, within({0, 1}));
    const auto among = [&](ValueRange range) {
      return Scalar::wrapped(type, within(clamped(range, ValueRange::of(type))));
    };
    if (spread_ == Spread::Few) return among({0, 3});
    if (spread_ == Spread::Small || spread_ == Spread::Ones) return among({1, spread_ == Spread::Small ? 3 : 1});
    if (spread_ == Spread::Extreme && is_integer(type)) return extreme(type);
    return among(is_signed(type) ? ValueRange{-100, 100} : ValueRange{0, 255});
  }

 private:
  double real() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }

  Scalar extreme(Type type) {
    const int64_t choice = within({0, 7});
    if (choice < 2) return choice == 0 ? Scalar::lowest(type) : Scalar::highest(type);
    return Scalar::wrapped(type, static_cast<int64_t>(engine_()));
  }

  std::mt19937_64 engine_;
  Spread spread_;
};

Tensors filled(const System& system, const Sizes& sizes, const std::map<VariableId, ValueRange>& ranges, Tensors given,
               uint64_t seed, Spread spread) {
  for (const VariableId id : system.inputs()) {
    const Variable& input = system.variables[id];
    if (given.contains(input.name)) continue;
    RandomValues values(seed, input.name, spread);
    const auto range = ranges.find(id);
    Tensor tensor(input.type, input.shape(sizes));
    for (int64_t position = 0; position < tensor.size(); ++position) {
      if (position % elements_between_polls == 0) check_interrupt();
      if (range == ranges.end())
        tensor.set(position, values.any(input.type));
      else if (is_exact(input.type))
        tensor.set(position, Scalar::wrapped(input.type, values.within(range->second)));
      else
        tensor.set(position, Scalar::rounded(input.type, static_cast<double>(values.within(range->second))));
    }
    given.emplace(input.name, std::move(tensor));
  }
  return given;
}

}  // namespace

Tensors with_random_inputs(const System& system, const Sizes& sizes, Tensors given, uint64_t seed, Spread spread) {
  return filled(system, sizes, subscript_ranges(system, sizes), std::move(given), seed, spread);
}

Tensors with_random_inputs(const Design& design, Tensors given, uint64_t seed) {
  return filled(design.memory, design.sizes, subscript_ranges(design), std::move(given), seed, Spread::Usual);
}

}  // namespace systole
