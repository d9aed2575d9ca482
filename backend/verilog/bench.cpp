#include "backend/verilog/bench.h"

#include <fmt/ranges.h>

#include "backend/verilog/axi/bench_memory.h"
#include "backend/verilog/axi/bus.h"
#include "backend/verilog/netlist/code.h"
#include "backend/verilog/netlist/print.h"
#include "backend/verilog/top.h"

namespace systole::verilog {
namespace {

constexpr std::string_view opening = R"(// The bench for {name}. Run it in this folder:
//   iverilog -o bench {name}_tb.v {name}.v && vvp bench
// It writes each output to its .hex file and prints PASS cycles=N, or FAIL. Its options:
//   +stalls=P    Each stream, or each channel of the bus, stalls in P per cent of the cycles, 0..99.
//   +seed=N      Chooses those cycles.
//   +problems=N  Runs N problems back to back. Every other one has its input bits inverted and isn't compared,
//                so that nothing left from the problem before can pass for a result.
//   +vcd         Writes every signal to {name}.vcd.
{more_options}module {name}_tb;
  integer stalls = 0, seed = 1, problems = 1;
  integer now = 0, started = 0, finished = 0, mistakes = 0, cycles = 0, began = 0, moved = 0;
  integer beat, lane, place, x0, x1, file;
  reg [127:0] word;
  reg clk = 1'b0, rst = 1'b1, active;
  wire start = !rst && started < problems;
  wire idle, done;
  always #5 clk = !clk;

  function automatic stalls_now(input integer stream);
    reg [31:0] hash;
    begin
      hash = (now + 7919 * seed) * 32'h9e3779b1 + stream * 32'h85ebca6b;
      hash = (hash ^ (hash >> 15)) * 32'h2c1b3c6d;
      stalls_now = (hash ^ (hash >> 13)) % 100 < stalls;
    end
  endfunction

