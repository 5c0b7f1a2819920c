#pragma once

#include "train/training/tracks/labelled_track.hpp"
#include "train/training/train_summary.hpp"

namespace frustum {

/// Scores the refined tracks, beside the tracks as they came to the refiner.
Validation ValidateTracks(std::span<const LabelledTrack> tracks,
                          std::span<const tracking::Refinement> refinements);

}  // namespace frustum
