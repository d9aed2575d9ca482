// Files and folders that don't outlive the process unless they are kept.
#pragma once

#include <filesystem>

namespace systole::data {

/// Removes a file or an empty folder when it is destroyed, or when a signal such as Ctrl-C's ends the process. Signals
/// that the process handles or ignores are left alone. For one thread at a time.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::filesystem::path path);
  ~TemporaryPath();
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

/// While one exists, a signal that would remove the temporary paths waits.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
};

}  // namespace systole::data
