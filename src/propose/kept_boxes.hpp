#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "formats/yolo/box_classes.hpp"
#include "io/ledger.hpp"

namespace frustum {

/// A folder in which a model's boxes are kept, so that no image is searched twice. It has a YOLO
/// file for each image and a `classes.txt`, which `--boxes` reads. Each file starts with a comment
/// that holds the format's version and checksums of the model, the pixels and the file's other
/// lines. For an oblique camera, a further comment for each box holds its upright box. Several
/// threads and ranks may use it at once.
class KeptBoxes {
 public:
  KeptBoxes(std::filesystem::path folder, std::string model_stamp,
            std::span<const Category> categories, int rank = 0);

  static bool IsOne(const std::filesystem::path& folder);
  /// Whether `folder` is missing, empty or such a folder, and so holds nothing of a user's.
  static bool MayUse(const std::filesystem::path& folder);

  /// Removes all boxes if they are another model's or if `afresh` is set, and names the classes.
  /// Throws, and changes nothing, if a user has edited or added a file. One rank must call it
  /// before any calls Write().
  void Prepare(bool afresh) const;

  /// `name` is a relative path without the extension. Unset unless it is kept for this very image,
  /// searched from `first_row` on.
  std::optional<std::vector<Detection>> Read(const std::string& name, const View& view,
                                             int first_row) const;
  /// Whether Write() would make a file that is not there, or is damaged.
  bool Lacks(const std::string& name) const;
  /// Does nothing for a name that would lead out of the folder.
  void Write(const std::string& name, const View& view, int first_row,
             std::span<const Detection> detections) const;

 private:
  void Put(const std::filesystem::path& file, std::string_view text) const;
  std::optional<std::filesystem::path> PathOf(const std::string& name) const;
  std::string Heading(const View& view, int first_row, std::string_view lines) const;

  std::filesystem::path folder_;
  mutable Ledger ledger_;
  std::string model_stamp_;
  BoxClasses classes_;
  std::map<std::string, int> numbers_;  // By the categories' titles.
};

}  // namespace frustum
