#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "io/files.hpp"

namespace frustum::viewer {

/// A pipe that leads to a file or to the standard output. Rerun's SDK waits for ever once a write
/// has failed, as on a full disk, so it gets this pipe, which never fails, and the error is kept.
class Relay {
 public:
  /// An empty `destination` stands for the standard output, as it is now.
  explicit Relay(const std::filesystem::path& destination);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  /// This and Commit() wait until all who opened Entrance() have closed it.
  ~Relay();

  std::string Entrance() const;
  /// Throws if something could not be written.
  void Check() const;
  /// Gives the file its name.
  void Commit();

 private:
  void Pump();
  void Close();

  std::string name_;
  std::optional<AtomicFile> file_;
  int entrance_ = -1;
  int exit_ = -1;
  int destination_ = -1;
  std::atomic<int> error_ = 0;
  std::thread pump_;
};

}  // namespace frustum::viewer
