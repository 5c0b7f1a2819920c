#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/device.hpp"
#include "core/image_objects.hpp"
#include "core/reporter.hpp"
#include "propose/model_detector.hpp"

// From what a user calls an image model to that model.

namespace frustum {

/// The name of `facebook/detr-resnet-50`, which finds the 2D boxes when a user has none.
inline constexpr std::string_view kDefaultDetector = "detr";

struct ImageModelFiles {
  enum class Kind : std::uint8_t { kDetr, kMaskRcnn, kOnnx };

  Kind kind = Kind::kDetr;
  std::filesystem::path path;  ///< A DETR's folder, or else the model's file.

  /// An ONNX model runs on the CPU, whatever the options say.
  Device ChooseDevice(const DeviceOptions& options, Reporter& reporter) const;
  /// Stands for the model's content, the options and the precision, wherever its files are.
  std::string Stamp(const ImageModelOptions& options, const Device& device) const;
};

/// Throws if a name that was given for something else can only be a detector's.
void RefuseDetectorName(const std::string& name);

/// `name` is kDefaultDetector, a DETR's folder, an ONNX file, or a Mask R-CNN or its run's folder.
/// The default detector is downloaded if need be.
ImageModelFiles FindImageModel(const std::string& name, Reporter& reporter);

/// ONNX Runtime and LibTorch get `threads` for each image, and 0 leaves LibTorch's number as it is.
/// The engine uses TBB's threads.
std::unique_ptr<ImageModel> OpenImageModel(const ImageModelFiles& files,
                                           const ImageModelOptions& options, const Device& device,
                                           int threads, Reporter& reporter);

/// Finds and opens a model, on the device that the options choose.
DetectorModel OpenDetectorModel(const std::string& name, const ImageModelOptions& options,
                                const DeviceOptions& device, Reporter& reporter);

}  // namespace frustum
