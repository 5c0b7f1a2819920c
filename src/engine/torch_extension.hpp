#pragma once

#include <filesystem>
#include <memory>

#include "core/device.hpp"
#include "core/image_objects.hpp"
#include "core/reporter.hpp"
#include "engine/detr/detr_network.hpp"
#include "engine/pillars/pillar_net.hpp"
#include "engine/spec_segmenter.hpp"
#include "io/extensions.hpp"

namespace frustum {

/// The inference that the engine leaves to LibTorch. `train/models` implements and describes it.
struct TorchInference {
  static constexpr Extension kExtension{"torch", "LibTorch", "FRUSTUM_WITH_TORCH"};

  Device (*choose_device)(const DeviceOptions&, Reporter&);
  void (*set_threads)(int);
  std::unique_ptr<SpecSegmenter> (*load_segmenter)(const std::filesystem::path&, const Device&,
                                                   Reporter*);
  std::unique_ptr<ImageModel> (*load_image_model)(const std::filesystem::path&,
                                                  const ImageModelOptions&, const Device&);
  std::unique_ptr<DetrNetwork> (*load_detr)(const DetrFiles&, const Device&);
  std::unique_ptr<PillarNet> (*load_proposer)(const std::filesystem::path&, const Device&);
};

}  // namespace frustum
