#include "runtime/data/output_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <list>
#include <random>

#include "runtime/data/file.h"
#include "runtime/data/temporary_path.h"
#include "runtime/interrupt.h"

namespace systole {
namespace {

namespace fs = std::filesystem;
using data::file_error;
using data::TemporaryPath;

void require_named(const fs::path& path) {
  if (path.empty()) throw Error("the path of an output is empty");
}

Error write_error(const fs::path& path, int code) {
  errno = code;
  return file_error("write", path);
}

/// Throws at the write that fails, while `errno` still says why.
class CheckedBuffer : public std::filebuf {
 public:
  explicit CheckedBuffer(fs::path name) : name_(std::move(name)) {}

 protected:
  int_type overflow(int_type c) override {
    const int_type result = std::filebuf::overflow(c);
    if (result == traits_type::eof()) throw file_error("write", name_);
    return result;
  }

  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    check_interrupt();
    if (std::filebuf::xsputn(bytes, count) != count) throw file_error("write", name_);
    return count;
  }

 private:
  fs::path name_;
};

fs::path hidden_name_in(const fs::path& folder) {
  std::random_device random;
  return folder / fmt::format(".systole-{:08x}{:08x}", random(), random());
}

/// The file at the end of any symbolic links, which need not exist yet.
fs::path destination_of(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  while (fs::is_symlink(target, error)) target = target.parent_path() / fs::read_symlink(target, error);
  const fs::path folder = fs::canonical(target.parent_path(), error);
  if (error) throw write_error(path, error.value());
  return folder / target.filename();
}

/// Standard output or error, if the file is open as one of them: `/dev/stdout` may lead to a file being appended to.
std::optional<int> descriptor_of(const struct stat& file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (::fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

/// One output, from its staging to its delivery.
class Output {
 public:
  explicit Output(const fs::path& path) : name_(path == "-" ? "standard output" : path), buffer_(name_) {
    if (path == "-")
      descriptor_ = STDOUT_FILENO;
    else
      examine(path);
    std::error_code error;
    const fs::path folder = is_stream() ? fs::temp_directory_path(error) : destination_.parent_path();
    staged_.emplace(hidden_name_in(folder));
    const int created =
        ::open(staged().c_str(), O_WRONLY | O_CREAT | O_EXCL, is_stream() ? 0600 : mode_.value_or(0666));
    if (created < 0) throw file_error("write", is_stream() ? staged() : name_);
    ::close(created);
  }

  const fs::path& staged() const { return staged_->path(); }
  const fs::path& destination() const { return destination_; }
  bool is_stream() const { return destination_.empty(); }

  std::ostream& open() {
    // Appending spares the truncation that makes ext4 write the file out when it is closed.
    if (!buffer_.open(staged(), std::ios::app | std::ios::binary)) throw file_error("write", name_);
    stream_.exceptions(std::ios::badbit);
    return stream_;
  }

  void close() {
    if (buffer_.is_open() && !buffer_.close()) throw file_error("write", name_);
    if (stream_.bad()) throw write_error(name_, EIO);
    if (mode_) ::chmod(staged().c_str(), *mode_);
  }

  /// Otherwise a crash soon after the rename could leave neither the older file nor the new one.
  void sync() const { data::File(data::File(staged(), O_WRONLY).descriptor(), name_).sync(); }

  /// Makes the rename last. If that fails, the file is still whole under one name or the other.
  void sync_folder() const {
    const int folder = ::open(destination_.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    ::fsync(folder);
    ::close(folder);
  }

  void copy_to_stream() const {
    std::cout.flush();
    std::fflush(stdout);
    data::File target = descriptor_ ? data::File(*descriptor_, name_) : data::File(name_, O_WRONLY);
    std::ifstream source(staged(), std::ios::binary);
    if (!source) throw file_error("read", staged());
    std::string chunk(1 << 16, '\0');
    while (const std::streamsize count = source.rdbuf()->sgetn(chunk.data(), std::ssize(chunk)))
      target.write(std::string_view(chunk).substr(0, count));
  }

  /// Puts the file in place. The older one lives on under another name, where the file system has hard links.
  void replace() {
    older_.emplace(hidden_name_in(destination_.parent_path()));
    is_new_ = ::link(destination_.c_str(), older_->path().c_str()) != 0 && errno == ENOENT;
    if (std::rename(staged().c_str(), destination_.c_str()) != 0) throw file_error("write", name_);
  }

  void restore() const {
    if (is_new_)
      std::remove(destination_.c_str());
    else
      std::rename(older_->path().c_str(), destination_.c_str());
  }

 private:
  void examine(const fs::path& path) {
    require_named(path);
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno != ENOENT) throw file_error("write", path);
      destination_ = destination_of(path);
      return;
    }
    if (S_ISDIR(status.st_mode)) throw write_error(path, EISDIR);
    descriptor_ = descriptor_of(status);
    if (descriptor_) return;
    if (::access(path.c_str(), W_OK) != 0) throw file_error("write", path);
    if (!S_ISREG(status.st_mode)) return;
    destination_ = destination_of(path);
    mode_ = status.st_mode & 0777;
  }

  fs::path name_;
  fs::path destination_;           ///< Empty for what can't be replaced.
  std::optional<int> descriptor_;  ///< Of a stream that is open already.
  std::optional<mode_t> mode_;     ///< Of the file that is replaced.
  bool is_new_ = false;
  std::optional<TemporaryPath> staged_;
  std::optional<TemporaryPath> older_;
  CheckedBuffer buffer_;
  std::ostream stream_{&buffer_};
};

void replace_all(std::list<Output>& outputs) {
  std::vector<const Output*> replaced;
  try {
    for (Output& output : outputs) {
      if (output.is_stream()) continue;
      output.replace();
      replaced.push_back(&output);
    }
  } catch (const Error&) {
    for (const Output* output : replaced) output->restore();
    throw;
  }
  for (const Output* output : replaced) output->sync_folder();
}

}  // namespace

struct OutputFiles::State {
  std::list<TemporaryPath> folders;  ///< Those that were made, innermost first.
  std::list<Output> outputs;

