#include "sources/frame_source.hpp"

#include <fmt/ranges.h>

#include "core/frame_id.hpp"
#include "core/options.hpp"
#include "formats/image/image_file.hpp"
#include "scan/sweeps.hpp"
#include "sources/bags.hpp"
#include "sources/class_map.hpp"
#include "sources/folder/folder_source.hpp"
#include "sources/images/image_source.hpp"
#include "sources/label_source.hpp"
#include "sources/nuscenes/nuscenes_source.hpp"
#include "sources/unfinished.hpp"

namespace frustum {

void SourceOptions::Check() const {
  scan_format.Check();
  RequireInRange("--camera-height", camera_height, 0, 100);
  RequireInRange("--camera", camera.value_or(0), 0, 99);
  RequireInRange("--max-time-gap", max_time_gap.value_or(0), 0, 1e9);
  if (!rig.empty() && !calib_dir.empty()) throw OptionError("give --rig or --calib-dir, not both");
  if (max_time_gap && !pairs.empty()) throw OptionError("give --pairs or --max-time-gap, not both");
  const ClassMap checked(class_map);
}

SourceOptions SourceOptions::Anchored(const std::filesystem::path& data) const {
  namespace fs = std::filesystem;
  SourceOptions anchored = *this;
  for (std::string* name :
       {&anchored.scan_dir, &anchored.image_dir, &anchored.calib_dir, &anchored.label_dir}) {
    const fs::path path(*name);
    if (path.empty()) continue;
    std::error_code ignored;
    const bool is_only_here = name == &anchored.label_dir && fs::exists(path, ignored) &&
                              !fs::exists(data / path, ignored);
    if (name->starts_with("./") || (name->starts_with("../") && fs::exists(path, ignored)) ||
        is_only_here)
      *name = fs::weakly_canonical(fs::absolute(path));
  }
  return anchored;
}

void SourceOptions::Adjust(Calibration& calibration) const {
  if (!level) calibration.level_from_camera.linear().setIdentity();
  if (camera_height != kKittiCameraHeight) {
    calibration.level_from_camera.translation().y() = kKittiCameraHeight - camera_height;
  }
}

void FrameSource::UseMotion(Motion motion) { motion_ = std::move(motion); }

const FrameMotion* FrameSource::FindMotion(const std::string& id) const {
  if (motion_.sequences.empty() || !HasScan(id)) return nullptr;
  const auto sequence = motion_.sequences.find(SequenceName(id));
  if (sequence == motion_.sequences.end()) return nullptr;
  const auto frame = sequence->second.frames.find(id);
  return frame == sequence->second.frames.end() ? nullptr : &frame->second;
}

std::optional<Moment> FrameSource::MomentOf(const std::string& id) const {
  const std::optional<Moment> moment = RecordedMoment(id);
  return moment ? std::optional(WithMotion(id, *moment)) : std::nullopt;
}

Moment FrameSource::WithMotion(const std::string& id, Moment moment) const {
  if (const FrameMotion* motion = FindMotion(id))
    moment.world_from_lidar = motion->world_from_lidar;
  return moment;
}

std::string FrameSource::MotionStamp(const std::string& id) const {
  const std::optional<Moment> moment = MomentOf(id);
  if (!moment) return "";
  const Transform pose = moment->world_from_lidar.value_or(Transform(Eigen::Scaling(0.0)));
  std::string stamp =
      fmt::format(" {} {}", moment->seconds, fmt::join(pose.matrix().reshaped(), " "));
  if (const FrameMotion* motion = FindMotion(id); motion != nullptr && motion->velocity) {
    stamp += fmt::format(" {} {} {}", fmt::join(motion->velocity->angular, " "),
                         fmt::join(motion->velocity->linear, " "),
                         motion_.sequences.at(SequenceName(id)).comes_deskewed);
  }
  return stamp;
}

Sweep FrameSource::ReadSweep(const std::string& id) const {
  Sweep main = ReadMainSweep(id);
  std::vector<MountedSweep> further = ReadFurtherSweeps(id);
  if (main.times.empty() && further.empty()) return main;
  std::string checksum = ScanChecksum(main.scan);
  std::size_t points = main.scan.points.size();
  for (const MountedSweep& one : further) {
    checksum += '+' + ScanChecksum(one.sweep.scan);
    points += one.sweep.scan.points.size();
  }
  if (points > kMaxPointsPerScan) {
    throw InputError(FilesOf(id).scan,
                     fmt::format("with the further LiDARs' it has more points than the limit of {}",
                                 kMaxPointsPerScan));
  }
  main.scan.recorded_checksum = std::move(checksum);
  return MergeSweeps(std::move(main), std::move(further),
                     RecordedMoment(id).value_or(Moment()).seconds);
}

Scan FrameSource::ReadCloud(const std::string& id) const {
  Sweep sweep = ReadSweep(id);
  const FrameMotion* motion = FindMotion(id);
  if (motion == nullptr || !motion->velocity) return std::move(sweep.scan);
  if (motion_.sequences.at(SequenceName(id)).comes_deskewed) TakeAsDeskewed(sweep);
  return Deskew(std::move(sweep), *motion->velocity);
}

void FrameSource::AddImage(const std::string& id, std::size_t camera, ImageNeed need, View& view,
                           std::vector<std::string>* broken_images) const {
  int& width = view.calibration.image_width;
  int& height = view.calibration.image_height;
  if (!Facts().opens_images || (need == ImageNeed::kNothing && width > 0)) return;
  const FrameFiles::OfView files = FilesOf(id).views.at(camera);
  if (files.image.empty()) return;
  bool is_of_other_size = false;
  try {
    const ImageFile image(files.image);
    is_of_other_size = width > 0 && (image.Width() != width || image.Height() != height);
    if (is_of_other_size) {
      Image shown = ReadAsShown(image, width, height, files.calibration.string() + " is");
      if (need == ImageNeed::kPixels) view.image = std::move(shown);
      return;
    }
    width = image.Width();
    height = image.Height();
    if (need == ImageNeed::kPixels) view.image = image.Decode();
  } catch (const InputError& error) {
    // Another size is the calibration's fault, which the frame's other images may share.
    if (broken_images == nullptr || is_of_other_size || Facts().is_kitti) throw;
    broken_images->emplace_back(error.what());
  }
}

std::string FrameSource::SequenceName(const std::string& id) const {
  return std::string(SequenceOf(id));
}

View FrameSource::ReadView(const std::string& id, std::size_t camera, ImageNeed need) const {
  View view = ReadRig(id).cameras.at(camera);
  AddImage(id, camera, need, view);
  return view;
}

Frame FrameSource::ReadBlankFrame(const std::string& id) const {
  Rig rig = ReadRig(id);
  return {id, {}, std::move(rig.cameras), rig.up, MomentOf(id), Facts().protocol};
}

Frame FrameSource::ReadFrame(const std::string& id, ImageNeed need,
                             std::vector<std::string>* broken_images) const {
  Scan cloud = ReadCloud(id);
  Frame frame = ReadBlankFrame(id);
  frame.cloud = std::move(cloud);
  for (std::size_t k = 0; k < frame.views.size(); ++k)
    AddImage(id, k, need, frame.views[k], broken_images);
  return frame;
}

std::vector<Detection> FrameSource::ReadTrueBoxes(const std::string& id, std::size_t camera) const {
  return DetectionsOf(ReadLabels(id, camera));
}

std::unique_ptr<FrameSource> FrameSource::WithLabels(const std::string& label_dir) const {
  SourceOptions options = opened_options_;
  options.label_dir = label_dir;
  options.may_lack_labels = false;
  std::unique_ptr<FrameSource> source = OpenFrames(opened_path_, options, Needs::kScansAndLabels);
  source->UseMotion(motion_);
  return source;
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
  const auto tables = options.rig.empty() ? FindNuscenesTables(path) : std::nullopt;
  std::unique_ptr<FrameSource> source = tables
                                            ? OpenNuscenes(*tables, options.Anchored(tables->root))
                                            : std::make_unique<FolderSource>(path, options, needs);
  source->opened_path_ = path;
  source->opened_options_ = options;
  return source;
}

}  // namespace frustum
