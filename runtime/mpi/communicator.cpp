#include "runtime/mpi/communicator.h"

#include <dlfcn.h>

#include <utility>

#include "runtime/error.h"

namespace systole {

std::unique_ptr<Communicator> join_ranks() {
  static bool joined = false;
  if (std::exchange(joined, true)) throw Error("a process can run distributed only once");
  // Open MPI's own plug-ins expect its symbols to be global.
  void* plugin = dlopen("libsystole_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  if (plugin == nullptr) {
    throw Error("this Systole has no MPI").note(dlerror()).help("install libopenmpi-dev, and build Systole again");
  }
  return std::unique_ptr<Communicator>(
      reinterpret_cast<decltype(&systole_join_ranks)>(dlsym(plugin, "systole_join_ranks"))());
}

}  // namespace systole
