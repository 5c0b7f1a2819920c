#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frustum/frame.hpp"

namespace frustum {

struct BoxDetectorOptions {
  /// `detr`, which is downloaded on first use, or the path of a DETR's folder, of an `.onnx` file
  /// or of a Mask R-CNN.
  std::string model = "detr";
  /// The classes of the segmenter that will take the boxes: pass InstanceSegmenter::Classes(). The
  /// constructor then refuses a detector that knows none of them.
  std::vector<std::string> classes;
  std::optional<int> size;                 ///< The most pixels on an image's longer side.
  std::vector<std::string> model_classes;  ///< The detector's own class names, in its order.
  std::vector<std::string> settings;       ///< `KEY=VALUE` entries, as for `--detector-set`.
  std::vector<std::string> class_map;      ///< `FROM=TO` entries, each of which renames a class.
  std::string device = "auto";             ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";          ///< auto, fp32 or bf16.
  /// The library never prints. Instead, the constructor calls `on_note` to report a download or an
  /// assumption about the model, and `on_warning` to report something that may be wrong.
  std::function<void(std::string_view)> on_note;
  std::function<void(std::string_view)> on_warning;
};

/// A loaded model that finds 2D boxes in images. Copies share the model, and any number of threads
/// may call it at once. It throws the same kinds of error as InstanceSegmenter.
class BoxDetector {
 public:
  explicit BoxDetector(const BoxDetectorOptions& options = {});

  /// Finds the 2D boxes in an upright image, with the highest score first and with the detector's
  /// own names for their classes.
  std::vector<Detection> Detect(const Image& image) const;
  /// Finds the 2D boxes in every view of a frame. The detector sees each image turned upright, as
  /// its calibration says. A view with no image gets no boxes.
  FrameDetections DetectFrame(const Frame& frame) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace frustum
