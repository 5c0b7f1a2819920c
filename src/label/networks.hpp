#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/classes.hpp"
#include "core/device.hpp"
#include "engine/spec_segmenter.hpp"
#include "propose/detectors.hpp"
#include "propose/image_models.hpp"

// The one place where the program, the library and the viewer set up the networks of inference.

namespace frustum {

struct NetworkOptions {
  /// A model file, a training run's folder or a bundled model's name. Unset for the default.
  std::optional<std::string> model;
  bool is_for_drive = false;  ///< Whether the frames are a drive's, which decides that default.
  /// The classes that are wanted, also such as the model has no name for. Empty for the model's
  /// own, and kAllClasses alone for those too that OpenDetector() finds among the 2D boxes.
  std::vector<std::string> classes;
  std::vector<std::string> more_classes;  ///< Wanted beside the model's own.
  /// Whether a model that verifies may change the class of a 2D box. It never changes a label's.
  bool corrects_classes = true;
  /// A model that finds the 2D boxes, as FindImageModel() takes it.
  std::optional<std::string> detector;
  bool uses_default_detector = false;  ///< Whether to take kDefaultDetector if that is unset.
  ImageModelOptions detector_options;
  DeviceOptions device;
  /// How many threads LibTorch and ONNX Runtime are to use for one call. For LibTorch that is a
  /// setting of the whole process, so the library leaves it unset.
  std::optional<int> threads;

  bool WantsAllClasses() const { return classes.size() == 1 && SameClass(classes[0], kAllClasses); }
  /// `kitti` for one camera, with boxes from files or from a Mask R-CNN, and
  /// KITTI's three classes. `road` for everything else.
  std::string_view DefaultModel() const;
  bool UsesDetector() const { return detector || uses_default_detector; }
  std::string DetectorName() const { return detector.value_or(std::string(kDefaultDetector)); }
};

/// The file of a model, or of the default model. Notes its terms.
std::filesystem::path ChooseModel(const NetworkOptions& options, Reporter& reporter);

/// The options' detector by itself, on the device that they choose.
DetectorModel OpenDetectorModel(const NetworkOptions& options, Reporter& reporter);

/// A segmenter and perhaps a detector's model. LibTorch is loaded only for what the engine cannot
/// do: a GPU, a detector that is not an ONNX file, or a device that is not to fuse.
class Networks {
 public:
  Networks(const NetworkOptions& options, Reporter& reporter);

  const Device& GetDevice() const { return device_; }
  const std::filesystem::path& ModelPath() const { return model_path_; }
  const Segmenter& GetSegmenter() const { return *segmenter_; }
  const ModelSpec& Spec() const { return segmenter_->Spec(); }
  /// Stands for all that a result depends on of the program, the segmenter and the device.
  std::string Stamp() const;

  /// From now on the detector's model keeps its boxes in `folder`. Returns that store.
  const KeptBoxes& KeepBoxesIn(const std::filesystem::path& folder);

  /// The detector's model if there is one, and otherwise the stored boxes. `source` must outlive
  /// it.
  std::unique_ptr<Detector> OpenDetector(const BoxOptions& boxes, const FrameSource& source,
                                         std::span<const std::string> ids, Reporter& reporter);

 private:
  void AddClasses(std::span<const std::string> names);
  void AllowCorrections(std::vector<std::string> names);

  bool wants_all_classes_;
  Device device_;
  std::filesystem::path model_path_;
  std::unique_ptr<SpecSegmenter> segmenter_;
  std::vector<std::string> corrections_;
  DetectorOptions detector_;
};

}  // namespace frustum
