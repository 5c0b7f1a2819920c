#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "core/reporter.hpp"
#include "propose/decoding.hpp"
#include "propose/onnx/model_inputs.hpp"
#include "propose/onnx/session.hpp"

// A detector's form is all that it takes to use it: what goes in, what comes out, and its classes.

namespace frustum {

/// What a user says about an ONNX detector. docs/detectors.md describes the settings.
struct OnnxSettings {
  std::string family;  ///< Empty to tell it from the model.
  double min_score = Decoding().min_score;
  std::optional<double> nms_iou;
  std::optional<int> max_boxes;
  std::optional<int> class_count;
  std::optional<bool> normalize;
  std::optional<bool> boxes_span_padding;
  std::optional<int> size;
  std::vector<std::string> class_names;

  static OnnxSettings From(const ImageModelOptions& options);
  void Check() const;
};

struct DetectorForm {
  Preprocessing preprocessing;
  std::vector<std::string> outputs;  ///< Their names, in the order of the decoding's layout.
  Decoding decoding;                 ///< Its class count is 0 if the model does not tell it.
  /// What the model or the files beside it call its classes, by number. May have gaps, or be empty.
  std::map<int, std::string> names;
  /// RF-DETR has one logit more than it has classes.
  bool has_spare_class = false;
  /// False if the model gives its boxes as shares of the image, and not of the padded canvas.
  bool boxes_span_padding = true;
};

/// Tells the form from the model and the files beside it, and applies the user's settings.
/// Each assumption goes to the reporter.
DetectorForm RecognizeForm(const OnnxSession& session, const OnnxSettings& settings,
                           Reporter& reporter);

/// For the families: fits a rule to the model's input, and to the size that the user asks for.
void SettleSize(PlacementRule& rule, const OnnxSignature& model, std::optional<int> size);

/// For the families: the model's signature, in which the form's outputs have their real shapes.
/// Where the model does not declare them, it is run on a blank image.
OnnxSignature WithRealShapes(const OnnxSession& session, const DetectorForm& form);

/// The form of a model of the DETR family. Empty for a model whose outputs have other names.
std::optional<DetectorForm> RecognizeDetr(const OnnxSession& session, const OnnxSettings& settings,
                                          Reporter& reporter);

/// The form of an export by the `ultralytics` or the `yolov5` package. Empty for a model whose
/// inputs and outputs are unlike theirs.
std::optional<DetectorForm> RecognizeUltralytics(const OnnxSession& session,
                                                 const OnnxSettings& settings, Reporter& reporter);

}  // namespace frustum
