#pragma once

#include <memory>
#include <vector>

#include "core/float_tensor.hpp"
#include "engine/detr/detr_files.hpp"
#include "engine/layers/packed_matrix.hpp"

namespace frustum {

/// For one image, as the `transformers` package gives them: each query's logits, of which the last
/// is for no object, and then its box's centre and size as shares of the canvas's size.
using DetrOutputs = std::vector<FloatTensor>;

/// DETR's network, wherever it runs. Safe to call from several threads.
class DetrNetwork {
 public:
  virtual ~DetrNetwork() = default;
  virtual std::vector<DetrOutputs> Run(const CanvasImages& input) const = 0;
};

/// On the CPU with no LibTorch, for one image at a time. An image is shared among TBB's idle
/// threads, and its outputs do not depend on their number. `pack_tolerant` packs the layers that
/// tolerate bf16.
std::unique_ptr<DetrNetwork> LoadEngineDetr(const DetrFiles& files, MatrixPacker pack_tolerant);

}  // namespace frustum
