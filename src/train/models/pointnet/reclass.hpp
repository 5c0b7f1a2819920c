#pragma once

#include <filesystem>

#include "engine/model_spec.hpp"
#include "formats/weights/safetensors.hpp"

namespace frustum {

/// Rearranges the tensors of a model of `from` for the classes of `to`, which has the same
/// architecture. Each class starts with the weights of its namesake, or else of the class whose
/// size is nearest.
void Reclass(TensorFile& file, const ModelSpec& from, const ModelSpec& to,
             const std::filesystem::path& origin);

}  // namespace frustum
