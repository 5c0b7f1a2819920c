#include "sources/view_labels.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "core/image_bounds.hpp"
#include "frustum/projector.hpp"

namespace frustum {

std::vector<KittiLabel> InCameraFrame(std::span<const LidarLabel> labels,
                                      const Calibration& calibration,
                                      std::span<const std::string> cameras) {
  std::vector<KittiLabel> seen;
  for (const LidarLabel& label : labels) {
    const KittiBox box = ToCameraFrame(label.box, calibration);
    seen.push_back(
        {{label.class_name}, /*truncation=*/0, /*occlusion=*/0, ObservationAngle(box), box});
    seen.back().track = label.track;
    for (const std::string& camera : cameras) {
      if (label.boxes_2d.contains(camera)) seen.back().detection.box = label.boxes_2d.at(camera);
    }
  }
  return seen;
}

bool LacksBox2d(const KittiLabel& label) {
  const Box2d& box = label.detection.box;
  return (box == Box2d{} || box == Box2d{-1, -1, -1, -1}) &&
         !SameClass(label.detection.class_name, kDontCare);
}

void ProjectLabels(const Calibration& calibration, const Box2d& image,
                   std::vector<KittiLabel>& labels, std::span<const LidarLabel> originals) {
  const Projector projector(calibration);
  for (std::size_t k = 0; k < labels.size(); ++k) {
    KittiLabel& label = labels[k];
    if (!label.box || !LacksBox2d(label)) continue;
    const Box2d whole =
        projector.Outline(originals.empty() ? CameraCorners(*label.box, calibration)
                                            : CornersInCamera(originals[k].box, calibration));
    const Box2d seen{std::max(whole.left, 0.0), std::max(whole.top, 0.0),
                     std::min(whole.right, image.right), std::min(whole.bottom, image.bottom)};
    if (seen.IsEmpty()) continue;
    label.detection.box = seen;
    label.truncation = 1 - seen.Area() / whole.Area();
  }
  std::erase_if(labels, [](const KittiLabel& label) { return label.box && LacksBox2d(label); });
}

std::vector<KittiLabel> LabelsInView(std::span<const LidarLabel> labels, const View& view) {
  std::vector<KittiLabel> seen = InCameraFrame(labels, view.calibration);
  ProjectLabels(view.calibration, ImageBounds(view), seen, labels);
  return seen;
}

Box2d OutlineIn(const View& view, const LidarBox& box) {
  const std::vector<KittiLabel> seen = LabelsInView(std::vector<LidarLabel>{{.box = box}}, view);
  return seen.empty() ? Box2d() : seen[0].detection.box;
}

}  // namespace frustum
