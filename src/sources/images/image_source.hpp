#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "core/reporter.hpp"
#include "formats/image/image_file.hpp"

namespace frustum {

struct ImageRecord {
  std::string id;  ///< Its file's name without the extension, within the folder of images.
  std::filesystem::path path;
  std::string key;  ///< The ImageKey() by which result files name it.
  /// What its annotations say; 0 if they do not.
  int width = 0;
  int height = 0;
};

struct ImageSourceOptions {
  /// Folder names, within the data set or absolute. Empty stands for the usual ones.
  std::string image_dir;
  std::string label_dir;
  bool boxes_only = false;  ///< Uses no masks: in a KITTI folder, the labels instead.
  /// Only these. In KITTI's labels, empty stands for DefaultClasses().
  std::vector<std::string> classes;
};

/// Images and their labelled objects. Safe to use from several threads.
class ImageSource {
 public:
  virtual ~ImageSource() = default;
  virtual const std::vector<ImageRecord>& Images() const = 0;
  /// Sorted by id.
  virtual const std::vector<Category>& Categories() const = 0;
  virtual bool HasMasks() const = 0;
  /// The objects of an image. Throws an InputError if they cannot be read.
  virtual std::vector<ImageObject> Objects(std::size_t image) const = 0;
  /// The data set's own `ImageSets/NAME.txt`, if it has one.
  virtual std::optional<std::filesystem::path> ImageSet(const std::string& /*name*/) const {
    return std::nullopt;
  }
};

/// A COCO annotation file.
std::unique_ptr<ImageSource> OpenCoco(const std::filesystem::path& file,
                                      const ImageSourceOptions& options, Reporter& reporter);

/// A KITTI folder with MOTS's masks as texts or pictures, the simulator's masks, or only labels.
std::unique_ptr<ImageSource> OpenKittiImages(const std::filesystem::path& folder,
                                             const ImageSourceOptions& options);

/// Whichever of the two `path` is.
std::unique_ptr<ImageSource> OpenImageSource(const std::filesystem::path& path,
                                             const ImageSourceOptions& options, Reporter& reporter);

struct ImageList {
  std::vector<ImageRecord> images;
  std::vector<Category> categories;  ///< Those of a COCO file.
};

/// The images of a COCO file, of a KITTI folder or of any other folder; or one image. Warns of
/// pictures that it leaves out.
ImageList ListImages(const std::filesystem::path& path, const ImageSourceOptions& options,
                     Reporter& reporter);

/// Refuses an image whose size is not the record's.
/// `quarter_turns` gets those that the image still needs to be upright, by its EXIF orientation.
Image ReadImage(const ImageRecord& record, int* quarter_turns = nullptr);

/// For an image that is stored in another size than is stated for it. Tools such as OpenCV show an
/// image as its EXIF orientation turns it, so this turns it too if that gives the stated size.
/// Otherwise it throws an InputError.
Image ReadAsShown(const ImageFile& file, int width, int height, std::string_view stated_by);

}  // namespace frustum
