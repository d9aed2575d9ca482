// The vector code of the wavefront shape: the steps of the linear array.
#pragma once

#include "backend/native/wavefront/linear_array.h"

namespace systole::native::wavefront {

/// The array's registers during one strip. Between runs of steps they rest on the stack.
class Registers {
 public:
  /// Starts the strip.
  explicit Registers(const Strip& strip);

  /// Runs the steps [begin, end), all of one chunk, in a function of their own.
  void run(const Phase& phase, Value* begin, Value* end);
  /// The reduction of the strip's terms so far, for a signal that is a total.
  Value* total(size_t signal);

 private:
  class Step;

  /// A signal's value in a register, `age` steps ago; or at age 0, that register's lanes of its total.
  struct Slot {
    size_t signal;
    int in_register;
    int age;

    auto operator<=>(const Slot&) const = default;
  };

  const Strip& strip_;
  std::map<Slot, size_t> positions_;
  std::vector<llvm::AllocaInst*> stack_;  ///< By position.
};

}  // namespace systole::native::wavefront
