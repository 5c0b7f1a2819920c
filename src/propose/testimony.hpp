#pragma once

#include <map>
#include <span>

#include "propose/proposer.hpp"

// Cameras are witnesses. A 2D box on a proposal backs it, and a clear view with no box refutes it.

namespace frustum {

/// A 2D box that scores this much can back a proposal, or show an object that the scan did not.
inline constexpr double kLeastBackingScore = 0.5;

/// A 3D box in a camera's upright image.
struct Outline {
  Box2d box;  ///< Clipped to the image. Empty if the camera does not face it.
  double depth = 0;
  /// In 0..1: whether it is large enough for a detector, and within the image.
  double clarity = 0;
};

std::vector<Outline> OutlinesIn(const View& view, std::span<const FrameObject> objects);

/// What one image says of one proposal.
struct Testimony {
  std::optional<Sighting> sighting{};  ///< The 2D box that backs it.
  std::string class_name{};            ///< That box's, or else the proposal's own.
  double score = 0;                    ///< That box's, or else 0.
  /// In 0..1: how surely the detector would have found it. It is low where the object is small, cut
  /// off, hidden or in the dark, or of a class that the detector lacks.
  double clarity = 0;
};

/// One testimony for each proposal. Clears the class of each of the view's `detections` that shows
/// a proposal, so that those which are left show what the scan missed. `detector_classes` are the
/// names that the detector can give.
std::vector<Testimony> Testify(const Frame& frame, std::size_t view,
                               std::span<const FrameObject> proposals,
                               std::vector<Detection>& detections,
                               std::span<const std::string> detector_classes,
                               const ProposerOptions& options);

/// Whether a camera agrees with the scans on the objects that they are sure of. One that is blind,
/// or wrongly calibrated, does not.
class Credibility {
 public:
  void Hear(const FrameObject& proposal, const Testimony& testimony);
  bool MayRefute() const { return backed_ > 0 && backed_ >= missed_; }
  /// Whether it has missed so many that its other boxes cannot be placed in the scans either.
  bool IsLost() const { return missed_ >= 3 + 3 * backed_; }

 private:
  double backed_ = 0;
  double missed_ = 0;
};

/// The testimonies on one object, from any cameras and frames.
class Verdict {
 public:
  void Hear(const Testimony& testimony, bool may_refute);
  /// Changes the score, and perhaps the class, of one of that object's proposals.
  void Apply(FrameObject& proposal) const;

 private:
  double backing_ = 0;
  std::map<std::string, double> refutations_;  // By the class that was not found.
  Testimony best_;
};

/// Puts the proposals' sightings back among the 2D boxes, each with its proposal's class and score,
/// so that the networks see such an object through the real camera too.
void RestoreSightings(std::span<const FrameObject> proposals, FrameDetections& detections);

/// Judges a frame's proposals by that frame's 2D boxes alone, and clears those that it uses.
void JudgeByCameras(const Frame& frame, std::span<FrameObject> proposals,
                    FrameDetections& detections, const ProposerOptions& options);

}  // namespace frustum