  function automatic is_decoy(input integer problem);
    is_decoy = (problems - problem) % 2 == 0;
  endfunction
)";

// In the two streams, {position} is the row-major position of the element in `lane` of `beat`.
constexpr std::string_view source = R"(
  reg [{bits}-1:0] {stem}_data, {stem}_row;
  reg {stem}_valid = 1'b0, {stem}_last;
  wire {stem}_ready;
  integer {stem}_beats = 0;
  task {stem}_step;
    begin
      if ({stem}_valid && {stem}_ready) {stem}_beats = {stem}_beats + 1;
      if (!{stem}_valid || {stem}_ready) begin
        active = {stem}_beats < problems * {beats} && !stalls_now({number});
        beat = {stem}_beats % {divisor};
        {stem}_row = {{{bits}{{1'bx}}}};
        for (lane = 0; lane < {lanes}; lane = lane + 1)
          if (active && !({is_padding})) {stem}_row[{width}*lane +: {width}] = {stem}_words[{position}];
        {stem}_data <= is_decoy({stem}_beats / {divisor}) ? ~{stem}_row : {stem}_row;
        {stem}_last <= active ? beat == {beats} - 1 : 1'bx;
        {stem}_valid <= active;
      end
    end
  endtask
)";

constexpr std::string_view sink = R"(
  wire [{bits}-1:0] {stem}_data;
  wire {stem}_valid, {stem}_last;
  reg [{bits}-1:0] {stem}_row;
  reg {stem}_ready = 1'b0, {stem}_waits = 1'b0;
  integer {stem}_beats = 0;
  task {stem}_step;
    begin
      if ({stem}_waits && ({stem}_valid !== 1'b1 || {stem}_data !== {stem}_row)) begin
        $display("{stem}: a beat changed while it waited");
        mistakes = mistakes + 1;
      end
      {stem}_waits = {stem}_valid && !{stem}_ready;
      {stem}_row = {stem}_data;
      if ({stem}_valid && {stem}_ready) begin
        beat = {stem}_beats % {divisor};
        for (lane = 0; lane < {lanes}; lane = lane + 1)
          if (!({is_padding}) && !is_decoy({stem}_beats / {divisor}))
            {stem}_words[{position}] = {stem}_data[{width}*lane +: {width}];
        if ({has_last} && {stem}_last !== (beat == {beats} - 1)) begin
          $display("{stem}: last is wrong at beat %0d", beat);
          mistakes = mistakes + 1;
        end
        {stem}_beats = {stem}_beats + 1;
      end
      {stem}_ready <= !stalls_now({number});
    end
  endtask
)";

constexpr std::string_view comparison = R"(for (place = 0; place < {size}; place = place + 1)
  if ({differ}) begin
    if (mistakes < 10)
      $display("{stem}: word %0d is %h, not %h", place, {stem}_words[place], {stem}_expected[place]);
    mistakes = mistakes + 1;
  end
)";

// $readmemh would only warn of a file that is missing or short, and unknown words compare equal to each other.
constexpr std::string_view loading = R"(file = $fopen("{file}", "r");
if (file == 0) refuse("can't open {file}: run the bench in its own folder");
for (place = 0; place < {size}; place = place + 1) begin
  if ($fscanf(file, "%h", word) != 1) refuse("{file} has fewer than {size} words");
  if ((word >> {width}) !== 128'd0 || ^word === 1'bx) refuse("{file} has a word that isn't a {width}-bit number");
  {words}[place] = word[{width}-1:0];
end
if ($fscanf(file, "%h", word) == 1) refuse("{file} has more than {size} words");
$fclose(file);
)";

constexpr std::string_view saving = R"(file = $fopen("{file}", "w");
if (file == 0) refuse("can't write {file}");
for (place = 0; place < {size}; place = place + 1) $fdisplay(file, "%h", {stem}_words[place]);
$fclose(file);
)";

constexpr std::string_view options =
    R"(if ($value$plusargs("stalls=%d", stalls)) $display("Streams stall in %0d%% of the cycles.", stalls);
if ($value$plusargs("seed=%d", seed)) $display("The seed is %0d.", seed);
if ($value$plusargs("problems=%d", problems)) $display("%0d problems run back to back.", problems);
if ((stalls >= 0 && stalls <= 99 && problems >= 1) !== 1'b1) refuse("+stalls takes 0..99, and +problems at least 1");
if ($test$plusargs("vcd")) begin
  $dumpfile("{name}.vcd");
  $dumpvars(0, dut);
end
)";

constexpr std::string_view verdict = R"(task refuse(input [8*400-1:0] reason);
  begin
    mistakes = mistakes + 1;
    $display("FAIL");
    $fatal(1, "%0s", reason);
  end
endtask

task conclude;
  begin
    if (mistakes == 0) $display("PASS cycles=%0d", cycles);
    else begin
      $display("%0d mistakes", mistakes);
      refuse("the design made mistakes");
    end
    $finish;
  end
endtask
)";

constexpr std::string_view bus_options = R"(//   +latency=N   The memory answers after N cycles.
//   +bandwidth=N It moves at most N bytes a cycle; 0 for no limit.
//   +offset=N    Each variable starts N elements past a multiple of 128 bytes; the default is 0, or 1 with stalls.
)";

std::string file_stem(const Memory& memory) {
  return netlist::to_ascii(memory.variable.name) == memory.variable.name ? memory.variable.name : memory.stem;
}

std::string stimulus_file(const Memory& memory) {
  return file_stem(memory) + (memory.is_input() ? ".input.hex" : ".expected.hex");
}

std::string to_hex(const Tensor& tensor) {
  const Type type = tensor.type();
  std::string text;
  const auto add = [&](const Scalar& value) {
    fmt::format_to(std::back_inserter(text), "{:0{}x}", value.to_bits(), (value.type.bits + 3) / 4);
  };
  for (int64_t at = 0; at < tensor.size(); ++at, text += '\n') {
    const Scalar value = tensor.get(at);
    if (is_complex(type)) add(Scalar::rounded(part_of(type), value.number.imag()));
    add(is_complex(type) ? Scalar::rounded(part_of(type), value.number.real()) : value);
  }
  return text;
}

