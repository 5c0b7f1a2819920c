#include "geometry/true_object.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"

namespace frustum {

std::vector<std::uint8_t> MarkForeground(const CameraView& view,
                                         std::span<const std::uint32_t> selection,
                                         const KittiBox& box_in_level) {
  const BoxInterior interior(box_in_level);
  std::vector<std::uint8_t> foreground(selection.size());
  std::ranges::transform(selection, foreground.begin(), [&](std::uint32_t index) {
    return interior.Contains(view.Points()[index].in_level);
  });
  return foreground;
}

std::optional<TrueObject> FindTrueObject(const CameraView& view, const KittiLabel& label,
                                         const Calibration& calibration) {
  if (!label.box || label.detection.box.Height() < kMinObjectHeight) return std::nullopt;
  TrueObject object{.box_in_level = Moved(*label.box, calibration.level_from_camera),
                    .selection = view.Select(label.detection.box)};
  object.foreground = MarkForeground(view, object.selection, object.box_in_level);
  if (std::ranges::count(object.foreground, 1) == 0) return std::nullopt;
  return object;
}

}  // namespace frustum
