#pragma once

#include "engine/tracks/track_net.hpp"
#include "track/track_sample.hpp"

// From a track's sample to the refiner's inputs, and from its outputs to boxes.

namespace frustum::tracking {

/// What one unit of an output means: the logarithm of a size's growth, a shift for each root of a
/// metre of that size, and a turn in radians.
inline constexpr float kRefinerUnit = 0.1F;

TrackInputs EncodeTrack(const TrackSample& sample);

struct Refinement {
  int class_index = -1;            ///< One that the labeller gave the track in some frame.
  std::vector<RelativeBox> boxes;  ///< For each view. They have one size, and one front.
  double presence = 0;             ///< The chance that it is an object.
  double soundness = 0;            ///< The chance that it then needs no correction.
};

Refinement DecodeTrack(const TrackSample& sample, const TrackOutputs& outputs);

}  // namespace frustum::tracking
