#pragma once

#include <vector>

#include "core/labelled_scan.hpp"
#include "core/random.hpp"
#include "frustum/frame.hpp"

namespace frustum::sim {

struct TownFrame {
  LabelledScan scan;  ///< Its objects have tracks.
  Moment moment;      ///< With the true pose.
};

/// A few seconds in a random town, at 2 to 20 scans a second. The rig stands or drives. Road users
/// park, wait, drive, turn, brake and walk, and none passes through another thing.
std::vector<TownFrame> SimulateTownDrive(Random random);

}  // namespace frustum::sim
