#include <array>
#include <vector>

#include "engine/layers/convolution.hpp"
#include "kernels/simd.hpp"
#include "kernels/winograd.hpp"

namespace frustum {
namespace {

class WinogradConvolution : public Convolution {
 public:
  explicit WinogradConvolution(const LayerWeights& layer)
      : Convolution(layer.shape), panels_(kPatchPlaces * MatrixSize()), bias_(layer.bias) {
    const std::ptrdiff_t inputs = layer.shape.inputs;
    const auto weights =
        FeatureMap::Table::Map(layer.weights.data(), layer.shape.outputs, layer.shape.Depth());
    for (std::ptrdiff_t first = 0; first < layer.shape.outputs; first += kPanel) {
      const FeatureMap::Table panel = weights.middleRows(first, kPanel).transpose();
      for (std::ptrdiff_t done = 0; done < inputs * kPanel; done += kMostWinogradChannels) {
        std::array<const float*, 9> taps{};
        for (std::ptrdiff_t k = 0; k < std::ssize(taps); ++k)
          taps[k] = &panel(k * inputs, 0) + done;
        TransformTaps(taps, std::min(kMostWinogradChannels, inputs * kPanel - done),
                      panels_.Data() + first * inputs + done, MatrixSize());
      }
    }
  }

  void Apply(const FeatureMap& in, FeatureMap& out) const override {
    const std::ptrdiff_t across = (in.columns + kTileSide - 1) / kTileSide;
    const std::ptrdiff_t down = (in.rows + kTileSide - 1) / kTileSide;
    // The spare panel keeps the places from competing for the same sets of the cache.
    const std::ptrdiff_t step = kBlockTiles * std::max(in.channels, out.channels) + kPanel;
    ForEachBlock(across * down, kBlockTiles, [&](std::ptrdiff_t first, std::ptrdiff_t count) {
      // The products of each place overwrite the patches of the place before it.
      float* products = ThreadScratch<WinogradConvolution>((kPatchPlaces + 1) * step);
      float* patches = products + step;
      const auto corner = [&](std::ptrdiff_t k) {
        return Corner{(first + k) / across * kTileSide, (first + k) % across * kTileSide};
      };
      for (std::ptrdiff_t k = 0; k < count; ++k)
        ReadPatch(in, corner(k), patches + k * in.channels, step);
      for (std::ptrdiff_t place = 0; place < kPatchPlaces; ++place) {
        Multiply({count,
                  in.channels,
                  out.channels,
                  {patches + place * step, in.channels},
                  {panels_.Data() + place * MatrixSize(), kPanel, kPanel * in.channels}},
                 products + place * step);
      }
      for (std::ptrdiff_t k = 0; k < count; ++k)
        WriteTile(products + k * out.channels, step, corner(k), out);
    });
  }

 private:
  static constexpr std::ptrdiff_t kBlockTiles = 24;

  struct Corner {
    std::ptrdiff_t top;
    std::ptrdiff_t left;
  };

  std::ptrdiff_t MatrixSize() const { return Shape().inputs * Shape().outputs; }

  static void ReadPatch(const FeatureMap& in, Corner tile, float* patch, std::ptrdiff_t step) {
    static constexpr std::array<float, kMostWinogradChannels> kPadding{};
    std::array<const float*, kPatchPlaces> pixels{};
    for (int k = 0; k < kPatchPlaces; ++k) {
      const std::ptrdiff_t y = tile.top - 1 + k / kPatchSide;
      const std::ptrdiff_t x = tile.left - 1 + k % kPatchSide;
      pixels[k] = in.Has(y, x) ? in.At(y, x) : kPadding.data();
    }
    TransformPatch(pixels, in.channels, patch, step);
  }

  void WriteTile(const float* products, std::ptrdiff_t step, Corner tile, FeatureMap& out) const {
    std::array<float, kMostWinogradChannels> outside;
    std::array<float*, std::size_t{kTileSide} * kTileSide> pixels{};
    for (int k = 0; k < kTileSide * kTileSide; ++k) {
      const std::ptrdiff_t y = tile.top + k / kTileSide;
      const std::ptrdiff_t x = tile.left + k % kTileSide;
      pixels[k] = out.Has(y, x) ? out.At(y, x) : outside.data();
    }
    RestoreTile(products, step, out.channels, bias_.data(), pixels);
  }

  FloatPages panels_;  // A matrix for each place of a patch.
  std::vector<float> bias_;
};

}  // namespace

bool SuitsWinograd(const LayerWeights& layer) {
  const auto [inputs, outputs, kernel, stride] = layer.shape;
  return kernel == 3 && stride == 1 && layer.role.has_relu && !layer.role.adds &&
         outputs % kPanel == 0 && std::max(inputs, outputs) <= kMostWinogradChannels;
}

std::unique_ptr<Convolution> MakeWinogradConvolution(const LayerWeights& layer) {
  return std::make_unique<WinogradConvolution>(layer);
}

}  // namespace frustum
