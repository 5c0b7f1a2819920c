#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "formats/weights/preprocessing.hpp"

// A DETR's folder is what `save_pretrained()` of the `transformers` package writes: config.json,
// model.safetensors and perhaps preprocessor_config.json.

namespace frustum {

struct DetrShape {
  static constexpr int kStages = 4;

  struct Backbone {
    std::int64_t stem_width = 0;
    std::array<std::int64_t, kStages> widths{};  ///< Of each stage's output.
    std::array<int, kStages> blocks{};
    bool has_bottlenecks = true;
  };
  struct Stack {
    int layers = 0;
    std::int64_t heads = 0;
    std::int64_t hidden = 0;
  };

  Backbone backbone;
  std::int64_t width = 0;
  std::int64_t queries = 0;
  Stack encoder;
  Stack decoder;
};

struct DetrFiles {
  std::filesystem::path weights_path;
  DetrShape shape;
  std::vector<Category> categories;  ///< Without the last class, which stands for no object.
  Preprocessing preprocessing = Preprocessing::OfDetr();
  /// What the file calls each tensor, under the name that it has in `facebook/detr-resnet-50`. The
  /// ResNet's names start with `backbone.`.
  std::map<std::string, std::string> stored_names;
};

/// Throws an InputError for any variant of DETR that would be computed differently.
DetrFiles ReadDetrFiles(const std::filesystem::path& folder);

}  // namespace frustum
