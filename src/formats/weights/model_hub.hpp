#pragma once

#include <filesystem>
#include <string>

#include "core/reporter.hpp"

// Models of the Hugging Face Hub are downloaded on first use, as docs/detectors.md describes. One
// that is in a cache needs neither the network nor libcurl.

namespace frustum {

/// The weights that a user means: a file; a folder's `model.safetensors`; or that of a name such as
/// `timm/resnet18.a1_in1k` on the hub.
std::filesystem::path FindWeights(const std::string& file_folder_or_name, Reporter& reporter);

/// The folder with `config.json`, `preprocessor_config.json` and `model.safetensors` of
/// `facebook/detr-resnet-50`.
std::filesystem::path FetchDetr(Reporter& reporter);

}  // namespace frustum
