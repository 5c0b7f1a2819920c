#include <algorithm>
#include <cmath>
#include <vector>

#include <gmock/gmock.h>

#include "core/random.hpp"
#include "engine/layers/attention.hpp"
#include "engine/layers/bf16_matrices.hpp"
#include "engine/layers/convolution.hpp"
#include "engine/rounded_matrix.hpp"
#include "kernels/sparse_product.hpp"
#include "kernels/sparse_tiles.hpp"
#include "kernels/strip_kernel.hpp"

namespace frustum {
namespace {

using Numbers = std::vector<float>;

Numbers DrawNumbers(std::ptrdiff_t count, Random& random, double density = 1, double limit = 1) {
  Numbers values(count);
  for (float& value : values)
    value = random.Chance(density) ? static_cast<float>(random.Symmetric(limit)) : 0;
  return values;
}

FeatureMap DrawMap(ActivationArena& arena, std::ptrdiff_t rows, std::ptrdiff_t columns,
                   std::ptrdiff_t channels, Random& random, double density = 1, double limit = 1) {
  FeatureMap map = FeatureMap::In(arena, rows, columns, channels);
  std::ranges::copy(DrawNumbers(rows * columns * channels, random, density, limit), map.Cell(0));
  return map;
}

Numbers NumbersOf(const FeatureMap& map) { return {map.Cell(0), map.Cell(map.Cells())}; }

// A layer with random weights, and an input of which a share is not zero.
struct LayerCase {
  LayerCase(const LayerShape& shape, const LayerRole& role, std::ptrdiff_t rows,
            std::ptrdiff_t columns, double density = 1)
      : layer{shape, role,
              DrawNumbers(shape.outputs * shape.Depth(), random, 1, 2 / std::sqrt(shape.Depth())),
              DrawNumbers(shape.outputs, random)},
        in(DrawMap(arena, rows, columns, shape.inputs, random, density)),
        shortcut(DrawMap(arena, shape.Scaled(rows), shape.Scaled(columns), shape.outputs, random)) {
  }

  Numbers ResultOf(const Convolution& convolution) {
    FeatureMap out = FeatureMap::In(arena, shortcut.rows, shortcut.columns, shortcut.channels);
    out.AsTable() = shortcut.AsTable();
    convolution.Apply(in, out);
    return NumbersOf(out);
  }

  // The definition of a convolution, in double precision.
  Numbers Reference(float (*round)(float)) const {
    const LayerShape& shape = layer.shape;
    const std::ptrdiff_t side = shape.Window();
    Numbers out = NumbersOf(shortcut);
    for (std::ptrdiff_t k = 0; k < std::ssize(out); ++k) {
      const std::ptrdiff_t cell = k / shape.outputs;
      const std::ptrdiff_t output = k % shape.outputs;
      double sum = layer.bias[output] + (layer.role.adds ? out[k] : 0.0);
      for (std::ptrdiff_t tap = 0; tap < side * side; ++tap) {
        const std::ptrdiff_t y = cell / shortcut.columns * shape.stride + tap / side - side / 2;
        const std::ptrdiff_t x = cell % shortcut.columns * shape.stride + tap % side - side / 2;
        if (!in.Has(y, x)) continue;
        const float* pixel = in.At(y, x);
        const float* weights = &layer.weights[output * shape.Depth() + tap * shape.inputs];
        for (std::ptrdiff_t i = 0; i < shape.inputs; ++i)
          sum += 1.0 * round(weights[i]) * round(pixel[i]);
      }
      out[k] = static_cast<float>(layer.role.has_relu ? std::max(sum, 0.0) : sum);
    }
    return out;
  }

  void Expect(const Convolution& convolution, float (*round)(float) = [](float x) { return x; }) {
    EXPECT_THAT(ResultOf(convolution),
                testing::Pointwise(testing::FloatNear(1e-4F), Reference(round)))
        << layer.shape.inputs << " to " << layer.shape.outputs << " on " << in.rows << " x "
        << in.columns;
  }

