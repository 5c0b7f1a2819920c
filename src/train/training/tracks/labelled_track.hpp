#pragma once

#include <optional>

#include "core/random.hpp"
#include "track/refiner_coding.hpp"

namespace frustum {

/// A track's sample, in which every view is pooled, and the object that it truly follows.
struct LabelledTrack {
  bool IsObject() const { return true_class >= 0; }

  tracking::TrackSample sample;
  int true_class = -1;
  /// For each view. Its size is zero where the track's box does not touch the object.
  std::vector<tracking::RelativeBox> truths{};
};

/// Mirrors, turns, scales, shifts and thins a track, and labels it in another data set's style.
void Augment(Random& random, LabelledTrack& track);

/// Whether `frustum eval` would count the view's box.
bool IsCounted(const tracking::TrackView& view);

struct TrackScore {
  int boxes = 0;  ///< Those that are counted.
  int right = 0;
  int backwards = 0;
  double ious = 0;
  /// Whether so few of its boxes are wrong that a reviewer would leave it.
  bool is_sound = false;
};

TrackScore ScoreTrack(const LabelledTrack& track, const tracking::Refinement& refined);

}  // namespace frustum
