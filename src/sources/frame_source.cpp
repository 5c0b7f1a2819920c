#include "sources/frame_source.hpp"

#include <fmt/format.h>

#include "core/frame_id.hpp"
#include "core/options.hpp"
#include "formats/image/image_file.hpp"
#include "sources/bags.hpp"
#include "sources/class_map.hpp"
#include "sources/folder/folder_source.hpp"
#include "sources/label_source.hpp"
#include "sources/nuscenes/nuscenes_source.hpp"
#include "sources/unfinished.hpp"

namespace frustum {
namespace {

View SizedAs(const ImageFile& image, View view) {
  view.calibration.image_width = image.Width();
  view.calibration.image_height = image.Height();
  return view;
}

}  // namespace

void SourceOptions::Check() const {
  scan_format.Check();
  RequireInRange("--camera-height", camera_height, 0, 100);
  RequireInRange("--camera", camera.value_or(0), 0, 99);
  RequireInRange("--max-time-gap", max_time_gap.value_or(0), 0, 1e9);
  if (max_time_gap && !pairs.empty()) throw OptionError("give --pairs or --max-time-gap, not both");
  const ClassMap checked(class_map);
}

void SourceOptions::Adjust(Calibration& calibration) const {
  if (!level) calibration.level_from_camera.linear().setIdentity();
  if (camera_height != kKittiCameraHeight) {
    calibration.level_from_camera.translation().y() = kKittiCameraHeight - camera_height;
  }
}

std::optional<ImageFile> FrameSource::OpenImage(const std::string& id, std::size_t camera,
                                                const Calibration& calibration) const {
  const FrameFiles::OfView files = FilesOf(id).views.at(camera);
  if (files.image.empty() || !Facts().opens_images) return std::nullopt;
  ImageFile image(files.image);
  const int width = calibration.image_width;
  const int height = calibration.image_height;
  if (width > 0 && (image.Width() != width || image.Height() != height)) {
    throw InputError(
        files.image,
        fmt::format("has {} x {} pixels, but {} is for {} x {}: was it resized?", image.Width(),
                    image.Height(), files.calibration.string(), width, height));
  }
  return image;
}

std::string FrameSource::SequenceName(const std::string& id) const {
  return std::string(SequenceOf(id));
}

View FrameSource::ReadView(const std::string& id, std::size_t camera,
                           const RowChoice& choose) const {
  View view{.camera = Facts().cameras.at(camera), .calibration = ReadCalibration(id, camera)};
  if (const std::optional<ImageFile> image = OpenImage(id, camera, view.calibration)) {
    view.image = image->Decode(choose ? choose(camera, SizedAs(*image, view)) : ImageRows());
  }
  return view;
}

View FrameSource::ReadSizedView(const std::string& id, std::size_t camera) const {
  const View view{.camera = Facts().cameras.at(camera), .calibration = ReadCalibration(id, camera)};
  const std::optional<ImageFile> image = OpenImage(id, camera, view.calibration);
  return image ? SizedAs(*image, view) : view;
}

std::vector<View> FrameSource::ReadBlankViews(const std::string& id) const {
  std::vector<View> views;
  for (const std::string& camera : Facts().cameras) {
    views.push_back({.camera = camera, .calibration = ReadCalibration(id, views.size())});
  }
  return views;
}

Frame FrameSource::ReadFrameRows(const std::string& id, const RowChoice& choose) const {
  Frame frame{id, ReadCloud(id)};
  for (std::size_t camera = 0; camera < Facts().cameras.size(); ++camera) {
    frame.views.push_back(ReadView(id, camera, choose));
  }
  return frame;
}

Scene FrameSource::ReadScene(const std::string& id, std::size_t camera) const {
  Scan cloud = ReadCloud(id);
  View view = ReadView(id, camera);
  return {id, std::move(cloud), std::move(view.image), view.calibration};
}

std::vector<Detection> FrameSource::ReadTrueBoxes(const std::string& id, std::size_t camera) const {
  return DetectionsOf(ReadLabels(id, camera));
}

Split FrameSource::OpenSplit(const std::filesystem::path& file_or_name) const {
  std::error_code ignored;
  if (!file_or_name.has_parent_path() && !std::filesystem::is_regular_file(file_or_name, ignored)) {
    if (std::optional<Split> own = NamedSplit(file_or_name)) return std::move(*own);
  }
  return Split(file_or_name);
}

SceneChoice FrameSource::Choose(std::vector<std::string> ids,
                                const std::optional<std::filesystem::path>& split) const {
  if (!split) return {std::move(ids)};
  Split lines = OpenSplit(*split);
  std::erase_if(ids, [&](const std::string& id) { return !IsIn(lines, id); });
  return {std::move(ids), lines.Unmatched()};
}

std::unique_ptr<FrameSource> OpenFrames(const std::filesystem::path& path,
                                        const SourceOptions& options, Needs needs) {
  options.Check();
  RefuseBag(path);
  RefuseUnfinished(path);
  // With a rig of the user's own, the folders of a nuScenes root are plain ones.
  if (const auto tables = options.rig.empty() ? FindNuscenesTables(path) : std::nullopt) {
    return OpenNuscenes(*tables, options);
  }
  return std::make_unique<FolderSource>(path, options, needs);
}

}  // namespace frustum
