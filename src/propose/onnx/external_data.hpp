#pragma once

#include <filesystem>
#include <vector>

namespace frustum {

/// External data are weights that an ONNX model keeps in other files. Lists those files. Throws an
/// InputError if the model is cut short or is not ONNX, or if one of the files is missing, cut
/// short or outside the model's folder.
std::vector<std::filesystem::path> ListExternalData(const std::filesystem::path& model);

}  // namespace frustum
