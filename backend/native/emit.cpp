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

#include "backend/native/c_function.h"
#include "backend/native/c_header.h"
#include "backend/native/generate.h"
#include "ir/transform/unrolling.h"
#include "runtime_bitcode.h"

namespace systole {
namespace native {
namespace {

/// Adds what the module calls of the runtime, and hides everything but the C function.
void link_runtime(llvm::Module& module, const std::string& exported) {
  const llvm::StringRef bitcode(runtime_bitcode, sizeof runtime_bitcode - 1);
  std::unique_ptr<llvm::Module> runtime =
      llvm::cantFail(llvm::parseBitcodeFile({bitcode, "runtime"}, module.getContext()));
  runtime->setTargetTriple(module.getTargetTriple());
  ensure(!llvm::Linker::linkModules(module, std::move(runtime), llvm::Linker::LinkOnlyNeeded), "the runtime links");
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() || object.hasAppendingLinkage() || object.getName() == exported) continue;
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
  if (llvm::sys::ExecuteAndWait(linker, {linker, "-shared", "-o", library.path(), object.path(), "-pthread", "-lm"}) !=
      0) {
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
  const std::vector<IntegerTier> tiers = integer_tiers(unrolled_for_native_code(system));
  CodeOptions code_options{target, options.strict_fp};
  for (const VariableId input : system.inputs()) code_options.unchecked_inputs.push_back(system.variables[input].type);
  Explanation explanation = generate(code, tiers.front(), 0, code_options);
  explanation.integers = describe_tiers(tiers);
  if (format == NativeFormat::Header) return {c_header(system, options.name), explanation};
  for (size_t tier = 1; tier < tiers.size(); ++tier) generate(code, tiers[tier], tier, code_options);
  write_c_function(code.module(), system, target, options.name);
  code.optimize();
  link_runtime(code.module(), options.name);
  if (format == NativeFormat::Llvm) return {code.llvm_text(), explanation};
  if (format == NativeFormat::Assembly) return {code.assembly(), explanation};
  return {format == NativeFormat::Shared ? link_shared(code.object_code()) : code.object_code(), explanation};
}

}  // namespace systole
