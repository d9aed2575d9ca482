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
    "loop(loop-idiom,indvars,loop-unroll-full),early-cse<memssa>,loop-mssa(licm),loop-vectorize,loop-load-elim,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm)";

template <typename Manager>
Manager parse_passes(llvm::PassBuilder& builder, const char* pipeline) {
  Manager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) throw Bug(llvm::toString(std::move(error)));
  return passes;
}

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

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);

  parse_passes<llvm::ModulePassManager>(builder, module_passes).run(*module_, modules);
  auto vectorize = parse_passes<llvm::FunctionPassManager>(builder, vectorizing_passes);
  for (llvm::Function& function : *module_) {
    if (function.hasFnAttribute(vectorize_attribute)) vectorize.run(function, functions);
  }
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
