#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/result_tracks.hpp"

// Labels that come back from an annotation tool take the place of their frames' results.

namespace frustum {

/// How far a corner of a box may move on its way through a tool, in metres. CVAT rounds boxes and
/// interpolates them, and the other tools keep them.
inline constexpr double kCvatDrift = 0.1;
inline constexpr double kFileDrift = 0.005;

struct ReturnedLabels {
  std::vector<FrameObject> objects;
  bool is_reviewed = false;  ///< A person is known to have looked at the frame.
  double drift = kFileDrift;
};

/// Unset for a frame that has no labels.
using LabelReader = std::function<std::optional<ReturnedLabels>(const std::string& id)>;

/// Gives each frame that has labels exactly their boxes and classes. A label takes over the rest
/// from the object that was in its place, and its track too unless it has one. Returns the frames
/// that a person has reviewed or changed.
std::vector<std::string> ApplyLabels(const LabelReader& read, std::span<ResultFrame> frames,
                                     Reporter& reporter);

/// The list's spelling of a class, which joins the list's end if it is new.
std::string EnlistClass(std::vector<std::string>& classes, const std::string& name);

}  // namespace frustum
