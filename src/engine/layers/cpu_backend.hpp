#pragma once

#include <memory>
#include <span>
#include <vector>

#include <tbb/concurrent_queue.h>

#include "engine/layers/convolution.hpp"

namespace frustum {

/// Runs an image network's layers on TBB's threads, with no LibTorch, one image at a time. Every
/// activation is in fp32. `engine/detr/detr_net.hpp` says what a backend's members do.
class CpuBackend {
 public:
  using Tensor = FeatureMap;
  using Layer = std::unique_ptr<const Convolution>;
  using Norm = NormWeights;

  /// `pack_tolerant` packs the layers that tolerate bf16.
  explicit CpuBackend(MatrixPacker pack_tolerant) : pack_tolerant_(pack_tolerant) {}

  Layer Prepare(const LayerWeights& layer) const;
  static Norm Prepare(NormWeights norm) { return norm; }

  class Pass {
   public:
    Pass(const CpuBackend& backend, const CanvasImages& input);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

    Tensor Stem(const Layer& layer) const;
    Tensor Constant(std::int64_t rows, std::int64_t columns, std::span<const float> values) const;
    Tensor Apply(const Layer& layer, const Tensor& x) const;
    static void AddTo(const Layer& layer, const Tensor& x, Tensor& sum) { layer->Apply(x, sum); }
    Tensor Crop(const Tensor& x, std::int64_t rows, std::int64_t columns) const;
    Tensor Sum(const Tensor& a, const Tensor& b) const;
    Tensor Attend(const Tensor& queries, const Tensor& keys, const Tensor& values,
                  std::int64_t heads) const;
    static void Normalize(const Norm& norm, Tensor& x);
    static std::vector<float> Read(const Tensor& x);

   private:
    Tensor Pixels() const;

    const CpuBackend& backend_;
    const CanvasImages& input_;
    std::unique_ptr<ActivationArena> arena_;
  };

 private:
  MatrixPacker pack_tolerant_;
  // One for each pass that has run at the same time as others.
  mutable tbb::concurrent_queue<std::unique_ptr<ActivationArena>> idle_arenas_;
};

}  // namespace frustum
