#include <algorithm>

#include "engine/layers/convolution.hpp"

namespace frustum {
namespace {

class DirectConvolution : public Convolution {
 public:
  DirectConvolution(const LayerWeights& layer, MatrixPacker pack)
      : Convolution(layer.shape), matrix_(pack(layer)) {}

  void Apply(const FeatureMap& in, FeatureMap& out) const override {
    ForEachBlock(out.Cells(), matrix_->BlockRows(),
                 [&](std::ptrdiff_t first, std::ptrdiff_t count) {
                   matrix_->Multiply(Windows(in, first, count), count, out.Cell(first));
                 });
  }

 private:
  // A row for each of some consecutive pixels of the output.
  const float* Windows(const FeatureMap& in, std::ptrdiff_t first, std::ptrdiff_t count) const {
    const LayerShape& shape = Shape();
    if (shape.Window() == 1 && shape.stride == 1) return in.Cell(first);
    float* windows = ThreadScratch<DirectConvolution>(count * shape.Depth());
    const std::ptrdiff_t columns = shape.Scaled(in.columns);
    const std::ptrdiff_t margin = shape.Window() / 2;
    for (std::ptrdiff_t k = 0; k < count; ++k) {
      CopyWindow(in, (first + k) / columns * shape.stride - margin,
                 (first + k) % columns * shape.stride - margin, windows + k * shape.Depth());
    }
    return windows;
  }

  void CopyWindow(const FeatureMap& in, std::ptrdiff_t top, std::ptrdiff_t left, float* out) const {
    const std::ptrdiff_t side = Shape().Window();
    if (!in.Has(top, left) || !in.Has(top + side - 1, left + side - 1))
      std::fill_n(out, Shape().Depth(), 0.0F);
    const std::ptrdiff_t start = std::max<std::ptrdiff_t>(left, 0);
    const std::ptrdiff_t length = (std::min(left + side, in.columns) - start) * in.channels;
    for (std::ptrdiff_t y = 0; y < side; ++y) {
      if (!in.Has(top + y, start)) continue;
      std::copy_n(in.At(top + y, start), length, out + (y * side + start - left) * in.channels);
    }
  }

  std::unique_ptr<PackedMatrix> matrix_;
};

}  // namespace

std::unique_ptr<Convolution> MakeDirectConvolution(const LayerWeights& layer, MatrixPacker pack) {
  return std::make_unique<DirectConvolution>(layer, pack);
}

}  // namespace frustum
