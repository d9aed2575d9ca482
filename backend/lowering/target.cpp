#include "backend/lowering/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Function.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <unistd.h>

#include "backend/lowering/half_floats.h"
#include "runtime/error.h"
#include "runtime/native/processor.h"

namespace systole {
namespace {

const llvm::Target& host_architecture() {
  static const llvm::Target* const architecture = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();  // For the runtime's `cpuid`.
    std::string problem;
    return llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), problem);
  }();
  ensure(architecture != nullptr, "LLVM generates code for the host");
  return *architecture;
}

std::unique_ptr<llvm::MCSubtargetInfo> model_of(const std::string& cpu, const std::string& feature_flags) {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      host_architecture().createMCSubtargetInfo(llvm::sys::getProcessTriple(), cpu, feature_flags));
}

Target describe(const std::string& cpu, const std::string& feature_flags) {
  Target target{.triple = llvm::sys::getProcessTriple(), .cpu = cpu, .feature_flags = feature_flags};
  for (const auto& feature : model_of(cpu, feature_flags)->getEnabledProcessorFeatures()) {
    target.features.insert(feature.Key);
  }
  target.has_lane_masks = target.has("avx512bw");
  target.has_fused_multiply_add = target.has("fma") || target.has("neon");
  target.has_separate_adders = cpu == "znver3" || cpu == "znver4" || cpu == "znver5";
  target.vector_bytes = target.has("avx512bw") ? 64 : target.has("avx") ? 32 : 16;
  target.vector_registers = target.has("avx512bw") || target.has("neon") ? 32 : 16;
  return target;
}

std::string host_feature_flags() {
  std::set<std::string> flags;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    flags.insert((feature.second ? "+" : "-") + feature.first().str());
  }
  return fmt::format("{}", fmt::join(flags, ","));
}

void read_cache_size(int name, int64_t& bytes) {
  if (const long reported = sysconf(name); reported > 0) bytes = reported;
}

}  // namespace

const Target& host_target() {
  static const Target host = [] {
    Target target = describe(llvm::sys::getHostCPUName().str(), host_feature_flags());
    read_cache_size(_SC_LEVEL1_DCACHE_SIZE, target.level1_bytes);
    read_cache_size(_SC_LEVEL2_CACHE_SIZE, target.level2_bytes);
    return target;
  }();
  return host;
}

Target target_named(const std::string& cpu) {
  if (cpu.empty() || cpu == "native") return host_target();
  const bool is_x86 = llvm::Triple(host_target().triple).isX86();
  if (!model_of("", "")->isCPUStringValid(cpu) || (is_x86 && !model_of(cpu, "")->checkFeatures("+64bit"))) {
    throw Error(fmt::format("'{}' is not a 64-bit processor of this machine's architecture", cpu))
        .help(fmt::format("use a name that clang's -march takes, such as {}native or {}",
                          is_x86 ? "x86-64, x86-64-v3, " : "", host_target().cpu));
  }
  return describe(cpu, "");
}

bool runs_on_host(const Target& target) {
  return native::processor_has(native::extensions_where([&](const char* name) { return target.has(name); }));
}

std::unique_ptr<llvm::TargetMachine> make_target_machine(const Target& target) {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  options.UseInitArray = true;
  return std::unique_ptr<llvm::TargetMachine>(host_architecture().createTargetMachine(
      target.triple, target.cpu, target.feature_flags, options, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

void set_target(llvm::Function& function, const Target& target) {
  const std::string vector_bits = std::to_string(8 * target.vector_bytes);
  function.addFnAttr("target-cpu", target.cpu);
  function.addFnAttr("target-features", target.feature_flags);
  function.addFnAttr("prefer-vector-width", vector_bits);
  function.addFnAttr("min-legal-vector-width", vector_bits);
  if (target.has("f16c") || target.has("neon")) function.addFnAttr(lowering::converts_halves);
}

}  // namespace systole
