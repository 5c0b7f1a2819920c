#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/frustum.hpp"
#include "core/kitti_label.hpp"
#include "frustum/object.hpp"

// The seams between the modules. Every function here may be called from several threads at once.

namespace frustum {

/// Frames by id. A frame that cannot be read throws an InputError. A camera is known by its place
/// among the frame's views.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  virtual Frame ReadFrame(const std::string& id) const = 0;
  /// The labelled objects that a camera sees, as KITTI would have them.
  virtual std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const = 0;
};

/// How much of an image is used.
enum class ImageNeed : std::uint8_t { kNothing, kSize, kPixels };

/// A 2D box that gave no object.
struct SkippedBox {
  std::string scene;
  Detection detection;
  std::string reason;
  std::string camera;  ///< Empty unless the rig has several.
};

/// Another program's objects in the LiDAR frame. Unset where there is no such program.
using Boxes3d = std::optional<std::vector<FrameObject>>;

/// Supplies the 2D boxes of a frame, with the class names that their maker gave them.
class Detector {
 public:
  virtual ~Detector() = default;
  virtual std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                        const View& view) const = 0;
  virtual ImageNeed Needs() const = 0;
  /// A text that is quick to get, and changes with all that Detect() depends on beside the frame.
  virtual std::string Stamp(const std::string& id) const = 0;
  /// Whether it keeps its boxes in files, and one of this frame's is missing.
  virtual bool LacksFiles(const std::string& /*id*/) const { return false; }

  virtual Boxes3d Detect3d(const std::string& /*id*/) const { return std::nullopt; }
  /// The errors of the frame's images that it tried to read for itself, and could not.
  virtual std::vector<std::string> BrokenImages(const std::string& /*id*/) const { return {}; }
  /// The first of the frames that it works on together with this one. One rank takes all of them.
  virtual std::string GroupOf(const std::string& id) const { return id; }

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
  virtual bool UsesColor() const { return true; }
  /// Whether it says if a frustum holds an object, and of which class.
  virtual bool Verifies() const { return false; }
  /// What does the arithmetic, for a run's summary: for example "fused CPU kernels".
  virtual std::string Path() const { return {}; }
  /// One estimate for each frustum. None may be empty.
  virtual std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const = 0;
};

}  // namespace frustum
