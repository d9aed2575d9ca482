// From LLVM IR to machine code: the optimiser, the code generator, and the loading of code into this process.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "backend/lowering/target.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace systole {

/// An LLVM module under construction, with its own context.
class CodeModule {
 public:
  CodeModule(const std::string& name, const Target& target);
  ~CodeModule();
  CodeModule(const CodeModule&) = delete;
  CodeModule& operator=(const CodeModule&) = delete;

  llvm::Module& module() { return *module_; }
  llvm::LLVMContext& context() { return *context_; }

  /// Verifies the module, throwing a Bug if it is malformed, and runs a short pipeline of passes: allocas become
  /// registers, `alwaysinline` functions are inlined, and common, dead and loop-invariant code is removed. Loops are
  /// left as they were written, except in functions given to vectorize_loops_of.
  void optimize();

  /// In a build under a sanitizer, has it watch this module's loads and stores too.
  void sanitize();

  /// The module as text, or compiled. Compiling changes the module, so it is the last thing done with it.
  std::string llvm_text() const;
  std::string assembly();
  std::string object_code();

 private:
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

/// Asks for LLVM's loop vectoriser on a function of scalar loops. It never reorders float operations.
void vectorize_loops_of(llvm::Function& function);

/// Machine code in this process's memory, which is freed with this object.
class LoadedCode {
 public:
  /// Functions of the host that the code calls, by name. Those of the C and maths libraries are found unasked.
  using HostFunctions = std::map<std::string, void*>;

  /// Compiles and loads an optimised module whose target runs on the host.
  explicit LoadedCode(CodeModule& module, const HostFunctions& host_functions = {});
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  /// A function of the module that has external linkage: `code.function<void(float*)>("step")`.
  template <typename Signature>
  Signature* function(const std::string& name) const {
    return reinterpret_cast<Signature*>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace systole
