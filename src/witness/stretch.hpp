#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"
#include "sources/sequences.hpp"

// A stretch is some seconds of one recording, whose proposals are linked and judged together. A
// chain is the proposals that show one object in a stretch.

namespace frustum::witness {

/// Cuts sequences into stretches, also at every hole.
std::vector<std::vector<TimedFrame>> CutIntoStretches(std::span<const Sequence> sequences);

struct StretchFrame {
  Frame blank;                    ///< With its up and moment, but with no scan and no pixels.
  std::vector<bool> has_image{};  ///< For each view. Stored boxes count as one.
  std::vector<FrameObject> proposals{};
  std::vector<std::size_t> chains{};  ///< For each proposal.
  /// Into the stretch's own world. It is estimated from the proposals if there are no poses.
  Transform world_from_upright = Transform::Identity();
  std::exception_ptr fault{};  ///< Why it cannot be labelled.
  std::vector<std::string> broken_images{};

  double Seconds() const { return blank.moment.value_or(Moment()).seconds; }
};

struct Stretch {
  /// Sorts the proposals into chains. One that is too weak to start a chain gets one by itself.
  void Link();

  std::vector<StretchFrame> frames;
  std::size_t chains = 0;
};

}  // namespace frustum::witness
