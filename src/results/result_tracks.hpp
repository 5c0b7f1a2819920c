#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "results/output_folder.hpp"
#include "results/run_summary.hpp"

// A run's objects over all of its frames, and the tracks that they make up.

namespace frustum {

/// A frame's objects, without its scan.
struct ResultFrame {
  /// Where there is no pose, the LiDAR's own frame stands in for the world.
  Transform Pose() const { return moment.world_from_lidar.value_or(Transform::Identity()); }

  std::string id;
  std::string sequence;
  Moment moment;
  std::vector<FrameObject> objects;
};

enum class WhichObjects : bool { kAll, kOnTracks };

/// The frames that have results, one sequence after another and each in the order of time.
std::vector<ResultFrame> ReadResultFrames(const FrameSource& source, const OutputFolder& results,
                                          const RunSummary& run, WhichObjects which,
                                          Reporter& reporter);

/// The frames of each sequence.
template <typename Frame>
std::vector<std::span<Frame>> SplitSequences(std::span<Frame> frames) {
  std::vector<std::span<Frame>> sequences;
  for (; !frames.empty(); frames = frames.subspan(sequences.back().size())) {
    sequences.emplace_back(frames.begin(), std::ranges::find_if(frames, [&](const Frame& one) {
                             return one.sequence != frames[0].sequence;
                           }));
  }
  return sequences;
}

/// Where an object is among such frames.
struct ObjectPlace {
  const FrameObject& In(std::span<const ResultFrame> frames) const {
    return frames[frame].objects[object];
  }

  std::size_t frame = 0;
  std::size_t object = 0;
};

/// The kept objects of a sequence that have one `track`. A *rejected* track has only weak ones.
struct ResultTrack {
  std::string sequence;
  int id = 0;
  bool is_kept = true;
  std::string class_name;  ///< That of most of its objects.
  /// The lowest of its objects'. Where they have none, it is their mean score, but under 1.
  double confidence = 0;
  Eigen::Vector3d size = Eigen::Vector3d::Zero();  ///< That of its middle box in time.
  std::size_t filled = 0;
  std::vector<ObjectPlace> places;  ///< In the order of time. There is at least one.
};

/// The kept tracks, the most doubtful first, and then the rejected ones, the likeliest first.
std::vector<ResultTrack> ListTracks(std::span<const ResultFrame> frames);

/// Stands for the tracks' objects, so that edits can say which results they were made for.
std::string StampOfTracks(std::span<const ResultFrame> frames);

/// Writes `tracks.json` from the objects that the folder holds, and returns how many tracks
/// are kept. The folder's lock must be held.
std::size_t WriteTrackList(const FrameSource& source, const OutputFolder& results,
                           const RunSummary& run, Reporter& reporter);

}  // namespace frustum
