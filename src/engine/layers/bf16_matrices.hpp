#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/layers/packed_matrix.hpp"
#include "io/extensions.hpp"

namespace frustum {

/// The type to which a product rounds its inputs and its weights. Its sums are always in fp32.
enum class FactorType : bool { kFp32, kBf16 };

struct OneDnn {
  static constexpr Extension kExtension{"onednn", "oneDNN", "FRUSTUM_WITH_ONEDNN"};

  /// Throws if oneDNN has no product in that type for this processor.
  std::unique_ptr<PackedMatrix> (*pack)(const LayerWeights&, FactorType);
};

/// For oneDNN's products in bf16.
std::unique_ptr<PackedMatrix> PackInBf16(const LayerWeights& layer);

/// Compares a few small products with PackInFp32()'s, and says what is wrong if they fail or
/// differ.
std::optional<std::string> FindMatrixFault(MatrixPacker pack);

}  // namespace frustum
