#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/kitti_box.hpp"

namespace frustum {

/// How well objects were found, given their true 2D boxes. Every figure is a mean over the objects,
/// in percent, and 0 where there are none.
class ObjectScores {
 public:
  /// `truth` and `mask` hold 1 for each point of the object's frustum that is on it.
  void Add(std::string_view class_name, std::span<const std::uint8_t> truth,
           std::span<const std::uint8_t> mask, const KittiBox& true_box,
           const std::optional<KittiBox>& box);
  ObjectScores& operator+=(const ObjectScores& other);

  std::size_t Count() const { return count_; }
  double PointAccuracy() const { return Percent(point_accuracy_); }
  double MaskIou() const { return Percent(mask_iou_); }
  double BoxIou() const { return Percent(box_iou_); }
  /// The share whose 3D IoU is at least MinOverlap().
  double BoxAccuracy() const { return Percent(box_hits_); }

 private:
  double Percent(double sum) const {
    return count_ == 0 ? 0 : 100 * sum / static_cast<double>(count_);
  }

  std::size_t count_ = 0;
  double point_accuracy_ = 0;
  double mask_iou_ = 0;
  double box_iou_ = 0;
  double box_hits_ = 0;
};

}  // namespace frustum
