// Writes the array JSON and the schedule file.
#include <fmt/format.h>

#include "ir/lattice.h"
#include "mapping/array/box_sum.h"
#include "mapping/array/inspect.h"
#include "mapping/array/json.h"
#include "mapping/array/memory_figures.h"
#include "mapping/array/pipeline.h"
#include "mapping/array/schedule_fields.h"
#include "mapping/array/schedule_file.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using namespace mapping;

/// Collects the fields of one object.
class Writer {
 public:
  void operator()(const char* name, auto&& member) { fields_.emplace_back(name, json_of(member)); }

  template <typename Member>
  void unless_default(const char* name, Member& member, const Member& usual = {}) {
    if constexpr (std::ranges::range<Member>) {
      if (!member.empty()) (*this)(name, member);
    } else if (member != usual) {
      (*this)(name, member);
    }
  }

  void table(const char* name, const Variable& variable) {
    std::vector<Scalar> values;
    values.reserve(variable.values->size());
    for (int64_t at = 0; at < variable.values->size(); ++at) values.push_back(variable.values->get(at));
    (*this)(name, values);
  }

  Json object() const { return Json::object(fields_); }

 private:
  template <typename Member>
  static Json json_of(Member& member) {
    if constexpr (std::is_enum_v<Member>) {
      return names_of(member)[static_cast<size_t>(member)];
    } else if constexpr (std::is_arithmetic_v<Member> || std::is_convertible_v<Member, std::string> ||
                         std::is_same_v<Member, Json>) {
      return member;
    } else {
      Writer writer;
      fields(writer, member);
      return writer.object();
    }
  }

  template <typename Item>
  static Json json_of(std::vector<Item>& items) {
    std::vector<Json> list;
    list.reserve(items.size());
    for (Item& item : items) list.push_back(json_of(item));
    return Json::list(list);
  }

  template <typename Item>
  static Json json_of(std::optional<Item>& item) {
    return item ? json_of(*item) : Json();
  }

  template <typename Item>
  static Json json_of(Id<Item>& id) {
    return int{id};
  }

  static Json json_of(Type& type) { return name_of(type); }

  /// The type, then an integer, or the two parts as text: JSON has no infinity.
  static Json json_of(Scalar& value) {
    if (is_exact(value.type)) return Json::list({name_of(value.type), value.integer});
    return Json::list({name_of(value.type), fmt::to_string(value.number.real()), fmt::to_string(value.number.imag())});
  }

  /// The constant, the coordinates' coefficients, and then any quotients.
  static Json json_of(Affine& value) {
    std::vector<Json> terms = {value.constant};
    for (const int64_t factor : coefficients(value, value.indices.empty() ? 0 : value.indices.rbegin()->first + 1))
      terms.emplace_back(factor);
    for (Affine::Quotient& quotient : value.quotients) terms.push_back(json_of(quotient));
    return Json::list(terms);
  }

  static void flatten(const Expr& expr, std::vector<PostfixNode>& nodes) {
    for (const ExprPtr& operand : expr.operands) flatten(*operand, nodes);
    nodes.push_back({expr, std::ssize(expr.operands)});
  }

  static Json json_of(ExprPtr& expr) {
    std::vector<PostfixNode> nodes;
    flatten(*expr, nodes);
    return json_of(nodes);
  }

  Json::Fields fields_;
};

enum class Detail { Summary, Schedule };

Json links_json(Array& array, Detail detail) {
  std::vector<Json> links;
  for (Link& link : array.links) {
    Writer field;
    field("variable", array.signals[link.from].variable);
    detail == Detail::Schedule ? fields(field, link) : public_fields(field, link);
    links.push_back(field.object());
  }
  return Json::list(links);
}

/// A value that is shifted in is listed where it is first used, and with where it `enters`.
Json transfer_json(const Design& design, const Array& array, const Port& port, const Transfer& transfer, bool is_feed) {
  const Variable& memory = design.memory.variables[port.memory];
  const char* role = memory.role == Variable::Role::Local ? "buffer" : is_feed ? "input" : "output";
  Json::Fields found = {
      {role, memory.name}, {"element", transfer.element}, {"link", port.link ? Json(int{*port.link}) : Json()}};
  if (!port.shift) {
    found.insert(found.end(), {{"pe", transfer.pe}, {"cycle", transfer.cycle}});
    return Json::object(found);
  }
  const Link& line = array.links[port.shift->link];
  found.insert(
      found.end(),
      {{"pe", sum(transfer.pe, line.direction, transfer.hops)},
       {"cycle", transfer.cycle + transfer.hops * line.delay},
       {"enters", Json::object({{"link", int{port.shift->link}}, {"pe", transfer.pe}, {"cycle", transfer.cycle}})}});
  return Json::object(found);
}

/// The words that cross the edge, and each of them if they are few enough to list.
void add_traffic(Writer& field, const Design& design, const Array& array) {
  const std::map<std::string, int64_t> reads = words_by_name(design, array, array.feeds);
  const std::map<std::string, int64_t> writes = words_by_name(design, array, array.drains);
  int64_t total = 0;
  for (const auto* words : {&reads, &writes})
    for (const auto& [name, count] : *words) total += count;
  field("reads", Json::object({reads.begin(), reads.end()}));
  field("writes", Json::object({writes.begin(), writes.end()}));
  const auto list = [&](const std::vector<Port>& ports, bool is_feed) {
    if (total > limits::listed_transfers) return Json();
    std::vector<Json> transfers;
    for (const Port& port : ports)
      for (const Transfer& transfer : list_transfers(array, port))
        transfers.push_back(transfer_json(design, array, port, transfer, is_feed));
    return Json::list(transfers);
  };
  field("feeds", list(array.feeds, true));
  field("drains", list(array.drains, false));
}

