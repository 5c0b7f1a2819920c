#include "report/track_section.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/colors.hpp"
#include "core/upright.hpp"

namespace frustum {
namespace {

// What keeps the page small for a drive of any length.
constexpr std::size_t kMostMappedSequences = 4;
constexpr std::size_t kMostMappedFrames = 1200;
constexpr std::size_t kMostMappedTracks = 1500;
constexpr double kLeastMappedStep = 1;  // In metres.

// In the map's metres: the first scan's x points right, and its left points up the page.
struct MappedPath {
  void Add(const Eigen::Vector2d& place) {
    if (places.empty() || (place - places.back()).norm() >= kLeastMappedStep)
      places.push_back(place);
  }

  std::vector<Eigen::Vector2d> places;
  std::array<Eigen::Vector2d, 4> last_footprint;
  std::string class_name;
  std::size_t frames = 0;
  std::size_t filled = 0;
  double top_speed = 0;
};

class TrackMap {
 public:
  TrackMap(const FrameSource& source, std::span<const ResultFrame> frames) {
    const Transform map_from_world = MapFromWorld(source, frames[0]);
    for (const ResultFrame& frame : frames) {
      const Transform map_from_lidar = map_from_world * frame.Pose();
      const auto place = [&](const Eigen::Vector3d& point) {
        const Eigen::Vector3d moved = map_from_lidar * point;
        const Eigen::Vector2d on_page(moved.x(), -moved.y());
        bounds_.extend(on_page);
        return on_page;
      };
      vehicle_.Add(place(Eigen::Vector3d::Zero()));
      for (const FrameObject& object : frame.objects) {
        if (!object.track || object.status != ObjectStatus::kKept ||
            (paths_.size() == kMostMappedTracks && !paths_.contains(*object.track)))
          continue;
        MappedPath& path = paths_[*object.track];
        path.Add(place(object.box.center));
        const std::array corners = object.box.Corners();
        std::transform(corners.begin(), corners.begin() + 4, path.last_footprint.begin(), place);
        path.class_name = object.class_name;
        ++path.frames;
        if (object.is_filled) ++path.filled;
        path.top_speed =
            std::max(path.top_speed, object.velocity.value_or(Eigen::Vector3d::Zero()).norm());
      }
    }
  }

  std::string Figure(std::string_view name) const {
    constexpr double kMapMargin = 5;
    const Eigen::Vector2d corner = bounds_.min().array() - kMapMargin;
    const Eigen::Vector2d size = bounds_.sizes().array() + 2 * kMapMargin;
    std::string shapes = fmt::format(
        R"(<g class="truth"><title>Your vehicle</title><path d="{}"/></g>)", Line(vehicle_.places));
    for (const auto& [track, path] : paths_) {
      shapes += fmt::format(
          R"(<g class="found" style="color:#{:02x}"><title>Track {}: {}, {} of which {} filled in, up to {:.1f} m/s</title><path d="{}{}z"/></g>)",
          fmt::join(InstanceColor(track), ""), track, Escaped(path.class_name),
          Counted(path.frames, "scene"), path.filled, path.top_speed, Line(path.places),
          Line(path.last_footprint));
    }
    return fmt::format(
        R"(<figure class="card"><div class="view map"><svg viewBox="{:.1f} {:.1f}" role="img" aria-label="Tracks from above">{}</svg></div>)"
        R"(<figcaption>{}{}{}, over {:.0f} by {:.0f} m</figcaption></figure>)",
        fmt::join(corner, " "), fmt::join(size, " "), shapes, Escaped(name),
        name.empty() ? "" : ": ", Counted(paths_.size(), "track"), size.x(), size.y());
  }

 private:
  static std::string Line(std::span<const Eigen::Vector2d> places) {
    std::string line;
    for (const Eigen::Vector2d& place : places)
      line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', place.x(), place.y());
    return line;
  }

  MappedPath vehicle_;
  std::map<int, MappedPath> paths_;
  Eigen::AlignedBox2d bounds_;
};

}  // namespace

Transform MapFromWorld(const FrameSource& source, const ResultFrame& first) {
  const Upright upright(source.ReadBlankFrame(first.id));
  return Transform(upright.Axes(0).transpose()) * first.Pose().inverse();
}

std::string FormatTrackMaps(const FrameSource& source, const TrackingSummary& tracking,
                            std::span<const ResultFrame> frames) {
  std::string html = Paragraph(fmt::format(
      "{}, with {} filled in where the detector missed them. Each line is an object's path, and "
      "ends in its last box. {}",
      Counted(tracking.tracks, "track"), Grouped(tracking.filled) + " boxes",
      tracking.has_poses
          ? "The dashed line is your vehicle's path."
          : "There are no poses, so paths and speeds are relative to your vehicle."));
  const std::vector sequences = SplitSequences(frames);
  bool is_cut = sequences.size() > kMostMappedSequences;
  for (const std::span<const ResultFrame> own :
       std::span(sequences).first(std::min(sequences.size(), kMostMappedSequences))) {
    is_cut = is_cut || own.size() > kMostMappedFrames;
    html += TrackMap(source, own.first(std::min(own.size(), kMostMappedFrames)))
                .Figure(own[0].sequence);
  }
  if (is_cut) {
    html += Paragraph(fmt::format("Only the first {} scenes of the first {} sequences are drawn.",
                                  Grouped(kMostMappedFrames), kMostMappedSequences));
  }
  return html;
}

}  // namespace frustum
