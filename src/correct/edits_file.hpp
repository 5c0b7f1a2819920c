#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <Eigen/Core>

// The edits file, which the review page saves and a person may write.

namespace frustum {

inline constexpr int kEditsVersion = 1;
inline constexpr std::size_t kMaxEditsBytes = std::size_t{16} << 20;
/// The limits of a side of a box, and of a move, in metres.
inline constexpr double kLeastEditedSide = 0.01;
inline constexpr double kMostEditedSide = 100;

/// What a person asks of a whole track. The members apply in their order.
struct TrackEdit {
  int track = 0;
  std::optional<std::string> sequence{};  ///< It is needed where sequences share the id.
  bool keeps = false;
  std::optional<int> join{};  ///< The track that becomes a part of this one.
  bool extends = false;       ///< Into the frames in which its place has points.
  std::optional<Eigen::Vector3d> size{};
  std::optional<Eigen::Vector3d> move{};  ///< Forward, left and up, as each box faces.
  std::optional<double> turn{};           ///< To the left, in radians.
  bool flips = false;
  std::optional<std::string> class_name{};
  bool deletes = false;
};

struct TrackEdits {
  std::filesystem::path origin;
  std::optional<std::string> stamp{};  ///< StampOfTracks() of the results that they were made for.
  std::vector<TrackEdit> edits{};
};

/// Unset for what must be labels: a folder, a zip file, or Datumaro's JSON file.
std::optional<TrackEdits> ReadTrackEdits(const std::filesystem::path& path);

}  // namespace frustum
