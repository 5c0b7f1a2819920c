#pragma once

#include <vector>

#include "formats/weights/preprocessing.hpp"
#include "frustum/frame.hpp"
#include "propose/onnx/session.hpp"

namespace frustum {

/// The input that takes the image. Throws unless the model has one, and only known others.
const OnnxPort& ImagePortOf(const OnnxSignature& model);

/// A tensor for each of the model's inputs. A fixed batch is filled with copies of the image.
std::vector<FloatTensor> MakeInputs(const OnnxSignature& model, const Image& image,
                                    const Preprocessing& preprocessing, const Placement& placement);

}  // namespace frustum
