#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/object.hpp"

namespace frustum {

/// Where objects come from.
enum class Find : std::uint8_t {
  kLidar,    ///< The proposer finds them in the scan.
  kCameras,  ///< Each is behind a 2D box.
  kBoth,
};

/// The program, the viewer and the Python package take their defaults from here too.
struct SegmenterOptions {
  /// A model file, a training run's folder, or a bundled model: `road`, `sim`, or `kitti`, which is
  /// for non-commercial use only. Unset stands for the bundled `road`.
  std::optional<std::string> model{};
  std::string device = "auto";     ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";  ///< auto, fp32 or bf16.
  double min_score = 0.25;         ///< An object whose 2D box scores less gets no points.
  /// If 3D boxes of one class overlap by more than this IoU, only the best of them gets points.
  /// Unset stands for 0.1, since two solid objects hardly overlap at all, but see Protocol::kKitti.
  std::optional<double> nms_iou{};
  /// Is called if the constructor has to fall back to slower code, and if a frame seems wrong. If
  /// it is empty, a frame that is plainly wrong is an OptionError instead. The library never
  /// prints.
  std::function<void(std::string_view)> on_warning{};
  /// Further classes to segment, which the model was not trained on. Of the bundled models, only
  /// `road` accepts them.
  std::vector<std::string> more_classes{};
  /// Whether `road` may change the class of a detector's box when the points show a different
  /// class, such as a van that the detector called a car.
  bool corrects_classes = true;
  std::vector<std::string> classes{};  ///< Segments only these classes. Empty stands for all.
  bool fused = true;  ///< False runs LibTorch's plain operations in place of frustum's kernels.
  /// Unset stands for the cameras, and for the scan where a frame has no view.
  std::optional<Find> find{};
  /// A proposer's file or training run. Unset stands for the bundled one.
  std::optional<std::string> proposer{};
  std::optional<double> reach{};  ///< How far the proposer looks. Unset stands for 80 m.
};

class FrameChecker;
class Labeller;

/// A loaded model that labels points and fits 3D boxes. Copies share the model. Every error is a
/// frustum::Error, unless memory runs out or the device itself fails.
class InstanceSegmenter {
 public:
  explicit InstanceSegmenter(const SegmenterOptions& options = {});

  /// The classes that the model segments. A 2D box's class may differ from these in letter case.
  const std::vector<std::string>& Classes() const;

  /// Labels every point of a frame. Each 2D box that has a known class and contains a point gets a
  /// 3D box, and an object that several cameras see is returned once. Any number of threads may
  /// call this function at once. It checks that the scan, the calibrations and the boxes of a rig's
  /// first frames belong together: see SegmenterOptions::on_warning.
  FrameObjects SegmentFrame(const Frame& frame, const FrameDetections& detections) const;
  /// The same with the objects that the scan alone shows. The frame needs no view.
  FrameObjects SegmentFrame(const Frame& frame) const;

 private:
  std::shared_ptr<const Labeller> labeller_;
  std::shared_ptr<FrameChecker> checker_;
};

}  // namespace frustum
