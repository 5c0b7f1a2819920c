#pragma once

#include <memory>

#include "frustum/error.hpp"
#include "kernels/affine.hpp"
#include "kernels/gpu_mlp.hpp"
#include "train/models/device.hpp"
#include "train/models/pointnet/point_sets.hpp"

namespace frustum {

/// A fused kernel does not give what its reference gives.
class KernelError : public Error {
 public:
  using Error::Error;
};

/// A chain of per-point layers for inference, with its weights on a device. Safe to call from
/// several threads.
class PackedMlp {
 public:
  using Kind = GpuMlp::Kind;
  /// Floats, or what a PackedMlp of kFeatures gave.
  using Input = GpuMlp::Input;
  struct Shape {
    Kind kind = Kind::kPool;
    Input input = Input::kFloat;
  };

  /// As one GPU kernel, which has passed CheckKernel(). Null where the device or the widths have
  /// none.
  static std::unique_ptr<const PackedMlp> Fused(Shape shape, const Layers& layers,
                                                const Device& device);
  /// In LibTorch's operations.
  static std::unique_ptr<const PackedMlp> Plain(Shape shape, const Layers& layers,
                                                const Device& device);

  virtual ~PackedMlp() = default;

  /// What its Kind says, for `set_count` sets in the tiles of PackSets(). `set_biases` is
  /// undefined, or has a row for each set that replaces the first layer's bias.
  virtual at::Tensor Run(const PointSets& sets, std::int64_t set_count,
                         const at::Tensor& set_biases) const = 0;
};

/// Runs `mlp` and LibTorch's fp32 layers on sets of awkward sizes, and throws a KernelError if they
/// differ by more than bf16's rounding.
void CheckKernel(const PackedMlp& mlp, PackedMlp::Shape shape, const Layers& layers,
                 const Device& device);

/// The cudaStream_t on which LibTorch queues its work for this tensor. Null on a CPU.
void* CurrentStream(const at::Tensor& tensor);

}  // namespace frustum
