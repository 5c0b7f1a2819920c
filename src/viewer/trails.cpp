#include "viewer/trails.hpp"

#include <rerun/archetypes/arrows3d.hpp>
#include <rerun/archetypes/line_strips3d.hpp>

#include "viewer/rerun_values.hpp"

namespace frustum::viewer {
namespace {

constexpr double kTrailSeconds = 3;
// An arrow ends where its object will be after this time.
constexpr double kArrowSeconds = 1;
constexpr double kLeastShownSpeed = 0.2;

}  // namespace

void Trails::Log(const Recorder& recorder, const Moment& moment, const FrameObjects& found) {
  for (auto& [track, marks] : marks_) {
    while (!marks.empty() && std::abs(moment.seconds - marks.front().seconds) > kTrailSeconds)
      marks.pop_front();
  }
  std::erase_if(marks_, [](const auto& entry) { return entry.second.empty(); });
  const Transform world_from_lidar = moment.world_from_lidar.value_or(Transform::Identity());
  const Transform lidar_from_world = world_from_lidar.inverse();
  std::vector<rerun::components::LineStrip3D> trails;
  std::vector<Color> trail_colors;
  std::vector<rerun::components::Position3D> origins;
  std::vector<rerun::components::Vector3D> arrows;
  std::vector<Color> arrow_colors;
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    const FrameObject& object = found.objects[k];
    if (!object.track || object.status != ObjectStatus::kKept) continue;
    std::deque<Mark>& marks = marks_[*object.track];
    marks.push_back({moment.seconds, world_from_lidar * object.box.center});
    std::vector<rerun::datatypes::Vec3D> points;
    points.reserve(marks.size());
    for (const Mark& mark : marks)
      points.push_back(ToRerun(Eigen::Vector3d(lidar_from_world * mark.place)));
    trails.emplace_back(std::move(points));
    trail_colors.push_back(ColorOf(found, k));
    if (!object.velocity || object.velocity->norm() < kLeastShownSpeed) continue;
    origins.emplace_back(ToRerun(object.box.center));
    arrows.emplace_back(ToRerun(Eigen::Vector3d(kArrowSeconds * *object.velocity)));
    arrow_colors.push_back(ColorOf(found, k));
  }
  if (trails.empty()) return;
  viewer::Log(recorder.Stream(), "world/lidar/trails",
              rerun::archetypes::LineStrips3D(trails)
                  .with_colors(trail_colors)
                  .with_radii(ScreenRadius(1)));
  viewer::Log(recorder.Stream(), "world/lidar/velocities",
              rerun::archetypes::Arrows3D::from_vectors(arrows)
                  .with_origins(origins)
                  .with_colors(arrow_colors)
                  .with_radii(ScreenRadius(1.5F)));
}

}  // namespace frustum::viewer
