#include "eval/object_scores.hpp"

#include "eval/kitti_ap.hpp"
#include "geometry/overlap.hpp"

namespace frustum {

void ObjectScores::Add(std::string_view class_name, std::span<const std::uint8_t> truth,
                       std::span<const std::uint8_t> mask, const KittiBox& true_box,
                       const std::optional<KittiBox>& box) {
  double both = 0;
  double wrong = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (truth[i] != mask[i]) ++wrong;
    if (truth[i] != 0 && mask[i] != 0) ++both;
  }
  const double iou = box ? Iou3d(true_box, *box) : 0;
  ++count_;
  point_accuracy_ += wrong == 0 ? 1 : 1 - wrong / static_cast<double>(truth.size());
  mask_iou_ += wrong == 0 ? 1 : both / (both + wrong);
  box_iou_ += iou;
  if (iou >= MinOverlap(class_name)) ++box_hits_;
}

ObjectScores& ObjectScores::operator+=(const ObjectScores& other) {
  count_ += other.count_;
  point_accuracy_ += other.point_accuracy_;
  mask_iou_ += other.mask_iou_;
  box_iou_ += other.box_iou_;
  box_hits_ += other.box_hits_;
  return *this;
}

}  // namespace frustum
