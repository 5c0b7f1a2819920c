#include "track/own_poses.hpp"

#include <algorithm>

#include "odometry/odometry.hpp"
#include "scan/up.hpp"

namespace frustum::tracking {
namespace {

odometry::Poses FindOwnPoses(std::size_t first, std::size_t size, const FrameSupply& supply) {
  if (size < 2) return odometry::Poses(size);
  const Frame start = supply(first, /*with_points=*/false).frame;
  if (!start.moment || start.moment->world_from_lidar) return odometry::Poses(size);
  const Upright upright(SettledUp(start));
  odometry::Odometry odometry(upright);
  for (std::size_t k = first; k < first + size; ++k) {
    FoundFrame read = supply(k, /*with_points=*/true);
    std::erase_if(read.found.objects,
                  [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
    odometry.Add(read.frame.moment.value_or(Moment()).seconds,
                 {{std::move(read.frame.cloud)}, upright}, [&] { return read.found.objects; });
  }
  return odometry.Finish();
}

}  // namespace

FrameSupply WithOwnPoses(std::span<const std::size_t> sequence_sizes, FrameSupply supply) {
  odometry::Poses poses;
  for (const std::size_t size : sequence_sizes)
    std::ranges::move(FindOwnPoses(poses.size(), size, supply), std::back_inserter(poses));
  return [poses = std::move(poses), supply = std::move(supply)](std::size_t k, bool with_points) {
    FoundFrame read = supply(k, with_points);
    if (poses[k] && read.frame.moment) read.frame.moment->world_from_lidar = poses[k];
    return read;
  };
}

}  // namespace frustum::tracking
