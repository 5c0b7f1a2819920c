#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/frustum.hpp"
#include "core/image_rows.hpp"
#include "core/kitti_label.hpp"

// The seams between the modules. Every function here may be called from several threads at once.

namespace frustum {

/// Frames by id. A frame that cannot be read throws an InputError. A camera is known by its place
/// among the frame's views.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  virtual Frame ReadFrame(const std::string& id) const = 0;
  /// Says which rows of a camera's image are wanted. The view has no pixels yet, and its
  /// calibration has the image's size.
  using RowChoice = std::function<ImageRows(std::size_t camera, const View&)>;
  /// ReadFrame(), but the images' other rows may be left black.
  virtual Frame ReadFrameRows(const std::string& id, const RowChoice& /*choose*/) const {
    return ReadFrame(id);
  }
  /// The labelled objects that a camera sees, as KITTI would have them.
  virtual std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const = 0;
  /// Unset for frames that are not those of a drive.
  virtual std::optional<Moment> MomentOf(const std::string& /*id*/) const { return std::nullopt; }
  /// A text that is quick to get, and changes whenever the frame or its moment would. Unset if
  /// there is none.
  virtual std::optional<std::string> Stamp(const std::string& /*id*/) const { return std::nullopt; }
};

/// A 2D box, the line of the file that it is from, and the track id that it has there.
struct BoxLine {
  Box2d box;
  std::size_t line = 0;
  std::optional<int> track;
};

/// Supplies the 2D boxes of a frame.
class Detector {
 public:
  virtual ~Detector() = default;
  virtual std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                        const View& view) const = 0;
  /// False if Detect() needs no more of an image than its size.
  virtual bool NeedsPixels() const { return true; }
  /// Those of its boxes that are from lines of a text file, or have track ids.
  virtual std::vector<BoxLine> Lines(const std::string& /*id*/, std::size_t /*camera*/,
                                     const View& /*view*/) const {
    return {};
  }
  /// As in FrameReader, for what Detect() depends on beside the frame.
  virtual std::optional<std::string> Stamp(const std::string& /*id*/) const { return std::nullopt; }
  /// Whether it keeps its boxes in files, and one of this frame's is missing.
  virtual bool LacksFiles(const std::string& /*id*/) const { return false; }

  virtual FrameDetections DetectAll(const Frame& frame) const {
    FrameDetections detections;
    for (const View& view : frame.views) {
      detections.push_back(Detect(frame.id, detections.size(), view));
    }
    return detections;
  }
};

struct FrustumEstimate {
  std::vector<float> foreground;  ///< For each point, the probability that it is on the object.
  KittiBox box;                   ///< In the frustum frame.
  std::optional<double> quality;  ///< In 0..1: how well the model expects the box to fit.
  /// From a model that verifies: the probability that the mask is that of such an object.
  std::optional<double> presence;
  /// Set if the points show that the object is of another class than its frustum.
  std::optional<int> corrected_class;
};

/// A point is on the object when its probability exceeds this.
inline constexpr float kForegroundThreshold = 0.5F;

/// Finds the object in each frustum.
class Segmenter {
 public:
  virtual ~Segmenter() = default;
  /// What `Frustum::class_index` counts through.
  virtual const std::vector<std::string>& Classes() const = 0;
  /// The near clip that the frustums are to be cut with.
  virtual double NearClip() const = 0;
  /// How far past each side of its 2D box a frustum is to reach, as a share of the box's size.
  virtual double Margin() const { return 0; }
  /// What does the arithmetic, for a run's summary: for example "fused CPU kernels".
  virtual std::string Path() const { return {}; }
  /// One estimate for each frustum. None may be empty.
  virtual std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const = 0;
};

}  // namespace frustum
