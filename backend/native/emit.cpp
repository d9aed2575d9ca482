// A system as one exported C function, with the runtime linked in.
#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <fstream>

#include "backend/native/c_header.h"
#include "backend/native/emitter.h"
#include "backend/native/generate.h"
#include "runtime/native/job.h"
#include "runtime_bitcode.h"

namespace systole {
namespace native {
namespace {

class Arguments final : public lowering::Coordinates {
 public:
  explicit Arguments(llvm::Function& function) : function_(function) {}
  Value* param(ParamId id) override { return function_.getArg(id); }
  Value* index(IndexId) override { throw Bug("the allowed sizes use no index"); }

 private:
  llvm::Function& function_;
};

/// int name(params..., inputs..., outputs...)
void write_c_function(llvm::Module& module, const System& system, const Target& target, const std::string& name) {
  llvm::IRBuilder<> builder(module.getContext());
  const size_t params = system.params.size();
  std::vector<llvm::Type*> types(params, builder.getInt64Ty());
  types.resize(params + arrays_of(system).size(), builder.getPtrTy());
  llvm::Function* function = start_function({builder, target}, module, name, builder.getInt32Ty(), types);
  function->setLinkage(llvm::Function::ExternalLinkage);

  // The arguments are words, so one array holds the sizes and then the addresses.
  Value* words = builder.CreateAlloca(builder.getInt64Ty(), builder.getInt64(types.size()));
  const auto word = [&](size_t position) { return builder.CreateConstGEP1_64(builder.getInt64Ty(), words, position); };
  Arguments arguments(*function);
  Value* allowed = lowering::lower(builder, system.allowed, arguments);
  for (llvm::Argument& argument : function->args()) {
    builder.CreateStore(&argument, word(argument.getArgNo()));
    if (argument.getArgNo() >= params) continue;
    allowed = builder.CreateLogicalAnd(builder.CreateICmpULE(&argument, builder.getInt64(limits::size)), allowed);
  }

  llvm::BasicBlock* run = llvm::BasicBlock::Create(module.getContext(), "run", function);
  llvm::BasicBlock* refuse = llvm::BasicBlock::Create(module.getContext(), "refuse", function);
  builder.CreateCondBr(allowed, run, refuse);
  builder.SetInsertPoint(refuse);
  builder.CreateRet(builder.getInt32(static_cast<uint32_t>(JobStatus::BadSizes)));
  builder.SetInsertPoint(run);
  llvm::Type* pointer = builder.getPtrTy();
  const llvm::FunctionCallee call =
      module.getOrInsertFunction("systole_call", builder.getInt32Ty(), pointer, pointer, pointer, pointer);
  builder.CreateRet(builder.CreateCall(
      call, {module.getFunction(workspace_name), module.getFunction(compute_name), words, word(params)}));
}

/// Adds what the module calls of the runtime, and hides everything but the C function.
void link_runtime(llvm::Module& module, const std::string& exported) {
  const llvm::StringRef bitcode(runtime_bitcode, sizeof runtime_bitcode - 1);
  std::unique_ptr<llvm::Module> runtime =
      llvm::cantFail(llvm::parseBitcodeFile({bitcode, "runtime"}, module.getContext()));
  runtime->setTargetTriple(module.getTargetTriple());
  ensure(!llvm::Linker::linkModules(module, std::move(runtime), llvm::Linker::LinkOnlyNeeded), "the runtime links");
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() || object.getName() == exported) continue;
    object.setComdat(nullptr);
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

std::string find_linker() {
  for (const char* name : {"cc", "clang-19"}) {
    if (const auto path = llvm::sys::findProgramByName(name)) return *path;
  }
  throw Error("linking a shared library needs a C compiler, and there is no 'cc' on the PATH")
      .help("install one, or use '--emit obj' and link elsewhere");
}

/// An empty file that is removed with this object.
class TemporaryFile {
 public:
  explicit TemporaryFile(const char* ending) {
    check(llvm::sys::fs::createTemporaryFile("systole", ending, path_));
    remover_.setFile(path_);
  }

  llvm::StringRef path() const { return path_; }

  void write(std::string_view bytes) const {
    std::ofstream file(path().str(), std::ios::binary);
    if (!(file << bytes).flush()) check({errno, std::generic_category()});
  }

  std::string read() const {
    const auto buffer = llvm::MemoryBuffer::getFile(path_);
    check(buffer.getError());
    return (*buffer)->getBuffer().str();
  }

 private:
  static void check(std::error_code error) {
    if (error) throw Error("can't use a temporary file for the linker: " + error.message());
  }

  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

std::string link_shared(const std::string& code) {
  const std::string linker = find_linker();
  const TemporaryFile object("o");
  const TemporaryFile library("so");
  object.write(code);
  // The library is never unloaded, because its threads stay.
  if (llvm::sys::ExecuteAndWait(linker, {linker, "-shared", "-Wl,-z,nodelete", "-o", library.path(), object.path(),
                                         "-pthread", "-lm"}) != 0) {
    throw Error(fmt::format("'{}' couldn't link the shared library", linker));
  }
  return library.read();
}

}  // namespace
}  // namespace native

EmittedCode emit_native(const System& system, const NativeOptions& options, NativeFormat format) {
  using namespace native;
  const Target target = target_named(options.cpu);
  CodeModule code(options.name, target);
  const Explanation explanation =
      generate(code, system, target, options.strict_fp, options.check_overflow ? Checking::Overflow : Checking::None);
  if (format == NativeFormat::Header) return {c_header(system, options.name), explanation};
  write_c_function(code.module(), system, target, options.name);
  code.optimize();
  link_runtime(code.module(), options.name);
  if (format == NativeFormat::Llvm) return {code.llvm_text(), explanation};
  if (format == NativeFormat::Assembly) return {code.assembly(), explanation};
  return {format == NativeFormat::Shared ? link_shared(code.object_code()) : code.object_code(), explanation};
}

}  // namespace systole