/// That two words of a type differ. Any NaN equals any other.
std::string differ(const Memory& memory) {
  const Type type = memory.variable.type;
  const auto words = [&](std::string_view part) {
    return std::array{fmt::format("{}_words[place]{}", memory.stem, part),
                      fmt::format("{}_expected[place]{}", memory.stem, part)};
  };
  if (is_exact(type)) return fmt::to_string(fmt::join(words(""), " !== "));
  const Type real = is_complex(type) ? part_of(type) : type;
  std::vector<std::string> tests;
  for (int low = 0; low < type.bits; low += real.bits) {
    const auto sizes = words(fmt::format("[{}:{}]", low + real.bits - 2, low));
    tests.push_back(fmt::format("({0} && ({1} > {3}'h{4:x} && {2} > {3}'h{4:x}) !== 1'b1)",
                                fmt::join(words(fmt::format("[{}:{}]", low + real.bits - 1, low)), " !== "), sizes[0],
                                sizes[1], real.bits - 1, Scalar::highest(real).to_bits()));
  }
  return fmt::to_string(fmt::join(tests, " || "));
}

std::string stream_text(const Memory& memory, const Layout& stream, size_t number) {
  const int64_t beats = stream.groups();
  const auto integer = [](const char* name, int64_t most) {
    return netlist::reference(name, format_of(Interval{0, most + 2}), {}, true);
  };
  const Coordinates coordinates{{integer("beat", beats), integer("lane", stream.lanes)}};
  const Affine beat = Affine::index(0);
  const bool is_reversed = memory.is_direct() && memory.skew.is_reversed;
  const std::vector<Affine> element = stream.element(stream.place(is_reversed ? -beat + (beats - 1) : beat),
                                                     stream.lanes > 1 ? Affine::index(1) : Affine());
  const Net is_padding = coordinates.condition(stream.is_padding(element));
  return fmt::format(fmt::runtime(memory.is_input() ? source : sink), fmt::arg("stem", memory.stem),
                     fmt::arg("width", memory.width()), fmt::arg("lanes", stream.lanes),
                     fmt::arg("bits", stream.lanes * memory.width()), fmt::arg("beats", beats),
                     fmt::arg("divisor", std::max<int64_t>(beats, 1)), fmt::arg("number", number),
                     fmt::arg("has_last", memory.has_last ? "1'b1" : "1'b0"),
                     fmt::arg("is_padding", is_padding.is(0) ? "1'b0" : to_verilog(is_padding)),
                     fmt::arg("position", to_verilog(coordinates.number(stream.position(element)))));
}

class BenchWriter {
 public:
  BenchWriter(const Chip& chip, const Sizes& sizes, bool compares)
      : chip_(chip),
        sizes_(sizes),
        compares_(compares),
        streams_(chip.streams()),
        has_bus_(chip.design.bounds_memory) {}

  std::string write() && {
    code_.lines(
        fmt::format(opening, fmt::arg("name", chip_.name), fmt::arg("more_options", has_bus_ ? bus_options : "")));
    code_.blank();
    for (const Memory* memory : chip_.operands())
      code_.lines(
          fmt::format("  reg [{0}:0] {1}_words [0:{2}]{3};", memory->width() - 1, memory->stem, last_of(*memory),
                      memory->is_input() ? "" : fmt::format(", {}_expected [0:{}]", memory->stem, last_of(*memory))));
    for (size_t number = 0; number < streams_.size(); ++number)
      code_.lines(stream_text(*streams_[number], layout_of(*streams_[number]), number));
    if (has_bus_) code_.lines(write_bench_memory(chip_, sizes_));
    code_.indent();
    for (const auto part : {&BenchWriter::write_instance, &BenchWriter::write_setup, &BenchWriter::write_watch,
                            &BenchWriter::write_check, &BenchWriter::write_clocked}) {
      code_.blank();
      (this->*part)();
    }
    code_.close("endmodule");
    return code_.text();
  }

 private:
  Layout layout_of(const Memory& memory) const { return memory.stream.at(sizes_); }
  int64_t last_of(const Memory& memory) const { return std::max<int64_t>(layout_of(memory).elements(), 1) - 1; }

  int64_t cycles() const {
    int64_t sum = 0;
    for (const Array& array : chip_.design.arrays) sum += array.figures.running_cycles();
    return sum;
  }

