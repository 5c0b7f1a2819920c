#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "core/reporter.hpp"
#include "io/folder_lock.hpp"

namespace frustum {

/// A folder of files for another tool, in which a person may go on working. It notes the checksum
/// of every file that it writes, and replaces no file that has another.
class ExportFolder {
 public:
  /// Locks the folder. `reporter` hears of each file that is left as it is.
  ExportFolder(const std::filesystem::path& root, Reporter& reporter);

  /// `name` is a path within the folder.
  void Write(const std::filesystem::path& name, std::string_view bytes);
  /// The same for a file that `make` writes, to the path that it is given.
  void Write(const std::filesystem::path& name,
             const std::function<void(const std::filesystem::path&)>& make);

  const std::filesystem::path& Root() const { return root_; }
  /// How many files were left as they are, because they were edited or are not of an export.
  std::size_t Spared() const { return spared_; }

 private:
  // Whether the file is to be written. If so, it is noted first.
  bool Claim(const std::filesystem::path& name, std::uint32_t checksum);

  std::filesystem::path root_;
  Reporter& reporter_;
  FolderLock lock_;
  std::set<std::string> written_;  // The lines of the record.
  std::set<std::filesystem::path> cleaned_;
  std::size_t spared_ = 0;
};

}  // namespace frustum
