#include "io/folder_lock.hpp"

#include <cerrno>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {

FolderLock::FolderLock(const std::filesystem::path& folder) {
  // A process that was just killed takes a while to let go.
  constexpr double kPatienceSeconds = 2;
  CreateFolder(folder);
  descriptor_ = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  const Stopwatch watch;
  while (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (watch.Seconds() > kPatienceSeconds) {
      ::close(descriptor_);
      throw Error(folder.string() + " is in use by another run: choose another --out");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

FolderLock::~FolderLock() { ::close(descriptor_); }

}  // namespace frustum
