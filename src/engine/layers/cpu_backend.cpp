#include "engine/layers/cpu_backend.hpp"

#include <array>
#include <cmath>

#include "engine/layers/attention.hpp"
#include "formats/weights/tensor_values.hpp"
#include "frustum/error.hpp"

namespace frustum {
namespace {

// The largest of 3 x 3 pixels, around every second pixel.
void PoolMaxima(const FeatureMap& in, FeatureMap& out) {
  const auto pixel = [&](std::ptrdiff_t y, std::ptrdiff_t x) {
    return Eigen::ArrayXf::Map(in.At(std::clamp<std::ptrdiff_t>(y, 0, in.rows - 1),
                                     std::clamp<std::ptrdiff_t>(x, 0, in.columns - 1)),
                               in.channels);
  };
  tbb::parallel_for(std::ptrdiff_t{0}, out.rows, [&](std::ptrdiff_t y) {
    for (std::ptrdiff_t x = 0; x < out.columns; ++x) {
      const auto of_row = [&](std::ptrdiff_t row) {
        return pixel(row, 2 * x - 1).max(pixel(row, 2 * x)).max(pixel(row, 2 * x + 1));
      };
      Eigen::ArrayXf::Map(out.At(y, x), out.channels) =
          of_row(2 * y - 1).max(of_row(2 * y)).max(of_row(2 * y + 1));
    }
  });
}

}  // namespace

CpuBackend::Layer CpuBackend::Prepare(const LayerWeights& layer) const {
  if (SuitsWinograd(layer)) return MakeWinogradConvolution(layer);
  // Most inputs of the other 3 x 3 layers are zero, and to skip those saves more than bf16 could.
  const bool may_round = layer.role.tolerates_bf16 && layer.shape.kernel != 3;
  return MakeDirectConvolution(layer, may_round ? pack_tolerant_ : PackInFp32);
}

CpuBackend::Pass::Pass(const CpuBackend& backend, const CanvasImages& input)
    : backend_(backend), input_(input) {
  if (input.images.size() != 1) throw Error("the engine takes one image at a time");
  if (!backend.idle_arenas_.try_pop(arena_)) arena_ = std::make_unique<ActivationArena>();
}

CpuBackend::Pass::~Pass() { backend_.idle_arenas_.push(std::move(arena_)); }

FeatureMap CpuBackend::Pass::Pixels() const {
  const Image& image = input_.images[0];
  const Preprocessing& how = input_.preprocessing;
  std::array<std::array<float, 256>, 3> value_of{};
  for (int k = 0; k < 3; ++k) {
    for (int byte = 0; byte < 256; ++byte)
      value_of[k][byte] = how.ValueOf(static_cast<float>(byte), k);
  }
  FeatureMap pixels = FeatureMap::In(*arena_, input_.canvas.height, input_.canvas.width, 3);
  if (input_.canvas != PixelSize{image.width, image.height}) pixels.AsTable() = how.padding;
  tbb::parallel_for(std::ptrdiff_t{0}, std::ptrdiff_t{image.height}, [&](std::ptrdiff_t y) {
    const std::uint8_t* in = &image.rgb[y * image.width * 3];
    float* out = pixels.At(y, 0);
    for (int x = 0; x < image.width; ++x) {
      for (const auto& of_channel : value_of) *out++ = of_channel[*in++];
    }
  });
  return pixels;
}

FeatureMap CpuBackend::Pass::Stem(const Layer& layer) const {
  const LayerShape& shape = layer->Shape();
  // Taken first, so that the larger maps leave one gap behind it.
  FeatureMap pooled = FeatureMap::In(*arena_, (shape.Scaled(input_.canvas.height) + 1) / 2,
                                     (shape.Scaled(input_.canvas.width) + 1) / 2, shape.outputs);
  PoolMaxima(Apply(layer, Pixels()), pooled);
  return pooled;
}

FeatureMap CpuBackend::Pass::Constant(std::int64_t rows, std::int64_t columns,
                                      std::span<const float> values) const {
  FeatureMap out = FeatureMap::In(*arena_, rows, columns, std::ssize(values) / (rows * columns));
  std::ranges::copy(values, out.Cell(0));
  return out;
}

FeatureMap CpuBackend::Pass::Apply(const Layer& layer, const FeatureMap& x) const {
  const LayerShape& shape = layer->Shape();
  FeatureMap out =
      FeatureMap::In(*arena_, shape.Scaled(x.rows), shape.Scaled(x.columns), shape.outputs);
  layer->Apply(x, out);
  return out;
}

FeatureMap CpuBackend::Pass::Crop(const FeatureMap& x, std::int64_t rows,
                                  std::int64_t columns) const {
  FeatureMap out = FeatureMap::In(*arena_, rows, columns, x.channels);
  for (std::ptrdiff_t y = 0; y < rows; ++y)
    std::copy_n(x.At(y, 0), columns * x.channels, out.At(y, 0));
  return out;
}

FeatureMap CpuBackend::Pass::Sum(const FeatureMap& a, const FeatureMap& b) const {
  FeatureMap out = FeatureMap::In(*arena_, a.rows, a.columns, a.channels);
  out.AsTable() = a.AsTable() + b.AsTable();
  return out;
}

FeatureMap CpuBackend::Pass::Attend(const FeatureMap& queries, const FeatureMap& keys,
                                    const FeatureMap& values, std::int64_t heads) const {
  return AttendByHeads(queries, keys, values, heads, *arena_);
}

void CpuBackend::Pass::Normalize(const Norm& norm, FeatureMap& x) {
  const auto scale = Eigen::ArrayXf::Map(norm.scale.data(), x.channels);
  const auto bias = Eigen::ArrayXf::Map(norm.bias.data(), x.channels);
  for (std::ptrdiff_t k = 0; k < x.Cells(); ++k) {
    auto cell = Eigen::ArrayXf::Map(x.Cell(k), x.channels);
    cell -= cell.mean();
    const float gain = 1 / std::sqrt(cell.square().mean() + static_cast<float>(kNormEpsilon));
    cell = cell * gain * scale + bias;
  }
}

std::vector<float> CpuBackend::Pass::Read(const FeatureMap& x) {
  return {x.Cell(0), x.Cell(x.Cells())};
}

}  // namespace frustum
