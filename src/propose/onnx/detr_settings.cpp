#include "propose/onnx/detr_settings.hpp"

#include "formats/weights/config_object.hpp"
#include "io/yaml.hpp"
#include "propose/onnx/class_names.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

std::optional<std::filesystem::path> FileNear(const std::filesystem::path& model,
                                              const char* name) {
  std::error_code ignored;
  const auto folder = std::filesystem::weakly_canonical(absolute(model).parent_path(), ignored);
  for (const auto& place : {folder, folder.parent_path()}) {
    if (is_regular_file(place / name, ignored)) return place / name;
  }
  return std::nullopt;
}

}  // namespace

ConfigFiles ConfigFiles::Near(const std::filesystem::path& onnx_file) {
  return {FileNear(onnx_file, "config.json"), FileNear(onnx_file, "preprocessor_config.json")};
}

ModelConfig ReadModelConfig(const std::filesystem::path& path) {
  const ConfigObject config(ReadYamlOrJson(path), path);
  const nlohmann::json type = config.Member("model_type");
  if (!type.is_string()) return {};  // Some other program's file of this common name.
  return {type.get<std::string>(), NamesByNumber(config.Member("id2label"), path)};
}

void ApplyRfDetrMetadata(const OnnxSignature& model, DetectorForm& form) {
  const std::string text = MetadataOf(model, "rfdetr_inference");
  if (text.empty()) return;
  const ConfigObject config(ParseJson(text, model.file), model.file);
  config.ReadColor("means", form.preprocessing.mean);
  config.ReadColor("stds", form.preprocessing.deviation);
  if (config.Flag("resize_antialias", false)) form.preprocessing.resize = Resize::kSmoothPyTorch;
  if (config.Has("num_select")) {
    form.decoding.max_boxes = static_cast<int>(config.Number("num_select", 1, 100'000));
  }
  form.names = NamesByNumber(config.Member("class_id_to_name"), model.file);
}

}  // namespace frustum
