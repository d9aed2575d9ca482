#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include "backend/jit/jit.h"
#include "runtime/error.h"

namespace systole {
namespace {

void check(llvm::Error error) {
  if (error) throw Bug("loading machine code: " + llvm::toString(std::move(error)));
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

}  // namespace

struct LoadedCode::Session {
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

LoadedCode::LoadedCode(CodeModule& module, const HostFunctions& host_functions)
    : session_(std::make_unique<Session>()) {
  // The code needs no constructors run, so the JIT is spared compiling its support for them.
  session_->jit = checked(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
  llvm::orc::LLJIT& jit = *session_->jit;

  llvm::orc::SymbolMap symbols;
  for (const auto& [name, address] : host_functions) {
    symbols[jit.mangleAndIntern(name)] = {llvm::orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
  }
  if (!symbols.empty()) check(jit.getMainJITDylib().define(llvm::orc::absoluteSymbols(std::move(symbols))));
  module.sanitize();
  check(jit.addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(module.object_code())));
}

LoadedCode::~LoadedCode() = default;

void* LoadedCode::address_of(const std::string& name) const {
  return checked(session_->jit->lookup(name)).toPtr<void*>();
}

}  // namespace systole