  ~State() {
    outputs.clear();
    while (!folders.empty()) folders.pop_front();
  }

  Output& add(const fs::path& path) {
    Output& added = outputs.emplace_back(path);
    for (const Output& other : outputs) {
      if (&other == &added || added.is_stream() || other.destination() != added.destination()) continue;
      outputs.pop_back();
      throw Error(fmt::format("two outputs would be written to {}", path.string())).help("give each a file of its own");
    }
    return added;
  }
};

OutputFiles::OutputFiles() : state_(std::make_unique<State>()) {}
OutputFiles::~OutputFiles() = default;

void OutputFiles::write(const fs::path& path, std::string_view content) {
  Output& output = state_->add(path);
  output.open() << content;
  output.close();
}

std::ostream& OutputFiles::open(const fs::path& path) { return state_->add(path).open(); }

fs::path OutputFiles::stage(const fs::path& path) { return state_->add(path).staged(); }

void OutputFiles::make_folder(const fs::path& path) {
  require_named(path);
  fs::path folder;
  for (const fs::path& part : path) {
    folder /= part;
    if (std::error_code error; fs::is_directory(folder, error)) continue;
    if (::mkdir(folder.c_str(), 0777) != 0) throw file_error("make the folder", folder);
    state_->folders.emplace_front(folder);
  }
}

void OutputFiles::commit() {
  for (Output& output : state_->outputs) output.close();
  for (const Output& output : state_->outputs)
    if (!output.is_stream()) output.sync();
  check_interrupt();
  // Streams go first: they are the likeliest to fail, and can't be taken back.
  for (const Output& output : state_->outputs)
    if (output.is_stream()) output.copy_to_stream();

  const data::Uninterrupted hold;
  replace_all(state_->outputs);
  for (TemporaryPath& folder : state_->folders) folder.keep();
  state_ = std::make_unique<State>();
}

}  // namespace systole
