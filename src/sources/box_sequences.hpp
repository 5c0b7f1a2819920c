#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/kitti_label.hpp"

// KITTI's lines, sorted by sequence and frame, with no scans or calibrations.

namespace frustum {

/// A frame's number must be under this.
inline constexpr int kMaxSequenceFrames = 1'000'000;

struct BoxSequence {
  std::string name;
  std::filesystem::path origin;                   ///< Its file or folder.
  std::map<int, std::vector<KittiLabel>> frames;  ///< By number. Those with no line may be absent.
};

/// Whether `folder` has files in KITTI's tracking form, whose lines start with a frame and a track.
bool HoldsTrackingFiles(const std::filesystem::path& folder);

/// Reads one file in KITTI's tracking form, or a folder of them. It also reads a folder with a file
/// of object lines for each frame, named by the frame's number, or a folder of such folders.
/// A split names the sequences to read, which must all be there.
std::vector<BoxSequence> ReadBoxSequences(const std::filesystem::path& path,
                                          const std::optional<std::filesystem::path>& split);

}  // namespace frustum