Json sram_json(const Design& design, const Array& array) {
  std::vector<Json> buffers;
  for (const PortBuffer& buffer : array.port_buffers) {
    const Variable& variable = design.memory.variables[buffer.memory];
    buffers.push_back(Json::object({{"name", variable.name},
                                    {"use", buffer.is_store ? "store" : "load"},
                                    {"bytes", bytes_of(design, buffer)},
                                    {"dram_bytes", elements_moved(array, buffer) * bytes_of(variable.type)},
                                    {"banks", buffer.banks},
                                    {"bank", buffer.bank}}));
  }
  for (const VariableId id : array.resident) {
    const Variable& variable = design.memory.variables[id];
    buffers.push_back(
        Json::object({{"name", variable.name}, {"use", "resident"}, {"bytes", bytes_of(variable)}, {"dram_bytes", 0}}));
  }
  return Json::list(buffers);
}

Json pipeline_json(const Array& array) {
  Json::Fields latencies;
  for (const auto& [op, cycles] : *array.pipeline) latencies.emplace_back(operation(op).name, cycles);
  std::vector<Json> units;
  for (const auto& [slot, name, wire] : mapping::units_of(array))
    units.push_back(Json::object(
        {{"operator", name}, {"signal", array.signals[wire].name}, {"first", slot.start + 1}, {"last", slot.ready}}));
  return Json::object({{"depth", mapping::stages_of(array).depth()},
                       {"latencies", Json::object(latencies)},
                       {"units", Json::list(units)}});
}

Json json_of(const Design& design, Array array, Detail detail, const Json::Fields& more) {
  Writer field;
  public_fields(field, array);
  field("cycles", array.figures.cycles());
  field("utilization", array.figures.utilization());
  for (auto [name, value] : memory_fields(array.figures)) field(name.c_str(), value);
  if (design.bounds_memory) field("sram", sram_json(design, array));
  if (array.pipeline) field("pipeline", pipeline_json(array));
  if (array.mapping.folded || !array.mapping.outer.empty()) field("counters", array.counters);
  const bool is_listed = detail == Detail::Summary || array.figures.pe_count <= limits::listed_pes;
  field("pes", is_listed ? Json(list_pes(array)) : Json());
  for (auto [name, value] : more) field(name.c_str(), value);
  field("links", links_json(array, detail));
  add_traffic(field, design, array);
  if (detail == Detail::Schedule) field("program", PeProgram{array});
  return field.object();
}

std::string text_of(Design design, Detail detail, std::vector<Json::Fields> more = {}) {
  Json::Fields buffers;
  for (const VariableId id : design.memory.with_role(Variable::Role::Local))
    buffers.emplace_back(design.memory.variables[id].name, design.memory.variables[id].shape({}));
  std::vector<Json> arrays;
  arrays.reserve(design.arrays.size());
  more.resize(design.arrays.size());
  for (const Array& array : design.arrays) arrays.push_back(json_of(design, array, detail, more[arrays.size()]));

  Writer field;
  field("format", Json(detail == Detail::Schedule ? schedule_format : array_format));
  field("params", params_json(design.memory, design.sizes));
  Json::Fields bounds;
  for (const auto& [param, bound] : design.open_sizes)
    bounds.emplace_back(design.memory.params[param].name, bound ? Json(*bound) : Json());
  if (!bounds.empty()) field("max", Json::object(bounds));
  field("buffers", Json::object(buffers));
  std::vector<Json> rewrites;
  rewrites.reserve(design.rewrites.size());
  for (const auto& [name, description, notes] : design.rewrites)
    rewrites.push_back(Json::object({{"name", name}, {"description", description}, {"notes", notes}}));
  if (!rewrites.empty()) field("rewrites", Json(rewrites));
  const Figures total = total_figures(design);
  field("cycles", total.cycles());
  for (auto [name, value] : memory_fields(total)) field(name.c_str(), value);
  field.unless_default("bounds_memory", design.bounds_memory);
  field.unless_default("bandwidth", design.bandwidth);
  field("arrays", Json::list(arrays));
  if (detail == Detail::Schedule) {
    field("param_order", design.memory.params);
    field("memory", design.memory.variables);
    field("presets", design.presets);
    field("source", Source(*design.memory.source));
  }
  return field.object().text() + "\n";
}

}  // namespace

Json params_json(const System& system, const Sizes& sizes) {
  Json::Fields params;
  for (size_t id = 0; id < sizes.size(); ++id) params.emplace_back(system.params[id].name, sizes[id]);
  return Json::object(params);
}

Json::Fields memory_fields(const Figures& figures) {
  return {{"stalls", figures.stalls},
          {"dram_read_bytes", figures.dram_read_bytes},
          {"dram_write_bytes", figures.dram_write_bytes},
          {"storage_bytes", Json::object({{"registers", figures.register_bytes}, {"sram", figures.sram_bytes}})}};
}

std::string array_json(const Design& design, const std::vector<Json::Fields>& more) {
  return text_of(design, Detail::Summary, more);
}
std::string write_schedule(const Design& design) { return text_of(design, Detail::Schedule); }

}  // namespace systole
