#pragma once

#include <string>
#include <vector>

#include "results/output_folder.hpp"
#include "sources/sequences.hpp"
#include "tracking/tracked_frame.hpp"

namespace frustum::tracking {

/// What tracking reads.
struct TrackInput {
  const FrameSource& source;
  OutputFolder untracked;
  double min_score = 0;  ///< That of the run.
  /// Whether an id of the 2D boxes means the same object in every camera, as those of labels do.
  bool are_ids_shared = false;
};

/// The tracks of one sequence's results. It holds the boxes of all frames, but only a few scans.
class SequenceTracks {
 public:
  /// Reads the boxes. Their classes are added to `classes`, where that lacks them, and `next_id`
  /// is raised above their ids.
  SequenceTracks(const TrackInput& input, const Sequence& sequence,
                 std::vector<std::string>& classes, int& next_id, Reporter& reporter);

  /// Finds the tracks, and checks them against the scans. `on_scan` is called once for each frame.
  void Find(const TrackerOptions& options, int& next_id, const std::function<void()>& on_scan);

  const std::vector<Track>& Tracks() const { return tracks_; }
  /// Reads a frame's scan, with no images, and gives its tracked objects.
  std::pair<Frame, FrameObjects> ObjectsOf(std::size_t frame,
                                           std::span<const std::string> classes) const;

 private:
  void Observe(std::size_t frame, const FrameObjects& found, const Upright& upright,
               std::vector<std::string>& classes);
  void ListVisits(bool with_guesses);
  std::pair<Frame, FrameObjects> ReadUntracked(std::size_t frame) const;

  const TrackInput& input_;
  const Sequence& sequence_;
  std::vector<ObservedFrame> frames_;
  std::vector<std::vector<std::uint16_t>> instances_;  // For each observation.
  std::vector<Track> tracks_;
  std::vector<std::vector<Visit>> visits_;  // By frame.
};

}  // namespace frustum::tracking
