#include "train/training/tracks/track_validation.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/road_classes.hpp"
#include "frustum/tracker_options.hpp"

namespace frustum {
namespace {

double Percent(double part, double whole) { return 100 * part / std::max(whole, 1.0); }

struct ClassTally {
  void Add(const TrackScore& score) {
    boxes += score.boxes;
    right += score.right;
    backwards += score.backwards;
    ious += score.ious;
  }

  double boxes = 0;
  double right = 0;
  double backwards = 0;
  double ious = 0;
};

// A kept track's confidence, and whether it deserves it.
using Forecast = std::pair<double, bool>;

// The share of the unsound tracks that are in the least confident third, and the mean gap between
// the confidence and the truth in each tenth.
std::pair<double, double> ScoreForecasts(std::vector<Forecast> forecasts) {
  std::ranges::sort(forecasts);
  const auto unsound = [](std::span<const Forecast> part) {
    return static_cast<double>(std::ranges::count(part, false, &Forecast::second));
  };
  std::array<double, 10> gaps{};
  for (std::size_t k = 0; k < forecasts.size(); ++k)
    gaps.at(gaps.size() * k / forecasts.size()) +=
        forecasts[k].first - (forecasts[k].second ? 1 : 0);
  double gap = 0;
  for (const double one : gaps) gap += std::abs(one);
  return {Percent(unsound(std::span(forecasts).first(forecasts.size() / 3)), unsound(forecasts)),
          Percent(gap, static_cast<double>(forecasts.size()))};
}

}  // namespace

Validation ValidateTracks(std::span<const LabelledTrack> tracks,
                          std::span<const tracking::Refinement> refinements) {
  std::map<int, std::pair<ClassTally, ClassTally>> classes;  // Before and after.
  std::vector<Forecast> forecasts;
  double right = 0;
  double counted = 0;
  for (std::size_t k = 0; k < tracks.size(); ++k) {
    const LabelledTrack& track = tracks[k];
    const tracking::Refinement& refined = refinements[k];
    const TrackScore score = ScoreTrack(track, refined);
    const bool is_kept = refined.presence >= TrackerOptions().min_track_score;
    if (is_kept) right += score.right;
    if (is_kept || track.IsObject()) counted += score.boxes;
    if (is_kept && score.boxes > 0)
      forecasts.emplace_back(refined.presence * refined.soundness, score.is_sound);
    if (!track.IsObject()) continue;
    const tracking::Refinement unchanged{
        track.sample.class_index,
        std::vector(track.truths.size(), tracking::RelativeBox{.size = track.sample.size})};
    classes[track.true_class].first.Add(ScoreTrack(track, unchanged));
    classes[track.true_class].second.Add(score);
  }
  const auto [caught, gap] = ScoreForecasts(std::move(forecasts));
  Validation validation{Percent(right, counted)};
  validation.metrics = {
      {"val/ready", validation.score}, {"val/caught", caught}, {"val/calibration", gap}};
  validation.text = fmt::format(
      "ready {:.1f}, {:.1f}% of the unsound tracks in the least confident third, confidence off by "
      "{:.1f}",
      validation.score, caught, gap);
  for (const auto& [index, tallies] : classes) {
    const auto& [before, after] = tallies;
    const std::string name = RoadClasses()[index];
    validation.metrics.emplace_back(fmt::format("val/{}/right", name),
                                    Percent(after.right, after.boxes));
    validation.details += fmt::format(
        "\n  {}, {} boxes: right {:.1f} to {:.1f}, IoU {:.1f} to {:.1f}, backwards {:.1f} to "
        "{:.1f}",
        name, after.boxes, Percent(before.right, before.boxes), Percent(after.right, after.boxes),
        Percent(before.ious, before.boxes), Percent(after.ious, after.boxes),
        Percent(before.backwards, before.boxes), Percent(after.backwards, after.boxes));
  }
  return validation;
}

}  // namespace frustum
