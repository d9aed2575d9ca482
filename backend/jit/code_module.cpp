#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "backend/jit/jit.h"
#include "runtime/error.h"

namespace systole {
namespace {

constexpr const char* vectorize_attribute = "systole-vectorize";

// LLVM's -O2 takes several times as long, and has nothing to add to code whose loops and vectors are already decided.
constexpr const char* module_passes =
    "always-inline,globaldce,"
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),simplifycfg)";
constexpr const char* vectorizing_passes =
    "loop-mssa(licm,simple-loop-unswitch<nontrivial>),gvn,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop(loop-idiom,indvars,loop-unroll-full),early-cse<memssa>,reassociate,loop-mssa(licm),loop-vectorize,loop-load-"
    "elim,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)";

class PassRunner {
 public:
  explicit PassRunner(llvm::TargetMachine& machine) : builder_(&machine) {
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(calls_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, calls_, modules_);
  }

  void run(const char* pipeline, llvm::Module& module) {
    parse<llvm::ModulePassManager>(pipeline).run(module, modules_);
  }
  void run(const char* pipeline, llvm::Function& function) {
    parse<llvm::FunctionPassManager>(pipeline).run(function, functions_);
  }

 private:
  template <typename Manager>
  Manager parse(const char* pipeline) {
    Manager passes;
    if (llvm::Error error = builder_.parsePassPipeline(passes, pipeline)) throw Bug(llvm::toString(std::move(error)));
    return passes;
  }

  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager calls_;
  llvm::ModuleAnalysisManager modules_;
};

std::string generate_code(llvm::TargetMachine& machine, llvm::Module& module, llvm::CodeGenFileType kind) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  ensure(!machine.addPassesToEmitFile(passes, stream, nullptr, kind), "the target can generate code");
  passes.run(module);
  return std::string(code);
}

}  // namespace

CodeModule::CodeModule(const std::string& name, const Target& target)
    : context_(std::make_unique<llvm::LLVMContext>()),
      module_(std::make_unique<llvm::Module>(name, *context_)),
      machine_(make_target_machine(target)) {
  module_->setTargetTriple(target.triple);
  module_->setDataLayout(machine_->createDataLayout());
}

CodeModule::~CodeModule() = default;

void CodeModule::optimize() {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module_, &stream)) throw Bug("malformed LLVM IR: " + faults);

  PassRunner passes(*machine_);
  passes.run(module_passes, *module_);
  for (llvm::Function& function : *module_) {
    if (function.hasFnAttribute(vectorize_attribute)) passes.run(vectorizing_passes, function);
  }
}

void CodeModule::sanitize() {
  const std::string_view sanitizer = SYSTOLE_SANITIZE;
  if (sanitizer.empty()) return;
  const bool threads = sanitizer == "thread";
  for (llvm::Function& function : *module_)
    function.addFnAttr(threads ? llvm::Attribute::SanitizeThread : llvm::Attribute::SanitizeAddress);
  PassRunner(*machine_).run(threads ? "function(tsan)" : "asan", *module_);
}

std::string CodeModule::llvm_text() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module_->print(stream, nullptr);
  return text;
}

std::string CodeModule::assembly() { return generate_code(*machine_, *module_, llvm::CodeGenFileType::AssemblyFile); }

std::string CodeModule::object_code() { return generate_code(*machine_, *module_, llvm::CodeGenFileType::ObjectFile); }

void vectorize_loops_of(llvm::Function& function) { function.addFnAttr(vectorize_attribute); }

}  // namespace systole
