#pragma once

#include "engine/pillars/pillar_net.hpp"
#include "formats/weights/safetensors.hpp"

namespace frustum {

/// The proposer's network on the CPU, with no LibTorch. Its results do not depend on the number of
/// TBB's threads.
class PillarEngine : public PillarNet {
 public:
  PillarEngine(const TensorFile& file, const std::filesystem::path& origin);

  const PillarSpec& Spec() const override { return spec_; }
  CellValues Run(const Pillars& pillars) const override;

 private:
  struct Parameters {
    std::vector<float> weights;
    std::vector<float> bias;
  };

  PillarSpec spec_;
  std::vector<PillarLayer> layers_;
  std::vector<Parameters> parameters_;
};

/// The values of one layer on some cells. `shortcut` may be null.
struct LayerValues {
  const float* x = nullptr;
  const float* weights = nullptr;
  const float* bias = nullptr;
  const float* shortcut = nullptr;
  float* y = nullptr;
};

/// How many cells a thread takes at a time.
inline constexpr std::int32_t kCellsPerTask = 1024;

/// Computes the layer's output for the cells from `first` to `end`.
void RunLayer(const SparseConv& conv, bool has_relu, const LayerValues& values, std::int32_t first,
              std::int32_t end);

}  // namespace frustum
