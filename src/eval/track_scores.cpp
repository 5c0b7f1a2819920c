#include "eval/track_scores.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

namespace frustum {
namespace {

// An IoU that equals a threshold reaches it, however it was rounded.
constexpr double kIouRounding = 1e-12;

using TrackPair = std::pair<int, int>;  // A label's track and a result's.

TrackPair TracksOf(const TrackedObjects& frame, const WeightedPair& pair) {
  return {frame.truths[pair.row], frame.found[pair.column]};
}

// The best pairs by `gain_of(overlap)`, each with its IoU.
template <typename GainOf>
std::vector<WeightedPair> MatchBy(const TrackedObjects& frame, const GainOf& gain_of) {
  std::vector<WeightedPair> candidates = frame.overlaps;
  std::map<std::pair<std::size_t, std::size_t>, double> ious;
  for (WeightedPair& pair : candidates) {
    ious[{pair.row, pair.column}] = pair.gain;
    pair.gain = gain_of(pair);
  }
  std::vector<WeightedPair> best = BestPairs(candidates);
  for (WeightedPair& pair : best) pair.gain = ious[{pair.row, pair.column}];
  return best;
}

// In how many frames each pair of tracks may be the same, where a contested overlap counts in part.
std::map<TrackPair, double> SharedFrames(std::span<const TrackedObjects> frames) {
  std::map<TrackPair, double> shared;
  for (const TrackedObjects& frame : frames) {
    std::vector<double> of_truth(frame.truths.size());
    std::vector<double> of_found(frame.found.size());
    for (const auto& [row, column, iou] : frame.overlaps) {
      of_truth[row] += iou;
      of_found[column] += iou;
    }
    for (const WeightedPair& pair : frame.overlaps) {
      shared[TracksOf(frame, pair)] +=
          pair.gain / (of_truth[pair.row] + of_found[pair.column] - pair.gain);
    }
  }
  return shared;
}

}  // namespace

void TrackScores::AddSequence(std::span<const TrackedObjects> frames) {
  for (const TrackedObjects& frame : frames) {
    truths_ += frame.truths.size();
    found_ += frame.found.size();
  }
  AddHota(frames);
  AddClear(frames);
}

void TrackScores::AddHota(std::span<const TrackedObjects> frames) {
  std::map<int, double> truth_lengths;
  std::map<int, double> found_lengths;
  for (const TrackedObjects& frame : frames) {
    for (const int track : frame.truths) ++truth_lengths[track];
    for (const int track : frame.found) ++found_lengths[track];
  }
  const auto iou_in_time = [&](const TrackPair& tracks, double both) {
    return both / (truth_lengths[tracks.first] + found_lengths[tracks.second] - both);
  };
  std::map<TrackPair, double> shared = SharedFrames(frames);
  std::map<TrackPair, std::array<double, kLevels>> hits;
  for (const TrackedObjects& frame : frames) {
    const auto gain_of = [&](const WeightedPair& pair) {
      return pair.gain * iou_in_time(TracksOf(frame, pair), shared[TracksOf(frame, pair)]);
    };
    for (const WeightedPair& pair : MatchBy(frame, gain_of)) {
      std::array<double, kLevels>& of_pair = hits[TracksOf(frame, pair)];
      for (std::size_t level = 0; level < kLevels; ++level) {
        if (pair.gain >= 0.05 * static_cast<double>(level + 1) - kIouRounding) ++of_pair.at(level);
      }
    }
  }
  for (const auto& [tracks, of_pair] : hits) {
    for (std::size_t level = 0; level < kLevels; ++level) {
      hits_.at(level) += of_pair.at(level);
      association_sums_.at(level) += of_pair.at(level) * iou_in_time(tracks, of_pair.at(level));
    }
  }
}

// A match of the frame before is kept for as long as its IoU is at least a half.
void TrackScores::AddClear(std::span<const TrackedObjects> frames) {
  constexpr double kKeeping = 1000;
  std::map<int, int> last_match;
  std::map<int, int> in_frame_before;
  for (const TrackedObjects& frame : frames) {
    if (frame.truths.empty() || frame.found.empty()) continue;
    const std::vector<WeightedPair> matches = MatchBy(frame, [&](const WeightedPair& pair) {
      const auto [truth, track] = TracksOf(frame, pair);
      const bool goes_on = in_frame_before.contains(truth) && in_frame_before[truth] == track;
      return pair.gain < 0.5 - kIouRounding ? 0 : pair.gain + (goes_on ? kKeeping : 0);
    });
    in_frame_before.clear();
    for (const WeightedPair& pair : matches) {
      const auto [truth, track] = TracksOf(frame, pair);
      if (last_match.contains(truth) && last_match[truth] != track) ++switches_;
      last_match[truth] = in_frame_before[truth] = track;
    }
    matches_ += matches.size();
  }
}

std::optional<double> TrackScores::MeanOverLevels(double detection_power,
                                                  double association_power) const {
  if (truths_ == 0) return std::nullopt;
  double sum = 0;
  for (std::size_t level = 0; level < kLevels; ++level) {
    const double hits = hits_.at(level);
    sum += std::pow(hits / (static_cast<double>(truths_ + found_) - hits), detection_power) *
           std::pow(association_sums_.at(level) / std::max(hits, 1.0), association_power);
  }
  return 100 * sum / kLevels;
}

std::optional<double> TrackScores::Mota() const {
  if (truths_ == 0) return std::nullopt;
  const std::size_t errors = truths_ + found_ - 2 * matches_ + switches_;
  return 100 * (1 - static_cast<double>(errors) / static_cast<double>(truths_));
}

std::string FormatTrackTable(const NamedTrackScores& scores) {
  constexpr std::string_view kRow = "{:<17}{:>11}{:>11}{:>11}{:>11}{:>11}{:>13}\n";
  const auto cell = [](std::optional<double> figure) {
    return figure ? fmt::format("{:.2f}", *figure) : "-";
  };
  std::string text =
      fmt::format(kRow, "Tracks", "Objects", "HOTA", "DetA", "AssA", "MOTA", "Id switches");
  for (auto [name, one] : scores) {
    std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
    text += fmt::format(kRow, name, one.Objects(), cell(one.Hota()), cell(one.DetectionAccuracy()),
                        cell(one.AssociationAccuracy()), cell(one.Mota()), one.IdSwitches());
  }
  return text;
}

OrderedJson TrackScoresJson(const TrackScores& scores) {
  const auto figure = [](std::optional<double> value) {
    return value ? OrderedJson(*value) : OrderedJson();
  };
  return {{"hota", figure(scores.Hota())},
          {"det_a", figure(scores.DetectionAccuracy())},
          {"ass_a", figure(scores.AssociationAccuracy())},
          {"mota", figure(scores.Mota())},
          {"id_switches", scores.IdSwitches()}};
}

}  // namespace frustum
