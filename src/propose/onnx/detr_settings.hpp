#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "propose/onnx/detector_form.hpp"

// What the packages of the DETR family write about a model: the two JSON files of `transformers`,
// and the metadata of `rfdetr`.

namespace frustum {

/// The settings files that lie beside a model, or else one folder up.
struct ConfigFiles {
  std::optional<std::filesystem::path> model;         ///< config.json
  std::optional<std::filesystem::path> preprocessor;  ///< preprocessor_config.json

  static ConfigFiles Near(const std::filesystem::path& onnx_file);
};

struct ModelConfig {
  std::string model_type;
  std::map<int, std::string> names;
};

ModelConfig ReadModelConfig(const std::filesystem::path& path);

/// Changes what the metadata of newer exports by `rfdetr` states, and keeps the rest.
void ApplyRfDetrMetadata(const OnnxSignature& model, DetectorForm& form);

}  // namespace frustum
