#pragma once

#include <functional>

#include "results/output_folder.hpp"
#include "sources/sequences.hpp"
#include "track/sequence_tracks.hpp"

namespace frustum::tracking {

/// What tracking reads.
struct TrackInput {
  const FrameSource& source;
  OutputFolder untracked;
  double min_score = 0;         ///< The run's `--min-score`.
  bool are_ids_shared = false;  ///< As in SequenceTracks.
};

/// Takes one sequence of a folder of results through SequenceTracks, reading frames in parallel.
class StoredSequence {
 public:
  /// Reads the boxes. Their classes are added to `classes`, where that lacks them, and `next_id`
  /// is raised above their ids.
  StoredSequence(const TrackInput& input, const Sequence& sequence,
                 std::vector<std::string>& classes, int& next_id, Reporter& reporter);

  /// Finds the tracks, and checks them against the scans. `on_scan` is called once for each frame.
  void Find(const TrackerOptions& options, int& next_id, const std::function<void()>& on_scan);

  const std::vector<Track>& Tracks() const { return tracks_.Tracks(); }
  /// Reads a frame's scan, with no images, and gives its tracked objects.
  std::pair<Frame, FrameObjects> ObjectsOf(std::size_t frame,
                                           std::span<const std::string> classes) const;

 private:
  // The frame that it returns has given its scan to the UntrackedFrame.
  std::pair<Frame, UntrackedFrame> Read(std::size_t frame) const;

  const TrackInput& input_;
  const Sequence& sequence_;
  SequenceTracks tracks_;
};

}  // namespace frustum::tracking
