#include "propose/boxes_3d.hpp"

#include <set>

#include <fmt/ranges.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

std::vector<FrameObject> ReadBoxes3d(const FrameSource& source, const std::string& id) {
  if (!source.HasLabels(id)) return {};
  std::vector<FrameObject> boxes;
  for (const FrameObject& one : source.ReadLidarLabels(id)) {
    boxes.push_back({.class_name = one.class_name,
                     .score = one.score,
                     .box = one.box,
                     .found_by = FoundBy::kBoxes3d});
  }
  return boxes;
}

class JoinedDetector : public Detector {
 public:
  JoinedDetector(std::unique_ptr<Detector> cameras, std::shared_ptr<const FrameSource> boxes_3d)
      : cameras_(std::move(cameras)), boxes_3d_(std::move(boxes_3d)) {}

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    return cameras_ ? cameras_->Detect(id, camera, view) : std::vector<Detection>();
  }
  FrameDetections DetectAll(const Frame& frame) const override {
    return cameras_ ? cameras_->DetectAll(frame) : FrameDetections(frame.views.size());
  }
  ImageNeed Needs() const override { return cameras_ ? cameras_->Needs() : ImageNeed::kNothing; }
  bool LacksFiles(const std::string& id) const override {
    return cameras_ && cameras_->LacksFiles(id);
  }
  Boxes3d Detect3d(const std::string& id) const override {
    return boxes_3d_ ? Boxes3d(ReadBoxes3d(*boxes_3d_, id)) : std::nullopt;
  }

  std::string Stamp(const std::string& id) const override {
    std::string stamp = cameras_ ? cameras_->Stamp(id) : "";
    if (!boxes_3d_) return stamp;
    stamp += " 3D:";
    for (const FrameObject& one : ReadBoxes3d(*boxes_3d_, id)) {
      stamp +=
          fmt::format(" {} {} {} {} {}", one.class_name, one.score, fmt::join(one.box.center, " "),
                      fmt::join(one.box.size, " "), fmt::join(one.box.axes.reshaped(), " "));
    }
    return stamp;
  }

 private:
  std::unique_ptr<Detector> cameras_;
  std::shared_ptr<const FrameSource> boxes_3d_;
};

}  // namespace

std::unique_ptr<Detector> JoinDetectors(std::unique_ptr<Detector> cameras,
                                        std::shared_ptr<const FrameSource> boxes_3d) {
  if (cameras && !boxes_3d) return cameras;
  return std::make_unique<JoinedDetector>(std::move(cameras), std::move(boxes_3d));
}

std::vector<std::string> ListClasses3d(const FrameSource& boxes_3d,
                                       std::span<const std::string> ids) {
  std::set<std::string> names;
  for (const std::string& id : ids) {
    try {
      for (const FrameObject& one : ReadBoxes3d(boxes_3d, id)) names.insert(one.class_name);
    } catch (const InputError&) {
      continue;  // Labelling its frame will name the fault.
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace frustum
