#pragma once

#include <set>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"

namespace frustum {

/// A frame's corrected objects with their points. One that fills the volume of a kept object of
/// `before`, to within `drift` metres, keeps that one's points. Any other takes the points that lie
/// in it, but for the road's and those that such an object holds in its own box.
FrameObjects WithPoints(const Frame& frame, const FrameObjects& before,
                        std::vector<FrameObject> objects, double drift);

/// The objects without those of the `guessed` tracks that have hardly a point above the road.
std::vector<FrameObject> DropEmptyGuesses(const Frame& frame, FrameObjects found,
                                          const std::set<int>& guessed);

/// Undoes what tracking has done to the boxes and classes that a person gave to `untracked`, whose
/// objects have the same places in `tracked`.
void KeepCheckedBoxes(const Frame& frame, const FrameObjects& untracked, FrameObjects& tracked);

}  // namespace frustum
