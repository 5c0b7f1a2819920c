#pragma once

#include <optional>

#include "propose/onnx/detector_form.hpp"

namespace frustum {

/// The form of an export by the `ultralytics` or the `yolov5` package. Empty for a model whose
/// inputs and outputs are unlike theirs.
std::optional<DetectorForm> RecognizeUltralytics(const OnnxSession& session,
                                                 const OnnxSettings& settings, Reporter& reporter);

}  // namespace frustum
