#include "sim/kitti_dataset.hpp"

#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"

namespace frustum {

void WriteKittiScene(const std::filesystem::path& root, const Frame& scene,
                     std::span<const KittiLabel> labels) {
  WriteKittiCalibration(root / "calib" / (scene.id + ".txt"), scene.views[0].calibration);
  WriteKittiLabels(root / "label_2" / (scene.id + ".txt"), labels, WithScores::kNo);
  if (!scene.views[0].image.IsEmpty())
    WritePng(root / "image_2" / (scene.id + ".png"), scene.views[0].image);
  // Last, because a scene exists once its scan does.
  WriteScan(root / "velodyne" / (scene.id + ".bin"), scene.cloud);
}

}  // namespace frustum
