#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace frustum {

/// External data are weights that an ONNX model keeps in other files. Lists those files' locations,
/// which start at the model's folder. Throws an InputError if the model is cut short or is not
/// ONNX, or if one of the files is missing, cut short or outside the model's folder.
std::vector<std::string> ListExternalData(const std::filesystem::path& model);

}  // namespace frustum
