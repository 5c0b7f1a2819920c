#include "run/bag_import.hpp"

#include <string>
#include <system_error>

#include <fmt/format.h>

#include "core/environment.hpp"
#include "frustum/error.hpp"
#include "io/relay.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The package's command names its own Python, whose scripts need not be on the PATH. No module in
// the working folder may stand in for an installed one.
std::vector<std::string> BagProgram() {
  const std::string python = Environment("FRUSTUM_PYTHON");
  if (python.empty()) return {"frustum-bag"};
  return {python, "-c",
          "import sys; sys.path[:] = filter(None, sys.path); import frustum.bags.__main__"};
}

// Returns its error, less the bag's name.
std::optional<std::string> RunBagProgram(const fs::path& bag, std::span<const std::string> words,
                                         Reporter& reporter) {
  std::vector<std::string> command = BagProgram();
  command.insert(command.end(), words.begin(), words.end());
  try {
    std::optional<std::string> error = RunRelayed(command, reporter);
    const std::string place = bag.string() + ": ";
    if (error && error->starts_with(place)) error->erase(0, place.size());
    return error;
  } catch (const std::system_error& error) {
    throw InputError(
        bag,
        fmt::format("is a ROS bag, which needs the program frustum-bag ({}). It comes with "
                    "the Python package: "
                    "run 'pip install .' in frustum's source folder, and see docs/bags.md",
                    error.code() == std::errc::no_such_file_or_directory ? "it is not on the PATH"
                                                                         : error.code().message()));
  }
}

}  // namespace

void ImportBag(std::span<const fs::path> parts, const fs::path& drive, const Ranks& ranks,
               Reporter& reporter) {
  if (ranks.IsFirst()) {
    reporter.Note(fmt::format("{} is a ROS bag, so frustum-bag imports it into {}",
                              parts[0].string(), drive.string()));
    std::vector<std::string> words{"import", "--out=" + drive.string(), "--"};
    words.insert(words.end(), parts.begin(), parts.end());
    if (const std::optional<std::string> error = RunBagProgram(parts[0], words, reporter)) {
      throw InputError(parts[0], fmt::format("frustum-bag could not import it: {}\nTo give that "
                                             "program flags, run frustum-bag import yourself, and "
                                             "then frustum infer on its drive",
                                             *error));
    }
  }
  ranks.Wait();
}

std::vector<std::vector<fs::path>> GroupBagFiles(const fs::path& folder) {
  // Each line of the list has a recording's files, with a slash between their names.
  struct Listener : Reporter {
    void Note(std::string_view line) override {
      const fs::path names(line);
      lines.emplace_back(names.begin(), names.end());
    }
    std::vector<std::vector<fs::path>> lines;
  } listener;
  const std::vector<std::string> words{"list", "--", folder.string()};
  if (const std::optional<std::string> error = RunBagProgram(folder, words, listener))
    throw InputError(folder, "frustum-bag could not list its bags: " + *error);
  std::vector<std::vector<fs::path>> recordings;
  for (std::vector<fs::path>& files : listener.lines) {
    for (fs::path& file : files) file = folder / file;
    // Python may also have printed a warning of its own.
    if (std::error_code ignored; !files.empty() && exists(fs::symlink_status(files[0], ignored)))
      recordings.push_back(std::move(files));
  }
  return recordings;
}

}  // namespace frustum
