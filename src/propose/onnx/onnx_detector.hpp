#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/image_objects.hpp"
#include "core/reporter.hpp"

// An ONNX detector is a user's own 2D detector, which ONNX Runtime runs on the CPU.
// docs/detectors.md lists the families and the settings.

namespace frustum {

/// Each call of the detector's Find() uses `threads` threads. Whatever had to be assumed about the
/// model goes to the reporter, which is not kept.
std::unique_ptr<ImageModel> LoadOnnxDetector(const std::filesystem::path& file,
                                             const ImageModelOptions& options, int threads,
                                             Reporter& reporter);

/// Every file that the detector's boxes depend on: the model, its external data, and any settings
/// read beside it.
std::vector<std::filesystem::path> FilesOfOnnxDetector(const std::filesystem::path& file);

}  // namespace frustum
