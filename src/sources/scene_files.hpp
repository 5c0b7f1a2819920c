#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "core/frame_id.hpp"
#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "io/files.hpp"

namespace frustum {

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
  /// Forgets the files for which `is_unwanted` holds, and returns them.
  std::vector<std::filesystem::path> RemoveIf(
      const std::function<bool(const std::filesystem::path&)>& is_unwanted);
  /// Sorted.
  std::vector<std::string> Ids() const;

 private:
  std::filesystem::path folder_;
  std::string usual_extension_;
  std::map<std::string, std::string> extensions_;
};

}  // namespace frustum
