#include "engine/detr/detr_files.hpp"

#include <regex>

#include <fmt/format.h>

#include "formats/weights/safetensors.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "io/yaml.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kWidestLayer = 8192;
constexpr int kMostDetrLayers = 64;

// The package's versions and its two kinds of ResNet name the same tensors differently.
class DetrRenamer {
 public:
  DetrRenamer() {
    Add(R"(^model\.backbone\.(conv_encoder\.)?model\.)", "backbone.");
    Add(R"(\.o_proj\.)", ".out_proj.");
    Add(R"(\.mlp\.fc)", ".fc");
    Add(R"(embedder\.embedder\.)", "layer.0.");
    Add(R"(shortcut\.convolution)", "downsample.0");
    Add(R"(shortcut\.normalization)", "downsample.1");
    for (int k = 0; k < DetrShape::kStages; ++k) {
      Add(fmt::format(R"(encoder\.stages\.{}\.layers)", k), fmt::format("layer{}", k + 1));
      Add(fmt::format(R"(layer\.{}\.convolution)", k), fmt::format("conv{}", k + 1));
      Add(fmt::format(R"(layer\.{}\.normalization)", k), fmt::format("bn{}", k + 1));
    }
  }

  std::string operator()(std::string name) const {
    if (name.size() > 200) return name;  // None of DETR's is that long.
    for (const auto& [pattern, text] : rules_) name = std::regex_replace(name, pattern, text);
    return name;
  }

 private:
  void Add(const std::string& pattern, const std::string& text) {
    rules_.emplace_back(pattern, text);
  }

  std::vector<std::pair<std::regex, std::string>> rules_;
};

void RequirePlainDetr(const nlohmann::json& config, const fs::path& path) {
  if (config.value("model_type", "") != "detr") {
    throw InputError(path, fmt::format("has the model type {}, but only \"detr\" is read from a "
                                       "folder: export other detectors to ONNX",
                                       Quoted(config.value("model_type", ""))));
  }
  const std::vector<std::pair<std::string, nlohmann::json>> usual{
      {"/dilation", false},
      {"/position_embedding_type", "sine"},
      {"/activation_function", "relu"},
      {"/backbone_config/output_stride", 32},
      {"/backbone_config/hidden_act", "relu"},
      {"/backbone_config/downsample_in_bottleneck", false},
      {"/backbone_config/downsample_in_first_stage", false}};
  for (const auto& [key, value] : usual) {
    const nlohmann::json::json_pointer place(key);
    if (!config.contains(place) || config[place].is_null() || config[place] == value) continue;
    throw InputError(path,
                     fmt::format("{} is {}, but only {} is supported: export this model to ONNX",
                                 key.substr(1), Quoted(config[place].dump()), value.dump()));
  }
}

class DetrMeasurer {
 public:
  DetrMeasurer(const DetrFiles& files, const TensorFile& header) : files_(files), header_(header) {}

  std::int64_t Rows(const std::string& layer) const {
    const auto found = files_.stored_names.find(layer + ".weight");
    if (found == files_.stored_names.end() || header_.tensors.at(found->second).shape.empty()) {
      throw InputError(
          files_.weights_path,
          fmt::format("is not a DETR for detection on a ResNet: it has no {}.weight", layer));
    }
    const std::int64_t rows = header_.tensors.at(found->second).shape[0];
    if (rows >= 1 && rows <= kWidestLayer) return rows;
    throw InputError(files_.weights_path, fmt::format("{} has {} outputs, but must have 1 to {}",
                                                      layer, rows, kWidestLayer));
  }

  // Past the limit, the layers' tensors are found to be spare.
  int Count(const std::string& list, const std::string& member) const {
    int count = 0;
    while (count < kMostDetrLayers && Has(fmt::format("{}.{}.{}", list, count, member))) ++count;
    return count;
  }

  DetrShape::Backbone Backbone() const {
    DetrShape::Backbone shape{.stem_width = Rows("backbone.conv1"),
                              .has_bottlenecks = Has("backbone.layer1.0.conv3")};
    for (int k = 0; k < DetrShape::kStages; ++k) {
      const std::string stage = fmt::format("backbone.layer{}", k + 1);
      shape.widths[k] = Rows(stage + (shape.has_bottlenecks ? ".0.conv3" : ".0.conv2"));
      shape.blocks[k] = Count(stage, "conv1");
    }
    return shape;
  }

  DetrShape::Stack Stack(const std::string& name, const nlohmann::json& config) const {
    const std::string list = fmt::format("model.{}.layers", name);
    return {Count(list, "fc1"), config.value(name + "_attention_heads", 8), Rows(list + ".0.fc1")};
  }

 private:
  bool Has(const std::string& layer) const {
    return files_.stored_names.contains(layer + ".weight");
  }

  const DetrFiles& files_;
  const TensorFile& header_;
};

std::vector<Category> DetrCategories(const nlohmann::json& config, std::int64_t count) {
  std::vector<Category> categories;
  for (int id = 0; id < count; ++id) {
    std::string name =
        config.value(nlohmann::json::json_pointer(fmt::format("/id2label/{}", id)), "");
    if (name == fmt::format("LABEL_{}", id)) name.clear();  // The package's stand-in.
    categories.push_back({name, id});
  }
  return categories;
}

}  // namespace

DetrFiles ReadDetrFiles(const fs::path& folder) {
  const fs::path path = folder / "config.json";
  const nlohmann::json config = ReadYamlOrJson(path);
  DetrFiles files{.weights_path = folder / "model.safetensors"};
  try {
    RequirePlainDetr(config, path);
    if (const fs::path other = folder / "preprocessor_config.json";
        fs::exists(other) && !ApplyPreprocessorConfig(other, files.preprocessing)) {
      throw InputError(
          other, "only a bilinear resize is supported: do_resize must be true, and resample 2");
    }
    const DetrRenamer rename;
    const TensorFile header = SafetensorsReader(files.weights_path).Header();
    for (const auto& [name, tensor] : header.tensors) {
      if (!name.ends_with("num_batches_tracked")) files.stored_names[rename(name)] = name;
    }
    const DetrMeasurer measure(files, header);
    files.shape = {measure.Backbone(), measure.Rows("model.input_projection"),
                   measure.Rows("model.query_position_embeddings"),
                   measure.Stack("encoder", config), measure.Stack("decoder", config)};
    files.categories = DetrCategories(config, measure.Rows("class_labels_classifier") - 1);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, error.what());
  }
  for (const std::int64_t heads : {files.shape.encoder.heads, files.shape.decoder.heads}) {
    if (heads >= 1 && files.shape.width % heads == 0 && files.shape.width % 2 == 0) continue;
    throw InputError(path, fmt::format("{} attention heads do not suit a width of {}", heads,
                                       files.shape.width));
  }
  if (files.categories.empty()) throw InputError(files.weights_path, "has no classes");
  return files;
}

}  // namespace frustum
