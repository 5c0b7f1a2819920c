#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "propose/onnx/detector_form.hpp"

namespace frustum {

/// Reads a list of names, or an object whose keys are class numbers. Null gives no names.
std::map<int, std::string> NamesByNumber(const nlohmann::json& names,
                                         const std::filesystem::path& origin);

/// One more than the highest number that has a name.
int ClassCountOf(const std::map<int, std::string>& names);

/// The detector's classes, each with the model's number as its id. The names are the user's, or
/// else the model's, or else COCO's. Numbers that stand for no class are left out.
std::vector<Category> NameClasses(const OnnxSignature& model, const DetectorForm& form,
                                  const std::vector<std::string>& given, Reporter& reporter);

}  // namespace frustum
