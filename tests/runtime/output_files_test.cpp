#include "runtime/data/output_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/data/file.h"
#include "tests/runtime/data_fixture.h"

namespace systole {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

class Outputs : public DataFixture {
 protected:
  Outputs() { save("old", "older"); }

  /// Replaces one file and makes another in a new folder.
  void begin(OutputFiles& files) const {
    files.write(folder / "old", "newer");
    files.make_folder(folder / "a/b/");
    files.open(folder / "a/b/new") << 42;
  }

  void expect_untouched() const {
    EXPECT_EQ(listing(), Names{"old"});
    EXPECT_EQ(content_of("old"), "older");
  }
};

TEST_F(Outputs, AppearTogether) {
  OutputFiles files;
  begin(files);
  std::ofstream(files.stage(folder / "linked")) << "code";
  EXPECT_EQ(content_of("old"), "older");
  files.commit();
  EXPECT_EQ(listing(), (Names{"a", "a/b", "a/b/new", "linked", "old"}));
  EXPECT_EQ(content_of("old") + content_of("a/b/new") + content_of("linked"), "newer42code");
}

TEST_F(Outputs, LeaveNothingAfterAMistake) {
  for (const auto& mistake : std::map<fs::path, std::string>{
           {folder / "a/../old", "two outputs"}, {folder / "a", "is a directory"}, {"/dev/full", "no space left"}}) {
    EXPECT_TRUE(fails_with(mistake.second, [&] {
      OutputFiles files;
      begin(files);
      files.write(mistake.first, "text");
      files.commit();
    }));
    expect_untouched();
  }
}

TEST_F(Outputs, AreTakenBackIfALaterOneCannotBePlaced) {
  EXPECT_TRUE(fails_with("late", [&] {
    OutputFiles files;
    begin(files);
    files.write(folder / "late", "text");
    fs::create_directory(folder / "late");
    files.commit();
  }));
  fs::remove(folder / "late");
  expect_untouched();
}

TEST_F(Outputs, LeaveNothingWhenAWriteFails) {
  const auto overfill = [&](size_t piece) {
    const rlimit limit{.rlim_cur = 100, .rlim_max = 100};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
    std::_Exit(!fails_with("big: file too large", [&] {
      OutputFiles files;
      begin(files);
      files.open(folder / "big") << std::string(piece, 'x');
      files.commit();
    }));
  };
  for (const size_t piece : {200, 100'000}) {
    EXPECT_EXIT(overfill(piece), testing::ExitedWithCode(0), "");
    expect_untouched();
  }
}

TEST_F(Outputs, LeaveNothingWhenASignalEndsTheProcess) {
  const auto interrupt = [&] {
    OutputFiles files;
    begin(files);
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(interrupt(), testing::KilledBySignal(SIGTERM), "");
  expect_untouched();
}

TEST_F(Outputs, FollowLinksAndKeepPermissions) {
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(folder / "old", mode);
  fs::create_symlink("old", folder / "link");
  fs::create_symlink("absent", folder / "dangling");
  OutputFiles files;
  files.write(folder / "link", "one");
  files.write(folder / "dangling", "two");
  files.commit();
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(content_of("old") + content_of("absent"), "onetwo");
  EXPECT_EQ(fs::status(folder / "old").permissions(), mode);
}

TEST_F(Outputs, EndQuietlyAtAClosedPipe) {
  const auto print = [&] {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) == 0) ::dup2(ends[1], STDOUT_FILENO);
    ::close(ends[0]);
    std::signal(SIGPIPE, SIG_IGN);
    try {
      OutputFiles files;
      begin(files);
      files.write("-", "text");
      files.commit();
    } catch (const data::ClosedPipe&) {
      std::_Exit(0);
    }
  };
  EXPECT_EXIT(print(), testing::ExitedWithCode(0), "");
  expect_untouched();
}

TEST_F(Outputs, AppendToTheFileBehindStandardOutput) {
  const auto print = [&] {
    ::dup2(::open((folder / "old").c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
    OutputFiles files;
    files.write("/dev/stdout", " one");
    files.write("-", " two");
    files.commit();
    std::_Exit(0);
  };
  EXPECT_EXIT(print(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(content_of("old"), "older one two");
}

}  // namespace
}  // namespace systole
