#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace frustum {

/// A per-point MLP with a ReLU between its layers, packed once on a GPU. Safe to call from several
/// threads. Products are of bf16 values and sums are fp32, but a first layer on floats keeps about
/// fp32 precision. A NaN in a point that counts reaches the output.
class GpuMlp {
 public:
  enum class Kind : std::uint8_t { kFeatures, kPool, kOutputs };
  enum class Input : std::uint8_t { kFloat, kBf16 };

  static constexpr int kTilePoints = 32;

  /// On the host.
  struct Layer {
    const float* weight = nullptr;  ///< outputs x inputs
    const float* bias = nullptr;    ///< Null means zeros.
    int inputs = 0;
    int outputs = 0;
  };

  /// On the device. A set is padded to whole tiles by repeating one of its points.
  struct Tiles {
    /// count x 32 x inputs, contiguous. In bf16, aligned to 16 bytes.
    const void* points = nullptr;
    std::int64_t count = 0;
    /// count: the set of each tile, in any order. Needed by kPool and by `set_biases`.
    const std::int64_t* owners = nullptr;
    /// kPool only, optional: count x 32, the points that count.
    const bool* mask = nullptr;
    /// Optional: sets x (first layer's outputs), instead of the first layer's bias. Aligned to 16
    /// bytes.
    const float* set_biases = nullptr;
  };

  /// Null if this build, the card (below compute capability 8.0) or the widths have no kernel.
  static std::unique_ptr<GpuMlp> Create(Kind kind, Input input, std::span<const Layer> layers,
                                        int device);

  /// Queues one kernel on `stream`, a cudaStream_t of the same device, and neither allocates nor
  /// waits. `out` is aligned to 16 bytes. Throws Error if the launch fails.
  ///
  /// kFeatures: writes count x 32 x outputs in bf16, after a ReLU.
  /// kOutputs: the same in fp32, with no ReLU after the last layer.
  /// kPool: raises sets x outputs fp32 values, which the caller has zeroed, to the maximum over
  /// each set's points.
  virtual void Run(const Tiles& tiles, void* out, void* stream) const = 0;

  virtual ~GpuMlp() = default;
};

}  // namespace frustum
