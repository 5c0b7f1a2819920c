#include "kernels/product_tiles.hpp"

namespace frustum {

void MultiplyWithSse2(const Product& product, float* out) {
  MultiplyStrips<VectorsOf<16>::Floats, /*kRows=*/4>(product, 0, out);
}

}  // namespace frustum
