#pragma once

#include <filesystem>
#include <memory>

#include "core/device.hpp"
#include "core/image_objects.hpp"
#include "core/reporter.hpp"
#include "engine/pillars/pillar_net.hpp"
#include "engine/spec_segmenter.hpp"
#include "io/extensions.hpp"

namespace frustum {

/// The inference that the engine leaves to LibTorch. `train/models` implements and describes it.
struct TorchInference {
  static constexpr Extension kExtension{"torch", "LibTorch", "FRUSTUM_WITH_TORCH"};
  using ImageModelLoader = std::unique_ptr<ImageModel>(const std::filesystem::path&,
                                                       const ImageModelOptions&, const Device&);

  Device (*choose_device)(const DeviceOptions&, Reporter&);
  void (*set_threads)(int);
  std::unique_ptr<SpecSegmenter> (*load_segmenter)(const std::filesystem::path&, const Device&,
                                                   Reporter*);
  ImageModelLoader* load_image_model;
  ImageModelLoader* load_detr;
  std::unique_ptr<PillarNet> (*load_proposer)(const std::filesystem::path&, const Device&);
};

}  // namespace frustum
