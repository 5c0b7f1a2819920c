#include "viewer/relay.hpp"

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "frustum/error.hpp"

namespace frustum::viewer {
namespace {

// Returns the error's number, or 0.
int WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(written);
  }
  return 0;
}

}  // namespace

Relay::Relay(const std::filesystem::path& destination)
    : name_(destination.empty() ? "the standard output" : destination.string()) {
  destination_ = destination.empty() ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                     : ::open(file_.emplace(destination).TemporaryPath().c_str(),
                                              O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  std::array<int, 2> ends{};
  if (destination_ < 0 || ::pipe2(ends.data(), O_CLOEXEC) != 0) {
    error_ = errno;
    Close();
    Check();
  }
  exit_ = ends[0];
  entrance_ = ends[1];
  pump_ = std::thread(&Relay::Pump, this);
}

Relay::~Relay() { Close(); }

std::string Relay::Entrance() const { return fmt::format("/proc/self/fd/{}", entrance_); }

void Relay::Check() const {
  if (error_ == 0) return;
  throw Error(
      fmt::format("cannot write to {}: {}", name_, std::generic_category().message(error_)));
}

void Relay::Commit() {
  Close();
  Check();
  if (file_) file_->Commit(Durability::kSynced);
}

void Relay::Pump() {
  std::string buffer(std::size_t{1} << 16, '\0');
  while (const ssize_t count = ::read(exit_, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      error_ = errno;
      return;
    }
    if (error_ == 0) error_ = WriteAll(destination_, std::string_view(buffer).substr(0, count));
  }
}

void Relay::Close() {
  if (entrance_ >= 0) ::close(std::exchange(entrance_, -1));
  if (pump_.joinable()) pump_.join();
  if (exit_ >= 0) ::close(std::exchange(exit_, -1));
  if (destination_ >= 0 && ::close(std::exchange(destination_, -1)) != 0) error_ = errno;
}

}  // namespace frustum::viewer
