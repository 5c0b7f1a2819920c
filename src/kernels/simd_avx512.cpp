#define FRUSTUM_SIMD_TARGET "avx512f,fma"
#include "kernels/sparse_tiles.hpp"

namespace frustum {

std::ptrdiff_t MultiplyWithAvx512(const Product& product, float* out) {
  return MultiplyStrips<VectorsOf<64>::Floats, /*kRows=*/8>(product, 0, out);
}

std::ptrdiff_t MultiplyRunsWithAvx512(const Product& product, const LeftRuns& runs, float* out) {
  return MultiplyRunsByTiles<VectorsOf<64>::Floats>(product, runs, 0, out);
}

}  // namespace frustum
