#include "engine/layers/packed_matrix.hpp"

#include "engine/layers/feature_map.hpp"
#include "kernels/sparse_product.hpp"

namespace frustum {
namespace {

Product::Finish FinishOf(const LayerRole& role) {
  using enum Product::Finish;
  if (role.adds) return role.has_relu ? kAddRelu : kAdd;
  return role.has_relu ? kRelu : kStore;
}

class PanelMatrix : public PackedMatrix {
 public:
  explicit PanelMatrix(const LayerWeights& layer)
      : depth_(layer.shape.Depth()),
        outputs_(layer.shape.outputs),
        columns_(PadToPanels(outputs_)),
        finish_(FinishOf(layer.role)),
        panels_(depth_ * columns_),
        bias_(layer.bias) {
    bias_.resize(columns_);
    const auto weights = FeatureMap::Table::Map(layer.weights.data(), outputs_, depth_);
    for (std::ptrdiff_t first = 0; first < outputs_; first += kPanel) {
      const std::ptrdiff_t count = std::min(kPanel, outputs_ - first);
      FeatureMap::Table::Map(panels_.Data() + first * depth_, depth_, kPanel).leftCols(count) =
          weights.middleRows(first, count).transpose();
    }
  }

  // A multiple of the rows of every register tile.
  std::ptrdiff_t BlockRows() const override { return 96; }

  void Multiply(const float* in, std::ptrdiff_t rows, float* out) const override {
    const Product product{
        rows,         depth_, columns_, {in, depth_}, {panels_.Data(), kPanel, kPanel * depth_},
        bias_.data(), finish_};
    if (columns_ == outputs_) return MultiplySkippingZeros(product, out);
    auto narrow = FeatureMap::Table::Map(out, rows, outputs_);
    auto wide = FeatureMap::Table::Map(ThreadScratch<PanelMatrix>(rows * columns_), rows, columns_);
    wide.leftCols(outputs_) = narrow;
    frustum::Multiply(product, wide.data());
    narrow = wide.leftCols(outputs_);
  }

 private:
  std::ptrdiff_t depth_;
  std::ptrdiff_t outputs_;
  std::ptrdiff_t columns_;
  Product::Finish finish_;
  FloatPages panels_;
  std::vector<float> bias_;
};

}  // namespace

std::unique_ptr<PackedMatrix> PackInFp32(const LayerWeights& layer) {
  return std::make_unique<PanelMatrix>(layer);
}

}  // namespace frustum
