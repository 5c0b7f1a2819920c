#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/reporter.hpp"
#include "io/files.hpp"

// A ledger is a hidden file in a folder that frustum writes to. It has the checksum of every file
// that frustum wrote there, so that frustum can tell its own files from a person's work.

namespace frustum {

enum class FileState : std::uint8_t {
  kMissing,
  kAsWritten,
  /// It holds only zeros, or nothing, as a power cut leaves a file. An empty `.txt` file is not
  /// counted, since a person may have deleted its lines.
  kZeroed,
  kChanged,  ///< frustum wrote a file of this name, with another content.
  kUnknown,  ///< The ledger has no file of this name.
};

/// Whether replacing such a file could destroy a person's work.
inline bool MayHoldWork(FileState state) {
  return state == FileState::kChanged || state == FileState::kUnknown;
}

/// Takes paths that start with its folder. It reads the ledger once, when it is first used. Several
/// threads may use it at once, on different files.
class Ledger {
 public:
  /// Processes that write to one folder at the same time need different numbers as `writer`.
  explicit Ledger(std::filesystem::path folder, int writer = 0);

  /// Reads the whole file.
  FileState StateOf(const std::filesystem::path& file) const;
  /// The checksum that the file had when it was written.
  std::optional<std::uint32_t> Recorded(const std::filesystem::path& file) const;

  /// Returns false, and leaves the file as it is, if it may hold work and has another content.
  [[nodiscard]] bool Write(const std::filesystem::path& file, std::string_view bytes);
  /// The same for a file that is ready under its temporary name.
  [[nodiscard]] bool Commit(AtomicFile& file, Durability durability);
  /// Enters a file that is known, by other means, to be as frustum wrote it.
  void Adopt(const std::filesystem::path& file);
  /// Renames a file into the folder of another ledger, where it has the state that it had here.
  void Move(const std::filesystem::path& file, Ledger& other) const;

  /// Removes files. Those that may hold work are moved into `set-aside` in the folder `top`, with a
  /// note.
  void Discard(std::span<const std::filesystem::path> files, const std::filesystem::path& top,
               Reporter& reporter) const;
  /// Joins the writers' entries, and drops those of missing files. No other process may be writing.
  void Tidy();

 private:
  using Entries = std::map<std::string, std::uint32_t>;

  std::string NameOf(const std::filesystem::path& file) const;
  std::vector<std::filesystem::path> Parts() const;
  // The mutex must be held.
  Entries& Loaded() const;
  void Enter(const std::filesystem::path& file, std::uint32_t checksum);
  bool Replace(const std::filesystem::path& file, std::uint32_t checksum,
               const std::function<void()>& put);

  std::filesystem::path folder_;
  std::filesystem::path own_part_;
  mutable std::mutex mutex_;
  mutable std::optional<Entries> entries_;
};

/// The checksum of a file of any size.
std::uint32_t ChecksumOfFile(const std::filesystem::path& file);

}  // namespace frustum
