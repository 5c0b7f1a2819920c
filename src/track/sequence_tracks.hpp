#pragma once

#include <string>
#include <vector>

#include "core/frames.hpp"
#include "track/tracked_frame.hpp"

namespace frustum::tracking {

/// The default of `min_track_score` for the objects that the networks found.
inline constexpr double kDefaultTrackScore = 0.4;

/// A frame's scan and the objects that were found in it before tracking.
struct UntrackedFrame {
  Scan cloud;
  Upright upright;
  FrameObjects found;  ///< With an instance for each point.
};

/// The tracks of one recording. It keeps the boxes of all frames and no scan, so its caller goes
/// through the frames three times, in the order of time:
///
///     Observe() each frame, SettleIds(), Find()
///     Record(Look()) for each frame, Finish()
///     ObjectsOf() each frame
class SequenceTracks {
 public:
  /// `are_ids_shared` says that an id of the 2D boxes means the same object in every camera, as
  /// the ids of labels do.
  explicit SequenceTracks(bool are_ids_shared) : are_ids_shared_(are_ids_shared) {}

  /// Takes the next frame's boxes, and adds their classes to `classes` where it lacks them.
  void Observe(const Moment& moment, const Upright& upright, const FrameObjects& found,
               std::vector<std::string>& classes);
  /// Checks the ids that the input gave, and raises `next_id` above them.
  void SettleIds(int& next_id, Reporter& reporter);
  void Find(const TrackerOptions& options, int& next_id);

  /// What a frame's scan shows of the tracks. Several threads may call it at once.
  std::vector<Glimpse> Look(std::size_t frame, const UntrackedFrame& untracked) const;
  /// Takes the result of Look() for the next frame.
  void Record(std::span<const Glimpse> of_frame);
  /// Corrects the tracks by what the scans showed.
  void Finish();

  const std::vector<Track>& Tracks() const { return tracks_; }
  /// Several threads may call it at once.
  FrameObjects ObjectsOf(std::size_t frame, const UntrackedFrame& untracked,
                         std::span<const std::string> classes) const;
  /// Whether `found` can be the objects that Observe() was given for this frame.
  bool Fits(std::size_t frame, const FrameObjects& found) const {
    return instances_[frame].empty() || instances_[frame].back() <= found.objects.size();
  }

 private:
  void ListVisits(bool with_guesses);

  bool are_ids_shared_;
  std::vector<ObservedFrame> frames_;
  std::vector<std::vector<std::uint16_t>> instances_;  // For each observation.
  std::vector<Track> tracks_;
  std::vector<std::vector<Visit>> visits_;      // By frame.
  std::vector<std::vector<Glimpse>> glimpses_;  // By track.
  std::size_t frames_recorded_ = 0;
};

}  // namespace frustum::tracking
