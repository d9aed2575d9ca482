#include "api/emit.h"

#include <filesystem>

#include "api/networks.h"
#include "api/run.h"
#include "api/summary.h"

namespace systole {

std::string default_name(const Source& source) {
  return source.name.starts_with('<') ? "recurrence" : std::filesystem::path(source.name).stem().string();
}

EmittedCode emit_function(const Program& program, NativeOptions options, NativeFormat format) {
  options.name = c_name(options.name);
  return emit_native(program.system(), options, format);
}

VerilogFiles emit_hardware(const Problem& problem, const ArrayOptions& options, std::string_view name,
                           bool with_bench) {
  require_hardware(problem.system());
  const Design design = hardware_design(problem, options);
  std::optional<Stimuli> stimuli;
  if (with_bench) {
    // The bench compares bits, so the float operations must be the array's own.
    const Program program = design.reordered ? Program::of(*design.reordered) : problem.program();
    const Problem reference(program, problem.sizes(), problem.inputs());
    stimuli = {problem.sizes(), problem.inputs(), run(compile(program, {.strict_fp = true}), reference).outputs};
  }
  return emit_verilog(problem.system(), design, name, stimuli);
}

std::string emit_json(const Problem& problem, const ArrayOptions& options) {
  Design design = map_design(problem, options);
  const auto more = options.network ? network_fields(*options.network, design) : std::vector<Json::Fields>();
  design.open_sizes = options.mapping.open_sizes;
  return array_json(design, more);
}

std::string emit_picture(const Problem& problem, const ArrayOptions& options, PictureOptions picture) {
  using Format = PictureOptions::Format;
  if (picture.format == Format::Dot || picture.format == Format::Svg)
    return draw(map_design(problem, options), picture);
  const ExplainedDesign explained = explain_design(problem, options);
  picture.summary = subject_of(problem) + "\n" + summarize(explained, picture.terminal.columns);
  if (options.network) picture.summary += describe_placement(*options.network, explained.design);
  const std::string drawing = draw(explained.design, picture);
  const bool is_alone = picture.format == Format::Html || picture.view == PictureOptions::View::Graph;
  return is_alone ? drawing : picture.summary + "\n" + drawing;
}

std::string emit_placement(const Problem& problem, const MappingOptions& options, const Network& network) {
  return picture::to_svg(network, map_design(problem, {options, network}));
}

}  // namespace systole
