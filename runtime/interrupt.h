// Stopping a long job on Ctrl-C.
#pragma once

#include <atomic>
#include <exception>

namespace systole {

/// Set by the signal handler. Generated code may poll it as one byte.
inline std::atomic<bool> interrupt_requested = false;

class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// Throws Interrupted if the user asked to stop. A long job calls this many times a second.
inline void check_interrupt() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace systole
