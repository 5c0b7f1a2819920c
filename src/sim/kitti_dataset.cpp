#include "sim/kitti_dataset.hpp"

#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"

namespace frustum {

void WriteKittiScene(const std::filesystem::path& root, const Scene& scene,
                     std::span<const KittiLabel> labels) {
  WriteKittiCalibration(root / "calib" / (scene.id + ".txt"), scene.calibration);
  WriteKittiLabels(root / "label_2" / (scene.id + ".txt"), labels, WithScores::kNo);
  if (!scene.image.IsEmpty()) WritePng(root / "image_2" / (scene.id + ".png"), scene.image);
  // Last, because a scene exists once its scan does.
  WriteScan(root / "velodyne" / (scene.id + ".bin"), scene.cloud);
}

}  // namespace frustum
