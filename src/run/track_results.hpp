#pragma once

#include <optional>

#include "core/ranks.hpp"
#include "core/reporter.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/sequences.hpp"

namespace frustum {

struct TrackOptions {
  std::optional<double> min_track_score;  ///< As in TrackerOptions.
  bool redo = false;                     ///< Writes every frame again, and sets edited files aside.
  std::optional<std::string> refiner{};  ///< As in TrackerOptions.

  void Check() const;
};

/// Tracks these sequences of the results that `output` keeps as untracked, and writes the tracked
/// results and their summary in their place. `summary` is that of the untracked results, and comes
/// back as that of the tracked ones. The frames that an earlier call wrote from the same input are
/// not written again. Each rank takes a stretch of the frames. The first must hold the folder's
/// lock, and alone gets the whole summary.
RunSummary TrackResults(const FrameSource& source, std::span<const Sequence> sequences,
                        const OutputFolder& output, RunSummary summary, const TrackOptions& options,
                        Reporter& reporter, const Ranks& ranks = Ranks::Alone());

}  // namespace frustum
