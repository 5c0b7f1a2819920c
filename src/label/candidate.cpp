#include "label/candidate.hpp"

#include <algorithm>

#include "core/road_classes.hpp"
#include "geometry/boxes.hpp"
#include "propose/bonnet.hpp"

namespace frustum {

Candidate::Candidate(FrustumOrigin origin, const FrustumEstimate& estimate,
                     std::span<const std::string> classes)
    : class_index(IsCertain(origin.score) ? origin.class_index
                                          : estimate.corrected_class.value_or(origin.class_index)),
      detector_score(origin.score),
      quality(estimate.quality.value_or(1)),
      presence(estimate.presence),
      family(presence ? FamilyOf(classes, class_index) : class_index),
      judged(std::move(origin.scan_indices)),
      surroundings(std::move(origin.surroundings)),
      calibration(origin.calibration) {
  if (origin.proposal) {
    sightings = std::move(origin.proposal->sightings);
    found_by = origin.proposal->found_by;
    is_backed = origin.proposal->is_backed;
  } else {
    sightings = {origin.sighting};
  }
  const KittiBox in_level = Turned(estimate.box, origin.angle);
  box = ToLidarFrame(Moved(in_level, calibration.level_from_camera.inverse()), calibration);
  for (std::size_t i = 0; i < judged.size(); ++i) {
    const float probability = estimate.foreground[i];
    if (probability > kForegroundThreshold) mask.push_back({judged[i], probability});
  }
  is_own_vehicle = IsOwnVehicle(origin, estimate.foreground, box);
  if (is_own_vehicle) quality = 0;
  const Transform level_from_lidar = calibration.level_from_camera * calibration.camera_from_lidar;
  for (const std::array<float, 4>& plane : origin.sides.planes) {
    const Eigen::Vector3d normal =
        TurnAboutY(origin.angle) * Eigen::Vector3d(plane[0], plane[1], plane[2]);
    if (normal.isZero(0)) continue;
    sides.emplace_back(level_from_lidar.linear().transpose() * normal,
                       plane[3] + normal.dot(level_from_lidar.translation()));
  }
}

double MaskOverlap(const Candidate& a, const Candidate& b) {
  if (a.mask.empty() || b.mask.empty()) return 0;
  double shared = 0;
  auto other = b.mask.begin();
  for (const MaskPoint& point : a.mask) {
    while (other != b.mask.end() && other->index < point.index) ++other;
    if (other != b.mask.end() && other->index == point.index) ++shared;
  }
  return shared / static_cast<double>(std::min(a.mask.size(), b.mask.size()));
}

}  // namespace frustum
