#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/ranks.hpp"
#include "core/reporter.hpp"
#include "track/tracked_frame.hpp"

namespace frustum::tracking {

/// A frame with the objects that were found in it before tracking.
struct FoundFrame {
  Frame frame;
  FrameObjects found;
};

/// Gives the frame of this number. It needs its scan and its points' instances only if
/// `with_points` is set, and never its images. Several threads may call it at once.
using FrameSupply = std::function<FoundFrame(std::size_t frame, bool with_points)>;

/// Takes each track with its sample in place of the refiner, on any thread.
using SampleSink = std::function<void(const Track&, TrackSample)>;

/// The file of the options' refiner.
std::filesystem::path RefinerFile(const TrackerOptions& options);

/// The tracks of a whole recording. It keeps every frame's boxes and no scan, so a recording need
/// not fit in memory.
class RefinedTracks {
 public:
  /// Reads each frame twice: to link the boxes, and to refine the tracks by the scans. The
  /// frames are numbered from 0, one sequence after another and each in the order of time. No track
  /// passes from one sequence to the next. `classes` are those that are to come first in Classes().
  RefinedTracks(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
                TrackerOptions options, std::vector<std::string> classes, Reporter& reporter,
                const SampleSink& sink = {}, const Ranks& ranks = Ranks::Alone());
  RefinedTracks(const RefinedTracks&) = delete;
  RefinedTracks& operator=(const RefinedTracks&) = delete;
  ~RefinedTracks() = default;

  /// Of the kept tracks, whose ids come before those of the rejected ones.
  std::size_t Count() const { return kept_tracks_; }
  const std::vector<std::string>& Classes() const { return classes_; }
  /// The tracked objects of a frame that has its points. Several threads may call it at once.
  FrameObjects ObjectsOf(std::size_t frame, const FoundFrame& untracked) const;

 private:
  void Link(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
            Reporter& reporter);
  void RefineByScans(const FrameSupply& supply, const SampleSink& sink, const Ranks& ranks,
                     Reporter& reporter);
  void NumberTracks();
  void WarnIfUnrelated(std::size_t sequences, Reporter& reporter) const;
  void ListVisits(bool with_guesses);
  TrackedFrame Visited(std::size_t frame, const FoundFrame& untracked) const;

  TrackerOptions options_;
  std::vector<std::string> classes_;
  std::vector<ObservedFrame> frames_;
  std::vector<std::vector<std::uint16_t>> instances_;  // For each frame's observations.
  std::size_t kept_ = 0;                               // How many of those were not weak.
  Protocol protocol_ = Protocol::kWhole;               // KITTI's labels cut off what sticks out.
  int first_free_id_ = 1;
  std::size_t kept_tracks_ = 0;
  std::vector<Track> tracks_;
  std::vector<std::vector<Visit>> visits_;  // By frame. They point into the tracks.
};

}  // namespace frustum::tracking
