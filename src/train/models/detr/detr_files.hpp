#pragma once

#include <filesystem>
#include <vector>

#include "core/image_objects.hpp"
#include "formats/weights/preprocessing.hpp"
#include "train/models/resnet.hpp"

// A DETR's folder is what `save_pretrained()` of the `transformers` package writes: config.json,
// model.safetensors and perhaps preprocessor_config.json.

namespace frustum {

struct DetrShape {
  struct Stack {
    int layers = 0;
    std::int64_t heads = 0;
    std::int64_t hidden = 0;
  };

  ResNet::Shape backbone;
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
  /// Under the names that `facebook/detr-resnet-50` has, but the ResNet's start with `backbone.`.
  std::map<std::string, StoredTensor> tensors;
};

/// Throws an InputError for any variant of DETR that would be computed differently.
DetrFiles ReadDetrFiles(const std::filesystem::path& folder);

}  // namespace frustum
