#include "engine/layers/bf16_matrices.hpp"

#include <exception>
#include <vector>

namespace frustum {
namespace {

// bf16 holds these exactly, and fp32 their sums, so every correct product gives the same bits.
std::vector<float> SmallIntegers(std::int64_t count) {
  std::vector<float> values(count);
  for (std::int64_t k = 0; k < count; ++k) values[k] = static_cast<float>(k * k % 23 - 8);
  return values;
}

bool MultipliesRightly(MatrixPacker pack, const LayerShape& shape, const LayerRole& role) {
  const LayerWeights layer{shape, role, SmallIntegers(shape.outputs * shape.Depth()),
                           SmallIntegers(shape.outputs)};
  const auto product_of = [&](const PackedMatrix& matrix) {
    constexpr std::ptrdiff_t kRows = 19;
    std::vector<float> out = SmallIntegers(kRows * shape.outputs);
    matrix.Multiply(SmallIntegers(kRows * shape.Depth()).data(), kRows, out.data());
    return out;
  };
  return product_of(*pack(layer)) == product_of(*PackInFp32(layer));
}

}  // namespace

std::unique_ptr<PackedMatrix> PackInBf16(const LayerWeights& layer) {
  return LoadExtension<OneDnn>().pack(layer, FactorType::kBf16);
}

std::optional<std::string> FindMatrixFault(MatrixPacker pack) {
  try {
    // A ResNet's first layer, the last of a block, and a deep one.
    if (MultipliesRightly(pack, {3, 64, 7}, {.has_relu = true}) &&
        MultipliesRightly(pack, {64, 256}, {.adds = true, .has_relu = true}) &&
        MultipliesRightly(pack, {2048, 256}, {.adds = true})) {
      return std::nullopt;
    }
    return "a matrix product came out wrong";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace frustum
