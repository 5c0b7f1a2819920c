#pragma once

#include <optional>

#include "propose/onnx/detector_form.hpp"

namespace frustum {

/// The form of a model of the DETR family. Empty for a model whose outputs have other names.
std::optional<DetectorForm> RecognizeDetr(const OnnxSession& session, const OnnxSettings& settings,
                                          Reporter& reporter);

}  // namespace frustum
