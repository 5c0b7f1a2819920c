#define FRUSTUM_SIMD_TARGET "avx512f,fma"
#include "kernels/product_tiles.hpp"

namespace frustum {

std::ptrdiff_t MultiplyWithAvx512(const Product& product, float* out) {
  using Floats [[gnu::vector_size(64)]] = float;
  return MultiplyStrips<Floats, /*kRows=*/8>(product, 0, out);
}

}  // namespace frustum
