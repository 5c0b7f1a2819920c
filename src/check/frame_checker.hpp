#pragma once

#include <mutex>
#include <vector>

#include "check/verdicts.hpp"
#include "frustum/object.hpp"

namespace frustum {

/// Makes the check that a run makes of its recording, on frames that a caller labels one by one.
/// It looks at a rig's first frames, until their boxes bear the calibration out. After that it
/// looks only at a few frames in which most boxes gave no object. Several threads may use it at
/// once.
class FrameChecker {
 public:
  explicit FrameChecker(ModelProfile model);

  /// `found` is what labelling the frame gave.
  Findings Check(const Frame& frame, const FrameDetections& detections, const FrameObjects& found);

 private:
  struct KnownRig {
    std::vector<Calibration> calibrations;
    std::vector<Surveys> cameras;  // What its first frames showed. Empty once that is enough.
    int second_looks = 0;
  };

  // Null once there are too many rigs to tell apart.
  KnownRig* Recognise(const Frame& frame);
  Findings Survey(const Frame& frame, const FrameDetections& detections,
                  std::vector<Surveys>& cameras) const;

  ModelProfile model_;
  std::mutex mutex_;
  std::vector<KnownRig> rigs_;
};

}  // namespace frustum