  void write_instance() {
    std::vector<std::string> names{"clk", "rst", "start", "idle", "done"};
    for (const Alarm::Id id : chip_.alarms) code_.line("wire {};", names.emplace_back(alarms[id].port));
    for (const Memory* memory : streams_) {
      for (const char* ending : {"_data", "_valid", "_ready"}) names.push_back(memory->stem + ending);
      if (memory->has_last) names.push_back(memory->stem + "_last");
    }
    for (const Memory& memory : chip_.memories)
      if (memory.is_external()) names.push_back(memory.stem + "_base");
    for (const BusSignal& signal : has_bus_ ? signals_of(chip_.bus) : std::vector<BusSignal>())
      names.push_back(signal.name);
    std::vector<std::string> ports;
    ports.reserve(names.size());
    for (const std::string& name : names) ports.push_back(fmt::format(".{0}({0})", name));
    for (const auto& [param, bound] : chip_.design.open_sizes)
      if (bound) ports.push_back(fmt::format(".{}({}'d{})", chip_.size_ports[param], width_for(*bound), sizes_[param]));
    code_.list(chip_.name + " dut", ports);
  }

  void write_setup() {
    code_.open("initial begin");
    code_.lines(fmt::format(options, fmt::arg("name", chip_.name)));
    if (has_bus_) code_.line("place_variables;");
    for (const Memory* memory : chip_.operands()) {
      const int64_t size = layout_of(*memory).elements();
      if (size == 0 || (memory->is_output() && !compares_)) continue;
      code_.lines(fmt::format(loading, fmt::arg("file", stimulus_file(*memory)),
                              fmt::arg("words", memory->stem + (memory->is_input() ? "_words" : "_expected")),
                              fmt::arg("size", size), fmt::arg("width", memory->width())));
    }
    code_.close();
  }

  void write_watch() {
    if (!chip_.has_fixed_time()) return code_.lines("task watch;\n  cycles = now + 1 - began;\nendtask");
    code_.comment(
        "For each array, the cycles from the first to the last in which it computes or a word crosses its edge.");
    code_.line("integer latest [0:{}];", chip_.stages.size());
    code_.open("task watch;");
    code_.open("begin");
    for (size_t number = 0; number < chip_.stages.size(); ++number) {
      const StageOutline& stage = chip_.stages[number];
      code_.line("if ({}) latest[{}] = -1;", chip_.overlap ? "started == 0" : "idle", number);
      code_.open("if (dut.{0}.run && dut.{0}.advance) begin", stage.block);
      code_.line("active = 1'b0;");
      for (const Probe& probe : stage.probes) write_probe(stage, probe);
      code_.line("if (active) cycles = cycles + (latest[{0}] < 0 ? 1 : now - latest[{0}]);", number);
      code_.line("if (active) latest[{}] = now;", number);
      code_.close();
    }
    code_.close();
    code_.close("endtask");
  }

  void write_probe(const StageOutline& stage, const Probe& probe) {
    std::string loops;
    std::string subscripts;
    for (size_t axis = 0; axis < probe.ranges.size(); ++axis) {
      loops += fmt::format("for (x{0} = {1}; x{0} <= {2}; x{0} = x{0} + 1) ", axis, probe.ranges[axis].first,
                           probe.ranges[axis].last);
      subscripts += fmt::format("[x{}]", axis);
    }
    code_.line("{}if (dut.{}.{}{}) active = 1'b1;", loops, stage.block, probe.name, subscripts);
  }

  void write_mistake(std::string_view condition, std::string_view message) {
    code_.open("if ({}) begin", condition);
    code_.lines(fmt::format("$display({});", message));
    code_.line("mistakes = mistakes + 1;");
    code_.close();
  }

  void write_time_checks() {
    if (chip_.fixed_period()) {
      code_.comment("Problems overlap, so all but the last add only the cycles until the next one begins.");
      code_.line("if (finished == problems - 1) cycles = cycles - finished * {};", *chip_.fixed_period());
    }
    if (!compares_ || !chip_.has_fixed_time()) return;
    write_mistake(
        fmt::format("stalls == 0{} && cycles != {}", chip_.overlap ? " && finished == problems - 1" : "", cycles()),
        fmt::format("\"it took %0d cycles, not {}\", cycles", cycles()));
    const int64_t whole = cycles_from_start_to_done(chip_);
    write_mistake(fmt::format("stalls == 0 && problems == 1 && now - began != {}", whole),
                  fmt::format("\"done came %0d cycles after start, not {}\", now - began", whole));
  }

