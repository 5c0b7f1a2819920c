#include "kernels/sparse_conv.hpp"

#include <algorithm>
#include <cstring>

#include <Eigen/Core>

#include "kernels/clones.hpp"
#include "kernels/simd.hpp"

namespace frustum {
namespace {

// Few enough rows to stay in the first cache beside a tap's weights, and a multiple of any tile's.
constexpr std::ptrdiff_t kChunk = 48;

using Rows = std::span<const std::int32_t>;

FRUSTUM_CLONED void Gather(const float* values, Rows rows, std::ptrdiff_t width, float* out) {
  for (const std::int32_t row : rows) {
    for (std::ptrdiff_t j = 0; j < width; j += kPanel, out += kPanel)
      std::memcpy(out, values + row * width + j, kPanel * sizeof(float));
  }
}

FRUSTUM_CLONED void ScatterAdd(const float* __restrict sums, Rows rows, std::ptrdiff_t width,
                               float* __restrict out) {
  for (const std::int32_t row : rows) {
    for (std::ptrdiff_t j = 0; j < width; j += kPanel, sums += kPanel) {
      for (std::ptrdiff_t k = 0; k < kPanel; ++k) out[row * width + j + k] += sums[k];
    }
  }
}

// Neighbouring cells are often neighbouring rows, and then need no copy.
const float* RowsOf(const float* values, Rows rows, std::ptrdiff_t width, float* buffer) {
  if (rows.back() - rows.front() + 1 == std::ssize(rows)) return values + rows.front() * width;
  Gather(values, rows, width, buffer);
  return buffer;
}

}  // namespace

void SparseConv::Add(const float* x, const float* weights, std::int32_t first, std::int32_t end,
                     float* y) const {
  Eigen::VectorXf buffer(kChunk * (inputs + outputs));
  float* sums = buffer.data() + kChunk * inputs;
  for (const TapLinks& tap : taps) {
    const Rows from = is_reversed ? tap.to : tap.from;
    const Rows to = is_reversed ? tap.from : tap.to;
    const std::ptrdiff_t last = std::ranges::lower_bound(to, end) - to.begin();
    for (std::ptrdiff_t at = std::ranges::lower_bound(to, first) - to.begin(); at < last;
         at += kChunk) {
      const std::ptrdiff_t count = std::min(kChunk, last - at);
      const float* rows = RowsOf(x, from.subspan(at, count), inputs, buffer.data());
      Multiply({count, inputs, outputs, {rows, inputs}, {weights, outputs}}, sums);
      ScatterAdd(sums, to.subspan(at, count), outputs, y);
    }
    weights += inputs * outputs;
  }
}

void SparseConv::AddWeightGradient(std::size_t tap, const float* x, const float* y_gradient,
                                   float* gradient) const {
  const Rows from = is_reversed ? taps[tap].to : taps[tap].from;
  const Rows to = is_reversed ? taps[tap].from : taps[tap].to;
  Eigen::VectorXf buffer(kChunk * (inputs + outputs));
  for (std::ptrdiff_t at = 0; at < std::ssize(to); at += kChunk) {
    const std::ptrdiff_t count = std::min(kChunk, std::ssize(to) - at);
    const float* left = RowsOf(x, from.subspan(at, count), inputs, buffer.data());
    const float* right =
        RowsOf(y_gradient, to.subspan(at, count), outputs, buffer.data() + kChunk * inputs);
    Multiply({inputs,
              count,
              outputs,
              {left, 1, inputs},
              {right, outputs},
              nullptr,
              Product::Finish::kAdd},
             gradient);
  }
}

}  // namespace frustum
