#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace frustum {

using Extensions = std::initializer_list<std::string_view>;
inline constexpr Extensions kScanExtensions{".bin", ".pcd", ".ply"};
inline constexpr Extensions kImageExtensions{".png", ".jpg", ".jpeg"};

/// In any case.
bool HasExtension(const std::filesystem::path& path, Extensions extensions);

/// The sequence of a scene id of the form `SEQUENCE/FRAME`; empty for a plain stem.
std::string_view SequenceOf(std::string_view id);

/// Such an id without its sequence.
std::string_view FrameOf(std::string_view id);

/// The files of one kind in a folder and in its sequence folders, by scene id.
class SceneFiles {
 public:
  SceneFiles() = default;
  /// Lists the files with one of `extensions`, in any case. Where a scene has several, the earlier
  /// extension wins; the same one twice is an error. A missing folder has no files.
  SceneFiles(std::filesystem::path folder, Extensions extensions, bool with_sequences = true);

  const std::filesystem::path& Folder() const { return folder_; }
  bool Has(const std::string& id) const { return extensions_.contains(id); }
  /// Where the scene's file is or, if it has none, where it was expected.
  std::filesystem::path PathOf(const std::string& id) const;
  /// Sorted.
  std::vector<std::string> Ids() const;

 private:
  std::filesystem::path folder_;
  std::string usual_extension_;
  std::map<std::string, std::string> extensions_;
};

}  // namespace frustum
