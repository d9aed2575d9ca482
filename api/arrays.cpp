#include "api/arrays.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "ir/print.h"
#include "ir/transform/integers.h"
#include "mapping/network_search.h"
#include "mapping/one_problem.h"
#include "runtime/data/file.h"
#include "runtime/limits.h"

namespace systole {
namespace {

/// The sizes at which arrays are chosen: the bound of each that is open, and a long stream for an endless one.
Sizes sizes_to_map(const Problem& problem, const MappingOptions& options) {
  constexpr int64_t long_stream = 1 << 24;
  Sizes sizes = problem.sizes();
  for (const auto& [param, bound] : options.open_sizes) {
    const std::string& name = problem.system().params[param].name;
    if (bound && sizes[param] > *bound)
      throw Error(
          fmt::format("{} is {}, which is beyond {} {}={}", name, sizes[param], options.names.max, name, *bound));
    sizes[param] = bound.value_or(std::max(long_stream, sizes[param]));
  }
  if (!options.open_sizes.empty() && !problem.system().allowed.holds(sizes))
    throw Error(fmt::format("the program doesn't allow the sizes {} that {} reaches",
                            describe_sizes(problem.system(), sizes), options.names.max))
        .help("give bounds that pass the params' conditions");
  return sizes;
}

MappingOptions picked(const Problem& problem, const ArrayOptions& options) {
  MappingOptions mapping = picked_choice(problem, options).options;
  mapping.names = options.mapping.names;
  mapping.open_sizes = options.mapping.open_sizes;
  if (options.mapping.stage.empty()) mapping.other_arrays = options.mapping.array;
  return mapping;
}

/// The mapper's options for the row that is picked, with the fixed array that a network calls for.
MappingOptions fitted(const Problem& problem, const ArrayOptions& options) {
  const MappingOptions mapping = options.pick ? picked(problem, options) : options.mapping;
  return options.network ? fold_for(*options.network, problem.system(), sizes_to_map(problem, mapping), mapping)
                         : mapping;
}

/// The lower each is, the better.
std::array<double, 5> costs_of(const ArrayChoice& choice) {
  const Figures& figures = choice.figures;
  return {choice.network ? choice.network_steps() : static_cast<double>(figures.cycles()),
          static_cast<double>(figures.array_pes > 0 ? figures.array_pes : figures.pe_count),
          static_cast<double>(figures.dram_read_bytes) + static_cast<double>(figures.dram_write_bytes),
          static_cast<double>(choice.edge_bytes), static_cast<double>(choice.storage_bytes())};
}

std::vector<ArrayChoice> with_front(std::vector<ArrayChoice> choices) {
  for (ArrayChoice& choice : choices) {
    const auto own = costs_of(choice);
    choice.is_on_front = std::ranges::none_of(choices, [&](const ArrayChoice& other) {
      const auto costs = costs_of(other);
      return std::ranges::equal(costs, own, std::less_equal()) && costs != own && other.stage == choice.stage;
    });
  }
  return choices;
}

}  // namespace

Design hardware_design(const Problem& problem, const ArrayOptions& options) {
  return derive_hardware(problem.system(), sizes_to_map(problem, options.mapping), fitted(problem, options));
}

Design design_for(const Problem& problem, Design hardware) {
  return hardware.open_sizes.empty() ? std::move(hardware) : mapping::at_sizes(std::move(hardware), problem.sizes());
}

Design map_design(const Problem& problem, const ArrayOptions& options) {
  return design_for(problem,
                    derive_design(problem.system(), sizes_to_map(problem, options.mapping), fitted(problem, options)));
}

ExplainedDesign explain_design(const Problem& problem, const ArrayOptions& options) {
  if (!options.mapping.open_sizes.empty()) {
    ExplainedDesign explained{map_design(problem, options)};
    explained.formulas.resize(explained.design.arrays.size());
    return explained;
  }
  return derive_with_formulas(problem.system(), problem.sizes(), fitted(problem, options));
}

std::string describe_graphs(const Problem& problem, const ArrayOptions& options) {
  return describe_graphs(problem.system(), sizes_to_map(problem, options.mapping), fitted(problem, options));
}

std::string describe_rewritten(const Problem& problem, const ArrayOptions& options) {
  return describe_rewritten(problem.system(), sizes_to_map(problem, options.mapping), fitted(problem, options));
}

std::vector<ArrayChoice> explore(const Problem& problem, const ArrayOptions& options) {
  return with_front(
      options.network
          ? explore_on(*options.network, problem.system(), sizes_to_map(problem, options.mapping), options.mapping)
          : explore_arrays(problem.system(), sizes_to_map(problem, options.mapping), options.mapping));
}

ArrayChoice picked_choice(const Problem& problem, const ArrayOptions& options) {
  const std::vector<ArrayChoice> choices = explore(problem, options);
  const int64_t row = options.pick.value_or(1);
  if (row < 1 || row > std::ssize(choices))
    throw Error(fmt::format("there is no array number {}", row))
        .note(fmt::format("'explore' lists {} with these {} and sizes", choices.size(), options.mapping.names.all));
  return choices[row - 1];
}

Design load_schedule(const std::string& path, bool wraps) {
  Design design = read_schedule({path, data::File(path, O_RDONLY).read(limits::schedule_bytes)});
  if (!wraps) return design;
  for (Array& array : design.arrays)
    for (Signal& signal : array.signals)
      for (Case& choice : signal.cases) choice.value = with_wrapping_integers(choice.value);
  return design;
}

Program interface_of(const Design& design) { return Program::of(at_sizes(design.memory, design.sizes)); }

}  // namespace systole