  void write_check() {
    code_.open("task check;");
    code_.open("begin");
    for (const Memory* memory : streams_)
      write_mistake(fmt::format("{}_beats {} (finished + 1) * {}", memory->stem,
                                chip_.overlap ? "<" : "!=", layout_of(*memory).groups()),
                    fmt::format("\"{0}: done came after %0d beats\", {0}_beats", memory->stem));
    write_time_checks();
    code_.open("if (!is_decoy(finished)) begin");
    if (has_bus_) code_.line("collect;");
    for (const Alarm::Id id : chip_.alarms)
      write_mistake(fmt::format("{} !== 1'b0", alarms[id].port), fmt::format("\"{}\"", alarms[id].cause));
    for (const Memory* memory : chip_.operands()) {
      if (!memory->is_output()) continue;
      const int64_t size = layout_of(*memory).elements();
      code_.lines(fmt::format(saving, fmt::arg("stem", memory->stem), fmt::arg("size", size),
                              fmt::arg("file", output_file(*memory))));
      if (compares_)
        code_.lines(fmt::format(comparison, fmt::arg("stem", memory->stem), fmt::arg("size", size),
                                fmt::arg("differ", differ(*memory))));
    }
    code_.close();
    code_.close();
    code_.close("endtask");
    code_.blank();
    code_.lines(verdict);
  }

  void write_clocked() {
    // Each cycle and each beat may wait for every stream, and the sequencer adds a few cycles a stage.
    const int64_t patience = cycles_from_start_to_done(chip_) + 16 * (std::ssize(chip_.stages) + 1);
    const int64_t waits = 200 * (std::ssize(streams_) + 1);
    code_.open("always @(posedge clk) begin");
    code_.line("rst <= 1'b0;");
    code_.open("if (!rst) begin");
    code_.open("if (done) begin");
    code_.line("check;");
    code_.line("finished = finished + 1;");
    code_.line("if (finished == problems) conclude;");
    if (!chip_.overlap) code_.line("cycles = 0;");
    code_.close();
    code_.open("if (start && idle) begin");
    code_.line("started <= started + 1;");
    code_.line("began = now;");
    if (has_bus_) code_.line("lay_out(is_decoy(started));");
    code_.close();
    for (const Memory* memory : streams_) code_.line("{}_step;", memory->stem);
    if (has_bus_) code_.line("bus_step;");
    code_.line("watch;");
    if (has_bus_) {
      code_.line("if (idle || m_axi_rvalid || m_axi_bvalid{}) moved = now;", advancing());
      code_.open("if ((now - moved) / (200 / (100 - stalls)) > 10000 + 2 * latency) begin");
    } else {
      code_.open("if (now / (finished + 1) / ({} / (100 - stalls)) > {}) begin", waits,
                 std::min<int64_t>(patience, INT32_MAX));
    }
    code_.line("$display(\"done never came\");");
    code_.line("mistakes = mistakes + 1;");
    code_.line("conclude;");
    code_.close();
    code_.close();
    code_.line("now = now + 1;");
    code_.close();
  }

  std::string advancing() const {
    std::string text;
    for (const StageOutline& stage : chip_.stages) text += fmt::format(" || dut.{}.advance", stage.block);
    return text;
  }

  const Chip& chip_;
  const Sizes& sizes_;
  bool compares_;
  std::vector<const Memory*> streams_;
  bool has_bus_;
  netlist::Code code_;
};

}  // namespace

std::string write_bench(const Chip& chip, const Sizes& sizes, bool compares) {
  return BenchWriter(chip, sizes, compares).write();
}

VerilogFiles write_stimuli(const Chip& chip, const Stimuli& stimuli) {
  VerilogFiles files;
  for (const Memory* memory : chip.operands()) {
    const Tensors& given = memory->is_input() ? stimuli.inputs : stimuli.expected;
    if (const auto data = given.find(memory->variable.name); data != given.end() && data->second.size() > 0)
      files[stimulus_file(*memory)] = to_hex(data->second);
  }
  return files;
}

std::string output_file(const Memory& memory) { return file_stem(memory) + ".hex"; }

}  // namespace systole::verilog
