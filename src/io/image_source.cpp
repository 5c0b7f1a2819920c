#include "io/image_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/coco_json.hpp"
#include "io/files.hpp"
#include "io/image_file.hpp"
#include "io/kitti_layout.hpp"
#include "io/scene_files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The annotation file that `path` is or holds, if it is not a KITTI folder.
std::optional<fs::path> FindCocoFile(const fs::path& path, const ImageSourceOptions& options) {
  if (!fs::exists(path)) throw InputError(path, "no such file or folder");
  if (!fs::is_directory(path)) return path;
  std::vector<std::string> files;
  for (const fs::path& folder : {path, path / "annotations"}) {
    if (!fs::is_directory(folder)) continue;
    for (const fs::path& entry : ListFolder(folder)) {
      if (LowerExtension(entry) == ".json") files.push_back(entry.string());
    }
  }
  if (files.empty() || (options.image_dir.empty() && FindKittiImages(path, "")))
    return std::nullopt;
  if (files.size() > 1) {
    throw InputError(
        path, fmt::format("holds several JSON files, so name one: {}", fmt::join(files, ", ")));
  }
  return files[0];
}

}  // namespace

std::unique_ptr<ImageSource> OpenImageSource(const fs::path& path,
                                             const ImageSourceOptions& options,
                                             Reporter& reporter) {
  const std::optional<fs::path> file = FindCocoFile(path, options);
  return file ? OpenCoco(*file, options, reporter) : OpenKittiImages(path, options);
}

std::vector<ImageRecord> ListImages(const fs::path& path, const ImageSourceOptions& options) {
  if (!fs::exists(path)) throw InputError(path, "no such file or folder");
  if (!fs::is_directory(path)) {
    if (LowerExtension(path) != ".json")
      return {{path.stem(), path, ImageKey(path.stem().string())}};
    Reporter silent;
    return OpenCoco(path, options, silent)->Images();
  }
  const SceneFiles files(FindKittiImages(path, options.image_dir).value_or(path),
                         {".png", ".jpg", ".jpeg"});
  std::vector<ImageRecord> records;
  for (const std::string& id : files.Ids()) records.push_back({id, files.PathOf(id), ImageKey(id)});
  if (records.empty()) throw InputError(path, "holds no PNG or JPEG images");
  return records;
}

Image ReadImage(const ImageRecord& record) {
  Image image = ReadImage(record.path);
  if (record.width == 0 || (image.width == record.width && image.height == record.height)) {
    return image;
  }
  const bool is_turned = image.width == record.height && image.height == record.width;
  throw InputError(record.path,
                   fmt::format("has {} x {} pixels, but its annotations are for {} x {}{}",
                               image.width, image.height, record.width, record.height,
                               is_turned ? ": apply its EXIF rotation to the pixels" : ""));
}

}  // namespace frustum
