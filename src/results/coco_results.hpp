#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "io/files.hpp"
#include "sources/images/image_source.hpp"

namespace frustum {

/// Streams a COCO results file, which appears when Finish() succeeds. Beside COCO's keys, each
/// result has its image's `file_name` and, where that has a name, its `category`.
class CocoResultWriter {
 public:
  CocoResultWriter(const std::filesystem::path& path, std::vector<Category> categories);

  void Add(const ImageRecord& image, std::span<const ImageObject> objects);
  /// An earlier file that a person has edited is set aside.
  void Finish(Reporter& reporter);

 private:
  void Check() const;

  std::filesystem::path path_;
  std::vector<Category> categories_;
  AtomicFile file_;
  std::ofstream stream_;
  bool is_empty_ = true;
};

/// The results for each of a source's images. Images and categories are matched by name where a
/// result has one, and else by id. A result for an unknown image is an error; those of other
/// categories are left out with a note.
std::vector<std::vector<ImageObject>> ReadCocoResults(const std::filesystem::path& path,
                                                      const ImageSource& source,
                                                      Reporter& reporter);

}  // namespace frustum
