#include "sources/images/image_source.hpp"

#include <array>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/angles.hpp"
#include "formats/coco/coco_json.hpp"
#include "frustum/error.hpp"
#include "geometry/straightening.hpp"
#include "io/files.hpp"
#include "sources/folder/kitti_layout.hpp"
#include "sources/scene_files.hpp"
#include "sources/unfinished.hpp"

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

std::vector<ImageRecord> ListFolderImages(const fs::path& folder) {
  const SceneFiles files(folder, kImageExtensions);
  std::vector<ImageRecord> records;
  std::map<std::string, int> uses;
  for (const std::string& id : files.Ids())
    ++uses[records.emplace_back(id, files.PathOf(id), ImageKey(id)).key];
  // 7.png and 007.png are two images.
  for (ImageRecord& record : records) {
    if (uses[record.key] > 1) record.key = record.id;
  }
  return records;
}

void WarnOfOtherPictures(const fs::path& folder, std::span<const ImageRecord> images,
                         Reporter& reporter) {
  constexpr std::array kPictures{".png",  ".jpg", ".jpeg", ".bmp",  ".gif",
                                 ".heic", ".ppm", ".tif",  ".tiff", ".webp"};
  std::set<fs::path> listed;
  std::set<fs::path> folders{folder};
  for (const ImageRecord& image : images)
    folders.insert(listed.insert(image.path).first->parent_path());
  std::set<fs::path> others;
  for (const fs::path& place : folders) {
    for (const fs::path& file : ListFolder(place)) {
      if (!listed.contains(file) && std::ranges::count(kPictures, LowerExtension(file)) > 0)
        others.insert(file);
    }
  }
  if (others.empty()) return;
  reporter.Warn(
      fmt::format("left out {} pictures, such as {}: only PNG and JPEG are read, and one "
                  "file of each name",
                  others.size(), others.begin()->string()));
}

}  // namespace

std::unique_ptr<ImageSource> OpenImageSource(const fs::path& path,
                                             const ImageSourceOptions& options,
                                             Reporter& reporter) {
  RefuseUnfinished(path);
  const std::optional<fs::path> file = FindCocoFile(path, options);
  return file ? OpenCoco(*file, options, reporter) : OpenKittiImages(path, options);
}

ImageList ListImages(const fs::path& path, const ImageSourceOptions& options, Reporter& reporter) {
  if (fs::is_directory(path)) {
    const fs::path folder = FindKittiImages(path, options.image_dir).value_or(path);
    ImageList list{ListFolderImages(folder)};
    WarnOfOtherPictures(folder, list.images, reporter);
    if (!list.images.empty()) return list;
  }
  const std::optional<fs::path> file = FindCocoFile(path, options);
  if (!file) throw InputError(path, "holds no PNG or JPEG images");
  if (LowerExtension(*file) != ".json")
    return {{{path.stem(), path, ImageKey(path.stem().string())}}};
  Reporter silent;
  const std::unique_ptr<ImageSource> source = OpenCoco(*file, options, silent);
  return {source->Images(), source->Categories()};
}

Image ReadAsShown(const ImageFile& file, int width, int height, std::string_view stated_by) {
  if (file.Width() != height || file.Height() != width || file.QuarterTurns() % 2 == 0) {
    throw InputError(file.Path(),
                     fmt::format("has {} x {} pixels, but {} for {} x {}: was it resized?",
                                 file.Width(), file.Height(), stated_by, width, height));
  }
  return Straightening({0, 0, 1.0 * height, 1.0 * width}, file.QuarterTurns() * kPi / 2)
      .Upright(file.Decode());
}

Image ReadImage(const ImageRecord& record, int* quarter_turns) {
  const ImageFile file(record.path);
  if (record.width > 0 && (file.Width() != record.width || file.Height() != record.height)) {
    return ReadAsShown(file, record.width, record.height, "its annotations are");
  }
  if (quarter_turns != nullptr) *quarter_turns = file.QuarterTurns();
  return file.Decode();
}

}  // namespace frustum
