#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "io/folder_lock.hpp"
#include "io/ledger.hpp"
#include "sources/exported_scans.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// A folder of files for another tool, in which a person may go on working. It replaces no file
/// that a person has edited. Names are paths within the folder.
class ExportFolder {
 public:
  using Maker = std::function<void(const std::filesystem::path&)>;

  /// Locks the folder. `reporter` hears of each file that is left as it is.
  ExportFolder(const std::filesystem::path& root, Reporter& reporter);

  /// Takes the folder for one tool, and for these scans of `source`. Throws if it holds another
  /// recording, or another tool's labels, which would be taken for this one's corrections.
  void Claim(std::string_view tool, const FrameSource& source, ExportedScans scans);
  /// Comes after the last file of a claimed folder.
  void Finish();

  void Write(const std::filesystem::path& name, std::string_view bytes);
  /// The same for a file that `make` writes, to the path that it is given.
  void Write(const std::filesystem::path& name, const Maker& make);
  /// The same two for a file that holds scans. It must come before the files with their boxes.
  void WriteScans(const std::filesystem::path& name, std::string_view bytes);
  void WriteScans(const std::filesystem::path& name, const Maker& make);
  /// Removes a file that an earlier export had and this one lacks, unless it was edited.
  void Remove(const std::filesystem::path& name);

  const std::filesystem::path& Root() const { return root_; }
  /// How many files were left as they are, because they were edited or are not of an export.
  std::size_t Spared() const { return spared_; }

 private:
  std::filesystem::path Prepare(const std::filesystem::path& name);
  void Spare(const std::filesystem::path& path);
  void RequireSameScans(const std::filesystem::path& path, std::uint32_t checksum) const;

  std::filesystem::path root_;
  Reporter& reporter_;
  FolderLock lock_;
  Ledger ledger_;
  std::set<std::string> first_record_;  // The lines of `.frustum-export`.
  std::set<std::filesystem::path> cleaned_;
  std::filesystem::path mark_;
  ExportedScans scans_;
  bool is_vouched_for_ = false;  // Whether the folder is known to hold no other recording.
  std::size_t spared_ = 0;
};

}  // namespace frustum
