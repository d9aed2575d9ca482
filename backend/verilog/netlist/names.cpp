#include "backend/verilog/netlist/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>
#include <map>

namespace systole::netlist {
namespace {

// Those of IEEE 1800, then the words that Icarus Verilog and Verilator add.
constexpr std::string_view keywords =
    " accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before begin bind"
    " bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class clocking cmos config"
    " const constraint context continue cover covergroup coverpoint cross deassign default defparam design disable"
    " dist do edge else end endcase endchecker endclass endclocking endconfig endfunction endgenerate endgroup"
    " endinterface endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable endtask"
    " enum event eventually expect export extends extern final first_match for force foreach forever fork forkjoin"
    " function generate genvar global highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import"
    " incdir include initial inout input inside instance int integer interconnect interface intersect join join_any"
    " join_none large let liblist library local localparam logic longint macromodule matches medium modport module"
    " nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed"
    " parameter pmos posedge primitive priority program property protected pull0 pull1 pulldown pullup"
    " pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg"
    " reject_on release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime"
    " s_until s_until_with scalared sequence shortint shortreal showcancelled signed small soft solve specify"
    " specparam static string strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on table"
    " tagged task this throughout time timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg"
    " type typedef union unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait"
    " wait_order wand weak weak0 weak1 while wildcard wire with within wor xnor xor"
    " bool mailbox process semaphore std wone wreal TOP ";

constexpr std::string_view own_words =
    " clk rst start idle done out_of_range state IDLE LOAD UNLOAD run advance cycle fault faults overflow misfit "
    "misfits row column here pe"
    " kind counts timer odometer travel source lane words address due hole filler skew BANK TIME"
    " bad_size SETUP active go go_part go_here over live countdown ends rewind pending takes_next alive wraps line "
    "group"
    " sampled moves is_done in_flight in_burst turn slot FILL is_filled bad_length refusal bus_error"
    " has_box corner own_size ";

constexpr llvm::UTF32 small_alpha = 0x3B1;
constexpr llvm::UTF32 capital_alpha = 0x391;
constexpr std::array<std::string_view, 25> greek{
    "alpha", "beta",    "gamma", "delta", "epsilon", "zeta",  "eta", "theta",   "iota", "kappa", "lambda", "mu",   "nu",
    "xi",    "omicron", "pi",    "rho",   "sigma",   "sigma", "tau", "upsilon", "phi",  "chi",   "psi",    "omega"};

std::string spell(llvm::UTF32 letter) {
  if (letter < 0x80) return std::string(1, llvm::isAlnum(static_cast<char>(letter)) ? static_cast<char>(letter) : '_');
  if (letter - small_alpha < greek.size()) return std::string(greek[letter - small_alpha]);
  if (letter - capital_alpha < greek.size()) return llvm::StringRef(greek[letter - capital_alpha]).upper();
  return fmt::format("u{:04x}", letter);
}

bool is_reserved(const std::string& name) {
  const std::string word = " " + name + " ";
  return keywords.find(word) != std::string_view::npos || own_words.find(word) != std::string_view::npos;
}

}  // namespace

std::string to_ascii(std::string_view name) {
  std::vector<llvm::UTF32> letters(name.size());
  const auto* next = reinterpret_cast<const llvm::UTF8*>(name.data());
  llvm::UTF32* end = letters.data();
  llvm::ConvertUTF8toUTF32(&next, next + name.size(), &end, end + letters.size(), llvm::lenientConversion);
  std::string result;
  for (const llvm::UTF32 letter : std::span(letters.data(), end)) result += spell(letter);
  return result.empty() || llvm::isDigit(result.front()) ? "_" + result : result;
}

std::string name_for_test(std::string_view test, std::string_view fallback) {
  constexpr size_t longest = 24;
  static const std::map<std::string_view, std::string_view> words{
      {"==", "is"}, {">=", "from"}, {"<=", "to"}, {"&&", "and"}, {"||", "or"}, {"+", "plus"}, {"-", "minus"}};
  std::vector<std::string_view> parts;
  for (const std::string_view part : llvm::split(test, ' '))
    parts.push_back(words.contains(part) ? words.at(part) : part);
  const std::string name = fmt::to_string(fmt::join(parts, "_"));
  return name.size() <= longest && name == to_ascii(name) ? name : std::string(fallback);
}

std::string Names::fresh(std::string_view wanted) {
  constexpr std::array<std::string_view, 1> bare{""};
  const std::string name = to_ascii(wanted);
  return fresh_stem(is_reserved(name) ? name + "_" : name, bare);
}

std::string Names::fresh_stem(std::string_view wanted, std::span<const std::string_view> endings) {
  const std::string first = to_ascii(wanted);
  std::string stem = first;
  const auto is_taken = [&](std::string_view ending) {
    const std::string name = stem + std::string(ending);
    return taken_.contains(name) || is_reserved(name);
  };
  for (int number = 2; std::ranges::any_of(endings, is_taken); ++number) stem = fmt::format("{}_{}", first, number);
  for (const std::string_view ending : endings) taken_.insert(stem + std::string(ending));
  return stem;
}

}  // namespace systole::netlist
