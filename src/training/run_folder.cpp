#include "training/run_folder.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"

namespace frustum {

RunFolder::RunFolder(std::filesystem::path root) : root_(std::move(root)) {
  if (std::filesystem::exists(BestModelPath()) || std::filesystem::exists(LastModelPath())) {
    throw Error(root_.string() + " already holds a model: choose another --out, or remove it");
  }
  CreateFolder(root_);
  // The lock ends with the process. On a file system that has no locks, go on without.
  lock_ = ::open(root_.c_str(), O_RDONLY | O_CLOEXEC);
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(lock_);
    throw Error(root_.string() + " is in use by another run: choose another --out");
  }
}

RunFolder::~RunFolder() { ::close(lock_); }

bool RunFolder::Log(int step, const Metrics& metrics) {
  if (!metrics_.is_open()) metrics_.open(MetricsPath());
  OrderedJson line{{"step", step}};
  for (const auto& [name, value] : metrics) line[name] = value;
  metrics_.clear();
  return (metrics_ << FormatJson(line) << '\n' << std::flush).good();
}

}  // namespace frustum
