#include "backend/verilog/axi/bench_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/axi/bus.h"
#include "backend/verilog/netlist/code.h"

namespace systole::verilog {
namespace {

constexpr std::string_view slave = R"(
/* verilator lint_off WIDTH */
localparam integer BYTES = {bytes}, QUEUE = 128;
integer latency = 20, bandwidth = {bandwidth}, offset = -1, credit = 0, least, part, size;
reg [7:0] memory [0:1024*{pages}-1];
integer pages [0:{last} / 1024], pages_used = 0;
reg [127:0] element;
reg [8*BYTES-1:0] bus_word;
// The bursts that wait, each as its id, address, length and size; then the beats and the answers that do.
reg [{burst}-1:0] reads [0:QUEUE-1], writes [0:QUEUE-1];
reg [9*BYTES:0] write_beats [0:QUEUE-1];
integer read_times [0:QUEUE-1], beat_times [0:QUEUE-1], answer_times [0:QUEUE-1];
integer reads_in = 0, reads_out = 0, read_beat = 0, writes_in = 0, writes_out = 0, write_beat = 0;
integer beats_in = 0, beats_out = 0, answers_out = 0;
wire [{burst}-1:0] ar = {{m_axi_arid, m_axi_araddr, m_axi_arlen, m_axi_arsize}};
wire [{burst}-1:0] aw = {{m_axi_awid, m_axi_awaddr, m_axi_awlen, m_axi_awsize}};
wire [9*BYTES:0] w = {{m_axi_wlast, m_axi_wstrb, m_axi_wdata}};
reg [{burst}-1:0] ar_before, aw_before, burst;
reg [9*BYTES:0] w_before, write;
reg ar_waits = 1'b0, aw_waits = 1'b0, w_waits = 1'b0, may_read;
reg [63:0] at;

// A page gets its room when it is first used, since a buffer is as large as the greatest sizes need.
function integer cell_of(input [63:0] address);
  begin
    if ((pages[address / 1024] > 0) !== 1'b1) begin
      pages_used = pages_used + 1;
      pages[address / 1024] = pages_used;
    end
    cell_of = 1024 * (pages[address / 1024] - 1) + address % 1024;
  end
endfunction

task violates(input is_broken, input [8*60-1:0] rule);
  if (is_broken !== 1'b0) begin
    if (mistakes < 10) $display("AXI: %0s, in cycle %0d", rule, now);
    mistakes = mistakes + 1;
  end
endtask

task check_burst(input [{burst}-1:0] it, input [1:0] kind);
  begin
    at = it[11 +: {address}];
    size = 1 << it[2:0];
    violates(^it === 1'bx || kind != 2'd1, "a burst is unknown, or doesn't increment");
    violates(size > BYTES || at % size != 0, "a beat is too wide, or isn't aligned");
    violates(at / 4096 != (at + size * (it[10:3] + 1) - 1) / 4096, "a burst crosses 4 KB");
  end
endtask

task bus_step;
  begin
    violates(^{{m_axi_arvalid, m_axi_awvalid, m_axi_wvalid, m_axi_rready, m_axi_bready}} === 1'bx, "a handshake is unknown");
    if (pages_used > {pages}) refuse("the buffers in external memory are too large for this bench");
    violates(ar_waits && (!m_axi_arvalid || ar !== ar_before), "a read address changed while it waited");
    violates(aw_waits && (!m_axi_awvalid || aw !== aw_before), "a write address changed while it waited");
    violates(w_waits && (!m_axi_wvalid || w !== w_before), "a write beat changed while it waited");
    violates(idle && (m_axi_arvalid || m_axi_awvalid || m_axi_wvalid || m_axi_rvalid || m_axi_bvalid ||
        reads_out != reads_in || answers_out != writes_in || beats_out != beats_in), "a transfer outlasts its problem");
    {{ar_waits, ar_before}} = {{m_axi_arvalid && !m_axi_arready, ar}};
    {{aw_waits, aw_before}} = {{m_axi_awvalid && !m_axi_awready, aw}};
    {{w_waits, w_before}} = {{m_axi_wvalid && !m_axi_wready, w}};
    if (m_axi_arvalid && m_axi_arready) begin
      check_burst(ar, m_axi_arburst);
      reads[reads_in % QUEUE] = ar;
      read_times[reads_in % QUEUE] = now + latency;
      reads_in = reads_in + 1;
    end
    if (m_axi_awvalid && m_axi_awready) begin
      check_burst(aw, m_axi_awburst);
      writes[writes_in % QUEUE] = aw;
      writes_in = writes_in + 1;
    end
    if (m_axi_wvalid && m_axi_wready) begin
      write_beats[beats_in % QUEUE] = w;
      beat_times[beats_in % QUEUE] = now;
      beats_in = beats_in + 1;
    end
    m_axi_arready <= reads_in - reads_out < QUEUE - 1 && !stalls_now(1);
    m_axi_awready <= writes_in - answers_out < QUEUE - 1 && !stalls_now(2);
    m_axi_wready <= beats_in - beats_out < 8 && !stalls_now(3);

    // Reads and writes share the bandwidth, the older first, and a narrow beat takes a whole cycle of it.
    credit = bandwidth == 0 ? 2 * BYTES : credit < 0 ? credit + bandwidth : bandwidth;
    least = bandwidth < BYTES ? bandwidth : BYTES;
    may_read = (!m_axi_rvalid || m_axi_rready) && reads_out != reads_in && now >= read_times[reads_out % QUEUE] &&
        !stalls_now(5);
    if (beats_out != beats_in && writes_out != writes_in && credit > 0 &&
        !(bandwidth > 0 && may_read && read_times[reads_out % QUEUE] < beat_times[beats_out % QUEUE])) begin
      burst = writes[writes_out % QUEUE];
      write = write_beats[beats_out % QUEUE];
      size = 1 << burst[2:0];
      at = burst[11 +: {address}] + size * write_beat;
      violates(write[9*BYTES] != (write_beat == burst[10:3]), "wlast isn't on a burst's last beat");
      for (part = 0; part < BYTES; part = part + 1)
        if (write[8*BYTES + part] !== 1'b0) begin
          violates(part / size != at % BYTES / size, "a strobe lies outside its beat");
          violates(!is_inside(at - at % BYTES + part, 1, 1'b1), "a write lies outside the outputs");
          memory[cell_of(at - at % BYTES + part)] = write[8*part +: 8];
        end
      credit = credit - (size > least ? size : least);
      beats_out = beats_out + 1;
      write_beat = write_beat == burst[10:3] ? 0 : write_beat + 1;
      if (write_beat == 0) begin
        answer_times[writes_out % QUEUE] = now + latency;
        writes_out = writes_out + 1;
      end
    end
    if (!m_axi_bvalid || m_axi_bready) begin
      active = answers_out != writes_out && now >= answer_times[answers_out % QUEUE] && !stalls_now(4);
      m_axi_bvalid <= active;
      if (active) m_axi_bid <= writes[answers_out % QUEUE] >> (11 + {address});
      if (active) answers_out = answers_out + 1;
    end
    if (!m_axi_rvalid || m_axi_rready) begin
      active = may_read && credit > 0;
      m_axi_rvalid <= active;
      if (active) begin
        burst = reads[reads_out % QUEUE];
        size = 1 << burst[2:0];
        at = burst[11 +: {address}] + size * read_beat;
        violates(!is_inside(at, size, 1'b0), "a read lies outside the variables");
        bus_word = {{8*BYTES{{1'bx}}}};
        for (part = 0; part < size; part = part + 1) bus_word[8*(at % BYTES + part) +: 8] =
            memory[cell_of(at + part)];
        m_axi_rdata <= bus_word;
        m_axi_rid <= burst >> (11 + {address});
        m_axi_rlast <= read_beat == burst[10:3];
        credit = credit - (size > least ? size : least);
        read_beat = read_beat == burst[10:3] ? 0 : read_beat + 1;
        if (read_beat == 0) reads_out = reads_out + 1;
      end
    end
  end
endtask
)";

constexpr std::string_view options =
    R"(if ($value$plusargs("latency=%d", latency)) $display("The memory answers after %0d cycles.", latency);
if ($value$plusargs("bandwidth=%d", bandwidth)) $display("It moves %0d bytes a cycle.", bandwidth);
if (!$value$plusargs("offset=%d", offset)) offset = stalls > 0 ? 1 : 0;
if ((latency >= 0 && bandwidth >= 0 && offset >= 0 && offset < 64) !== 1'b1)
  refuse("+latency and +bandwidth take no negative number, and +offset takes 0..63");
)";

/// The first variable starts just before a multiple of 4 KB.
constexpr int64_t first_base = 4096 - 128;
/// Room for the greatest +offset.
constexpr int64_t gap = 1024;
constexpr int64_t most_buffer_pages = 4096;

struct Placed {
  const Memory* memory;
  int64_t base;
  int64_t elements;
  int bytes;
};

}  // namespace

std::string write_bench_memory(const Chip& chip, const Sizes& sizes) {
  std::vector<Placed> all;
  int64_t end = first_base;
  int64_t pages = 0;
  for (const Memory& memory : chip.memories) {
    if (!memory.is_external()) continue;
    const Placed& placed =
        all.emplace_back(&memory, end, memory.banks.at(sizes).elements(), bytes_of(memory.variable.type));
    end += (placed.elements * placed.bytes + 2 * gap) / gap * gap;
    pages += std::min(placed.elements * placed.bytes / gap + 3,
                      memory.variable.role == Variable::Role::Local ? most_buffer_pages : INT64_MAX);
  }
  netlist::Code code;
  code.indent();
  for (const auto& [name, format, is_input] : signals_of(chip.bus))
    code.line("{} [{}:0] {}{};", is_input ? "reg" : "wire", format.width - 1, name, is_input ? " = 0" : "");
  for (const Placed& it : all) code.line("reg [{}:0] {}_base;", chip.bus.address_width - 1, it.memory->stem);
  code.lines(fmt::format(slave, fmt::arg("bytes", chip.bus.bytes), fmt::arg("bandwidth", chip.design.bandwidth),
                         fmt::arg("last", end), fmt::arg("pages", pages), fmt::arg("address", chip.bus.address_width),
                         fmt::arg("burst", chip.bus.id_format().width + chip.bus.address_width + 11)));
  const auto open = [&](std::string_view head) {
    code.blank();
    code.open("{};", head);
    code.open("begin");
  };
  const auto close = [&](std::string_view word) {
    code.close();
    code.close(word);
  };

  open("function is_inside(input [63:0] from, input integer count, input is_written)");
  code.line("is_inside = 1'b0;");
  for (const Placed& it : all)
    code.line("if ({2}from + count > {0}_base && from < {0}_base + {1}) is_inside = 1'b1;", it.memory->stem,
              it.elements * it.bytes, it.memory->is_input() ? "!is_written && " : "");
  close("endfunction");

  open("task place_variables");
  code.lines(options);
  for (const Placed& it : all) code.line("{}_base = {} + offset * {};", it.memory->stem, it.base, it.bytes);
  close("endtask");

  const auto for_each_element = [&](const Placed& it) {
    code.open("for (place = 0; place < {}; place = place + 1) begin", it.elements);
  };
  const auto byte_of = [](const Placed& it) {
    return fmt::format("memory[cell_of({}_base + {} * place + part)]", it.memory->stem, it.bytes);
  };
  const auto shift_of = [](const Placed& it) { return it.memory->variable.type == Type::Bf16 ? 16 : 0; };
  open("task lay_out(input is_inverted)");
  for (const Placed& it : all) {
    if (it.memory->variable.role == Variable::Role::Local) continue;
    for_each_element(it);
    const std::string word =
        fmt::format("{0}_words[place] ^ {{{1}{{is_inverted}}}}", it.memory->stem, it.memory->width());
    if (!it.memory->is_input())
      code.line("element = {{128{{1'bx}}}};");
    else
      code.line("element = ${}({}) << {};", is_signed(it.memory->variable.type) ? "signed" : "unsigned", word,
                shift_of(it));
    code.line("for (part = 0; part < {}; part = part + 1) {} = element[8*part +: 8];", it.bytes, byte_of(it));
    code.close();
  }
  close("endtask");

  open("task collect");
  for (const Placed& it : all) {
    if (!it.memory->is_output()) continue;
    for_each_element(it);
    code.line("for (part = 0; part < {}; part = part + 1) element[8*part +: 8] = {};", it.bytes, byte_of(it));
    code.line("{}_words[place] = element >> {};", it.memory->stem, shift_of(it));
    code.close();
  }
  close("endtask");
  return code.text();
}

}  // namespace systole::verilog
