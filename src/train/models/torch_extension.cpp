#include "engine/torch_extension.hpp"

#include "train/models/detr/torch_detr.hpp"
#include "train/models/pillars/pillar_loader.hpp"
#include "train/models/pointnet/net_segmenter.hpp"
#include "train/models/rcnn/image_model.hpp"

namespace frustum {

const void* FrustumExtension() {
  static constexpr TorchInference kFunctions{ChooseDevice,   SetTorchThreads, LoadSegmenter,
                                             LoadImageModel, LoadTorchDetr,   LoadPillarModel};
  return &kFunctions;
}

}  // namespace frustum
