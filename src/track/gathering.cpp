#include "track/gathering.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/random.hpp"
#include "core/road_classes.hpp"
#include "core/spread.hpp"
#include "engine/tracks/track_net.hpp"
#include "scan/ground.hpp"

namespace frustum::tracking {
namespace {

constexpr std::size_t kMostUnobservedViews = 6;
// The shares of a view's points that show the road, and the object's surroundings.
constexpr std::size_t kMostRoadPoints = 20;
constexpr std::size_t kMostOutsidePoints = 36;

using RankedPoints = std::vector<std::pair<std::uint64_t, SamplePoint>>;

std::uint64_t RankOf(const Eigen::Vector3f& point) {
  constexpr float kCellsPerMetre = 50;
  std::uint64_t rank = 0;
  for (const float value : point) rank = MixBits(rank + std::lrint(kCellsPerMetre * value));
  return rank;
}

void TakeFirst(RankedPoints& ranked, std::size_t most, std::vector<SamplePoint>& points) {
  const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::ranges::nth_element(ranked, end, {}, &RankedPoints::value_type::first);
  for (auto one = ranked.begin(); one != end; ++one) points.push_back(one->second);
}

}  // namespace

int RefinerClass(std::string_view name) {
  static const std::vector<std::string> kClasses = RoadClasses();
  return FindClass(std::span(kClasses).first(kTrackClasses), name).value_or(-1);
}

RelativeBox RelativeTo(const LidarBox& from, const LidarBox& box) {
  return {(from.axes.transpose() * (box.center - from.center)).cast<float>(),
          box.size.cast<float>(), static_cast<float>(WrapAngle(box.Yaw() - from.Yaw()))};
}

void ChoosePooledStates(Track& track) {
  std::vector<TrackState*> observed;
  std::vector<TrackState*> unobserved;
  for (TrackState& state : track.states)
    (state.observation ? observed : unobserved).push_back(&state);
  for (const std::size_t k : SpreadEvenly(unobserved.size(), kMostUnobservedViews))
    unobserved[k]->is_pooled = true;
  for (const std::size_t k : SpreadEvenly(observed.size(), kMostPooledViews - kMostUnobservedViews))
    observed[k]->is_pooled = true;
}

std::vector<SamplePoint> GatherPoints(const PointGrid& grid, const LidarBox& box, const Scan& scan,
                                      std::span<const std::uint16_t> point_instances,
                                      std::uint16_t instance) {
  using enum SamplePoint::Owner;
  constexpr float kMostMillimetres = 32'000;
  LidarBox longer = box;
  longer.size.x() *= 1 + 2 * kGatherLengthShare;
  const Eigen::Array3f half = box.size.cast<float>() / 2;
  RankedPoints road;
  RankedPoints outside;
  RankedPoints object;
  for (const auto& [index, place] : grid.Select(longer, kGatherMargin)) {
    const std::uint16_t owner = point_instances[index];
    const SamplePoint point{
        (1000 * place).cwiseMax(-kMostMillimetres).cwiseMin(kMostMillimetres).cast<std::int16_t>(),
        owner == 0          ? kNone
        : owner == instance ? kOwn
                            : kOther};
    const bool is_near = point.owner == kOwn || (place.array().abs() < half + 0.1F).all();
    (place.z() < kUnjudgedRoadBand - half.z() ? road
     : is_near                                ? object
                                              : outside)
        .emplace_back(RankOf(scan.points[index]), point);
  }
  std::vector<SamplePoint> points;
  TakeFirst(road, kMostRoadPoints, points);
  TakeFirst(outside, kMostOutsidePoints, points);
  TakeFirst(object, kMostViewPoints - points.size(), points);
  return points;
}

TrackSample MakeSample(const Track& track, std::string_view class_name,
                       std::vector<TrackView> views, std::span<const double> seconds) {
  std::erase_if(views, [&](const TrackView& view) { return track.states[view.state].is_guess; });
  for (TrackView& view : views) view.seconds = static_cast<float>(seconds[view.state] - seconds[0]);
  const auto is_observed = [](const TrackState& state) { return state.observation.has_value(); };
  return {
      {.class_index = RefinerClass(class_name),
       .size = track.states[0].box.size.cast<float>(),
       .is_parked = track.is_parked,
       .has_poses = track.clip.has_poses,
       .observations = static_cast<int>(std::ranges::count_if(track.states, is_observed)),
       .strong_observations = static_cast<int>(track.strong_observations),
       .states = static_cast<int>(std::ranges::count(track.states, false, &TrackState::is_guess)),
       .clip_frames = static_cast<int>(track.clip.frames),
       .period = static_cast<float>(track.clip.period)},
      std::move(views)};
}

}  // namespace frustum::tracking
