#include "sources/folder/label_store.hpp"

#include <fmt/format.h>

#include "core/spread.hpp"
#include "formats/labels/datumaro_labels.hpp"
#include "formats/labels/label_forms.hpp"
#include "formats/labels/supervisely_labels.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "sources/view_labels.hpp"

namespace frustum {

namespace {

constexpr std::size_t kSampledLabelFiles = 50;

// Tools that know no camera write no 2D boxes. Their z is a height, and so stays small, where a
// camera's y would.
bool SeemInLidarFrame(const LabelSource& labels, std::span<const std::string> names) {
  bool is_far = false;
  for (const std::string& name : names) {
    try {
      for (const KittiLabel& label : labels.Read(name)) {
        if (!label.box) continue;
        const Eigen::Vector3d place = label.box->bottom_center.cwiseAbs();
        if (!LacksBox2d(label) || place.z() > 5) return false;
        is_far = is_far || place.head<2>().maxCoeff() > 5;
      }
    } catch (const InputError&) {
      continue;  // Reading its frame will name the fault.
    }
  }
  return is_far;
}

// As labelCloud writes them: the position is the centre, and the angle a yaw.
FrameObject FromUntransformed(const KittiLabel& label, const KittiBox& box, const Frame& frame) {
  FrameObject made{.class_name = label.detection.class_name,
                   .box = {box.bottom_center, box.Size(), Upright(frame).Axes(box.heading)}};
  if (!LacksBox2d(label) && frame.views.size() == 1)
    made.sightings = {{.box = label.detection.box}};
  return made;
}

}  // namespace

LabelStore::LabelStore(const std::filesystem::path& folder, std::optional<LabelFrame> frame)
    : files_(folder, {".txt", ".json"}),
      format_(ProbeFolder(files_)),
      frame_(frame),
      all_frames_(ReadSuperviselyLabels(folder)) {
  if (!all_frames_) all_frames_ = ReadDatumaroLabels(folder);
  if (all_frames_) {
    format_ = TextFormat::kLidar;
    return;
  }
  const std::vector<std::string> names = SpreadEvenly(files_.Ids(), kSampledLabelFiles);
  if (format_ == TextFormat::kKitti) {
    whole_ = OpenLabelFolder(folder, LabelFields::kAll);
    boxes_2d_ = OpenLabelFolder(folder, LabelFields::kClassAndBox2d);
    seem_in_lidar_frame_ = !frame && SeemInLidarFrame(*whole_, names);
  } else if (format_ == TextFormat::kLidar) {
    std::vector<std::filesystem::path> samples;
    for (const std::string& name : names) {
      if (HasExtension(files_.PathOf(name), {".json"})) samples.push_back(files_.PathOf(name));
      const std::filesystem::path other = folder / (name + ".json");
      if (!HasExtension(files_.PathOf(name), {".json"}) && exists(other)) {
        throw InputError(other,
                         fmt::format("has labels for the same frame as {}: remove one of them",
                                     files_.PathOf(name).string()));
      }
    }
    unit_ = FindAngleUnit(folder, samples);
  }
}

bool LabelStore::Has(const std::string& name) const {
  if (all_frames_) return all_frames_->contains(name);
  return whole_ ? whole_->Has(name) : format_ == TextFormat::kLidar && files_.Has(name);
}

std::vector<KittiLabel> LabelStore::ReadKitti(const std::string& name, LabelFields fields) const {
  if (seem_in_lidar_frame_) {
    throw InputError(files_.PathOf(name),
                     "its boxes seem to be in the LiDAR frame, but KITTI's lines are in the "
                     "camera's: say which it is with --label-frame lidar or --label-frame camera");
  }
  return (fields == LabelFields::kAll ? whole_ : boxes_2d_)->Read(name);
}

std::vector<FrameObject> LabelStore::ReadInLidarFrame(const std::string& name,
                                                      const Frame& frame) const {
  if (format_ == TextFormat::kYolo) {
    throw InputError(files_.Folder(),
                     "holds YOLO boxes, which have no 3D box to train on or to score against");
  }
  if (all_frames_) {
    if (!Has(name)) throw InputError(files_.Folder(), "has no item for the frame " + Quoted(name));
    return all_frames_->at(name);
  }
  if (!whole_) return ReadLidarLabels(files_.PathOf(name), frame, unit_);
  std::vector<FrameObject> labels;
  for (const KittiLabel& label : ReadKitti(name, LabelFields::kAll)) {
    if (!IsKitti()) {
      if (label.box) labels.push_back(FromUntransformed(label, *label.box, frame));
      continue;
    }
    if (frame.views.size() != 1) {
      throw InputError(files_.PathOf(name),
                       "has KITTI's lines, which do not say whose camera they are for: with "
                       "several cameras, labels must be in the LiDAR frame");
    }
    if (!label.box) continue;
    labels.push_back({.class_name = label.detection.class_name,
                      .box = ToLidarFrame(*label.box, frame.views[0].calibration),
                      .track = label.detection.track});
  }
  return labels;
}

}  // namespace frustum
