#include "run/bag_import.hpp"

#include <array>
#include <cerrno>
#include <string>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Returns whether it succeeded. What it prints goes to stderr, since stdout is for results.
bool RunImporter(const fs::path& bag, const fs::path& drive) {
  std::array<std::string, 5> words{"frustum-bag", "import", "--out=" + drive.string(), "--",
                                   bag.string()};
  std::array<char*, words.size() + 1> arguments{};
  for (std::size_t k = 0; k < words.size(); ++k) arguments.at(k) = words.at(k).data();
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError(
        bag, fmt::format("is a ROS bag, which needs the program frustum-bag ({}). It comes with "
                         "the Python package: "
                         "run 'pip install .' in frustum's source folder, and see docs/bags.md",
                         error == ENOENT ? "it is not on the PATH"
                                         : std::generic_category().message(error)));
  }
  int status = -1;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

void ImportBag(const fs::path& bag, const fs::path& drive, const Ranks& ranks, Reporter& reporter) {
  if (ranks.IsFirst()) {
    reporter.Note(fmt::format("{} is a ROS bag, so frustum-bag imports it into {}", bag.string(),
                              drive.string()));
    if (!RunImporter(bag, drive)) {
      throw InputError(bag,
                       "frustum-bag could not import it. To give that program flags, run "
                       "frustum-bag import yourself, and then frustum infer on its drive");
    }
  }
  ranks.Wait();
}

}  // namespace frustum