  Random random{7};
  ActivationArena arena;
  LayerWeights layer;
  FeatureMap in;
  FeatureMap shortcut;
};

// Sizes on both sides of a block's and a tile's, with few zeros and with many.
void ExpectRightProducts(MatrixPacker pack, float (*round)(float) = [](float x) { return x; }) {
  const auto expect = [&](LayerCase one) {
    one.Expect(*MakeDirectConvolution(one.layer, pack), round);
  };
  expect({{3, 64, 7, 2}, {.has_relu = true}, 41, 43});
  expect({{3, 16, 7, 2}, {}, 2, 1});
  expect({{5, 7, 3}, {.adds = true}, 9, 11});
  expect({{32, 92}, {}, 1, 100});
  expect({{20, 48, 1, 2}, {}, 7, 6});
  expect({{64, 256, 1}, {.adds = true, .has_relu = true}, 1, 390});
  for (const double density : {0.0, 0.02, 0.35, 0.9}) {
    expect({{45, 128, 3, 2}, {.has_relu = true}, 9, 8, density});
    expect({{300, 256, 1}, {.adds = true, .has_relu = true}, 1, 99, density});
  }
}

TEST(ImageLayers, DirectConvolutionsMatchTheirDefinition) { ExpectRightProducts(PackInFp32); }

TEST(ImageLayers, WinogradConvolutionsMatchTheirDefinition) {
  for (const auto& [inputs, outputs, rows, columns] :
       {std::array{5, 16, 1, 1}, {16, 32, 21, 26}, {40, 16, 8, 4}, {256, 256, 3, 5}}) {
    LayerCase one({inputs, outputs, 3}, {.has_relu = true}, rows, columns);
    ASSERT_TRUE(SuitsWinograd(one.layer));
    one.Expect(*MakeWinogradConvolution(one.layer));
  }
}

#ifdef FRUSTUM_WITH_ONEDNN
TEST(ImageLayers, OneDnnsProductsMatchTheirDefinitionInFp32) {
  const MatrixPacker pack = [](const LayerWeights& layer) {
    return LoadExtension<OneDnn>().pack(layer, FactorType::kFp32);
  };
  ExpectRightProducts(pack);
  EXPECT_EQ(FindMatrixFault(pack), std::nullopt);
}
#endif

// Where the processor has no bf16, the test's own rounding stands in for oneDNN.
TEST(ImageLayers, ProductsInBf16RoundTheirFactorsAndNothingElse) {
  const bool is_native =
      OneDnn::kExtension.IsInstalled() && ChooseStripKernel(/*wants_bf16=*/true).is_bf16;
  const MatrixPacker pack = is_native ? PackInBf16 : PackWithRounding;
  ExpectRightProducts(pack, RoundToBf16);
  EXPECT_EQ(FindMatrixFault(pack), std::nullopt);
}

TEST(ImageLayers, AWrongOrFailingProductIsFoundBeforeItIsUsed) {
  EXPECT_NE(FindMatrixFault([](const LayerWeights& layer) {
              return PackInFp32(
                  {layer.shape, {.has_relu = layer.role.has_relu}, layer.weights, layer.bias});
            }),
            std::nullopt);
  EXPECT_EQ(FindMatrixFault([](const LayerWeights&) -> std::unique_ptr<PackedMatrix> {
              throw std::runtime_error("no such product");
            }),
            "no such product");
}

// Small integers, whose products are exact with any instructions.
TEST(ImageLayers, TheTilesOfOtherProcessorsGiveTheSameProduct) {
  constexpr std::ptrdiff_t kRows = 11;
  constexpr std::ptrdiff_t kDepth = 160;
  constexpr std::ptrdiff_t kColumns = 2 * kWidestSparseTile;
  Random random{3};
  const auto integers = [&](std::ptrdiff_t count, double density) {
    Numbers values = DrawNumbers(count, random, density, 9);
    for (float& value : values) value = std::round(value);
    return values;
  };
  const Numbers left = integers(kRows * kDepth, 0.3);
  const Numbers right = integers(kDepth * kColumns, 1);
  const Numbers bias = integers(kColumns, 1);
  const Numbers shortcut = integers(kRows * kColumns, 1);
  const Product product{kRows,
                        kDepth,
                        kColumns,
                        {left.data(), kDepth},
                        {right.data(), kPanel, kPanel * kDepth},
                        bias.data(),
                        Product::Finish::kAddRelu};
  const auto result_of = [&](auto multiply) {
    Numbers out = shortcut;
    multiply(product, out.data());
    return out;
  };
  const Numbers expected = result_of(Multiply);
  EXPECT_EQ(result_of(MultiplySkippingZeros), expected);
#ifdef __x86_64__
  EXPECT_EQ(result_of(MultiplyWithSse2), expected);
#endif

  // One slice, in which every value is listed.
  std::vector<std::uint32_t> places(left.size());
  std::vector<std::uint32_t> ends(kRows);
  for (std::uint32_t k = 0; k < left.size(); ++k) {
    places[k] = static_cast<std::uint32_t>(k % kDepth * kPanel);
    ends[k / kDepth] = k + 1;
  }
  Numbers sums(kRows * kWidestSparseTile);
  const LeftRuns runs{1, ends.data(), places.data(), left.data(), sums.data()};
  EXPECT_EQ(result_of([&](const Product& p, float* out) {
              MultiplyRunsByTiles<VectorsOf<64>::Floats>(p, runs, 0, out);
            }),
            expected);
  EXPECT_EQ(result_of([&](const Product& p, float* out) {
              MultiplyRunsByTiles<VectorsOf<16>::Floats>(p, runs, 0, out);
            }),
            expected);
}

TEST(ImageLayers, ANanAmongZerosIsNotSkipped) {
  LayerCase one({256, 128}, {.has_relu = true}, 1, 4, 0.05);
  one.in.Cell(2)[77] = NAN;
  const Numbers out = one.ResultOf(*MakeDirectConvolution(one.layer, PackInFp32));
  EXPECT_EQ(std::ranges::count_if(out, [](float value) { return std::isnan(value); }), 128);
}

TEST(ImageLayers, AttentionMatchesItsDefinition) {
  Random random{5};
  ActivationArena arena;
  struct Sizes {
    int queries, cells, heads, width, limit;
  };
  // The last has scores that would overflow an exponential.
  for (const auto& [query_count, cells, heads, width, limit] :
       {Sizes{1, 1, 1, 2, 1}, {30, 77, 4, 8, 2}, {49, 32, 2, 32, 2}, {5, 40, 3, 20, 12}}) {
    const FeatureMap queries = DrawMap(arena, 1, query_count, heads * width, random, 1, limit);
    const FeatureMap keys = DrawMap(arena, cells, 1, heads * width, random, 1, limit);
    const FeatureMap values = DrawMap(arena, cells, 1, heads * width, random);
    const FeatureMap out = AttendByHeads(queries, keys, values, heads, arena);
    for (int head = 0; head < heads; ++head) {
      const auto part = [&](const FeatureMap& map) -> Eigen::MatrixXd {
        return map.AsTable().middleCols(head * width, width).cast<double>();
      };
      const Eigen::ArrayXXd odds =
          (part(queries) * part(keys).transpose() / std::sqrt(width)).array().exp();
      const Eigen::MatrixXd shares = odds.colwise() / odds.rowwise().sum();
      EXPECT_LT((part(out) - shares * part(values)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>(),
                5e-5)
          << cells;
    }
  }
}

TEST(ImageLayers, AnArenaReusesItsMemoryAndGrowsWithoutOverlap) {
  ActivationArena arena;
  ActivationArena::Loan first = arena.Lend(1000);
  const float* start = first.get();
  ActivationArena::Loan second = arena.Lend(10);
  EXPECT_GE(second.get(), start + 1000);
  first.reset();
  EXPECT_GE(arena.Lend(2000).get(), second.get() + 10);
  EXPECT_EQ(arena.Lend(900).get(), start);

  constexpr std::size_t kLarge = std::size_t{80} << 20;
  first = arena.Lend(kLarge);
  first.get()[kLarge - 1] = 1;
  first.reset();
  second.reset();
  first = arena.Lend(16);
  EXPECT_EQ(arena.Lend(kLarge).get(), first.get() + 16);
}

}  // namespace
}  // namespace frustum
