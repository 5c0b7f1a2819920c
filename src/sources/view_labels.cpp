#include "sources/view_labels.hpp"

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "core/image_bounds.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "geometry/straightening.hpp"

namespace frustum {

std::vector<KittiLabel> InCameraFrame(std::span<const FrameObject> labels,
                                      const Calibration& calibration,
                                      std::optional<std::size_t> view) {
  std::vector<KittiLabel> seen;
  for (const FrameObject& label : labels) {
    const KittiBox box = ToCameraFrame(label.box, calibration);
    seen.push_back(
        {{label.class_name}, /*truncation=*/0, /*occlusion=*/0, ObservationAngle(box), box});
    seen.back().detection.track = label.track;
    for (const Sighting& sighting : label.sightings) {
      if (sighting.view == view) seen.back().detection.box = sighting.box;
    }
  }
  return seen;
}

bool LacksBox2d(const KittiLabel& label) {
  const Box2d& box = label.detection.box;
  return (box == Box2d{} || box == Box2d{-1, -1, -1, -1}) &&
         !SameClass(label.detection.class_name, kDontCare);
}

void ProjectLabels(const View& view, std::vector<KittiLabel>& labels,
                   std::span<const FrameObject> originals) {
  const Calibration& calibration = view.calibration;
  const Projector projector(calibration);
  const Straightening straightening(view);
  for (std::size_t k = 0; k < labels.size(); ++k) {
    KittiLabel& label = labels[k];
    if (!label.box || !LacksBox2d(label)) continue;
    const std::array corners = originals.empty() ? CameraCorners(*label.box, calibration)
                                                 : CornersInCamera(originals[k].box, calibration);
    const Box2d whole = projector.Outline(corners);
    const Box2d seen = Intersection(whole, ImageBounds(view));
    if (seen.IsEmpty()) continue;
    label.detection.box = seen;
    label.truncation = 1 - seen.Area() / whole.Area();
    if (straightening.IsOblique()) {
      straightening.Store(Projector(straightening.Upright(calibration)).Outline(corners),
                          label.detection);
      label.detection.box = label.detection.box.IsEmpty() ? Box2d() : seen;
    }
  }
  std::erase_if(labels, [](const KittiLabel& label) { return label.box && LacksBox2d(label); });
}

std::vector<KittiLabel> LabelsInView(std::span<const FrameObject> labels, const View& view) {
  std::vector<KittiLabel> seen = InCameraFrame(labels, view.calibration);
  ProjectLabels(view, seen, labels);
  return seen;
}

Box2d OutlineIn(const View& view, const LidarBox& box) {
  const std::vector<KittiLabel> seen = LabelsInView(std::vector<FrameObject>{{.box = box}}, view);
  return seen.empty() ? Box2d() : seen[0].detection.box;
}

}  // namespace frustum
