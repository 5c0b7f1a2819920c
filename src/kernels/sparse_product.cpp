#include "kernels/sparse_product.hpp"

#include <bit>
#include <cmath>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#define FRUSTUM_SIMD_TARGET "avx2,fma,popcnt"
#endif
#include "kernels/sparse_tiles.hpp"

namespace frustum {
namespace {

// A value that is not skipped costs nearly twice as much as in Multiply().
constexpr double kMostDensity = 0.5;
// A shorter run is mostly spent on loading and storing its sums.
constexpr double kRunLength = 28;
// A tile of this many rows of the right side fits the first-level cache.
constexpr std::ptrdiff_t kLeastSlice = 64;
constexpr std::ptrdiff_t kListLanes = 8;

// Of a few rows, which are like the others.
FRUSTUM_SIMD double ShareNotZero(const Product& product) {
  constexpr std::ptrdiff_t kEvery = 16;
  int count = 0;
  std::ptrdiff_t seen = 0;
  for (std::ptrdiff_t row = 0; row < product.rows; row += kEvery, seen += product.depth) {
    const float* values = product.left.data + row * product.left.row_step;
    for (std::ptrdiff_t k = 0; k < product.depth; ++k) count += values[k] != 0 ? 1 : 0;
  }
  return count / static_cast<double>(seen);
}

#ifdef __x86_64__
// For each set of lanes, their numbers as bytes.
constexpr auto kLanesOfMask = [] {
  std::array<std::uint64_t, 1 << kListLanes> table{};
  for (std::uint64_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint64_t lane = kListLanes; lane-- > 0;) {
      if ((mask >> lane & 1) != 0) table[mask] = table[mask] << 8 | lane;
    }
  }
  return table;
}();
#endif

// Lists the values of `row` from `first` to `end` that are not zero, and returns their number. It
// may write over kListLanes more.
FRUSTUM_SIMD std::uint32_t ListNotZero(const float* row, std::uint32_t first, std::uint32_t end,
                                       std::uint32_t* places, float* values) {
  std::uint32_t count = 0;
#ifdef __x86_64__
  for (; first + kListLanes <= end; first += kListLanes) {
    const __m256 all = _mm256_loadu_ps(row + first);
    const unsigned mask = _mm256_movemask_ps(_mm256_cmp_ps(all, _mm256_setzero_ps(), _CMP_NEQ_UQ));
    const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadu_si64(&kLanesOfMask[mask]));
    Store(_mm256_permutevar8x32_ps(all, lanes), values + count);
    Store((Cast<VectorsOf<32>::Words>(lanes) + first) * std::uint32_t{kPanel}, places + count);
    count += std::popcount(mask);
  }
#endif
  for (; first < end; ++first) {
    values[count] = row[first];
    places[count] = first * kPanel;
    count += row[first] != 0 ? 1 : 0;
  }
  return count;
}

// A thread's memory for the runs of one product at a time.
class RunLister {
 public:
  LeftRuns List(const Product& product, std::ptrdiff_t slice_depth) {
    const std::size_t most = product.rows * product.depth + kListLanes;
    places_.resize(std::max(places_.size(), most));
    values_.resize(places_.size());
    sums_.resize(product.rows);
    ends_.clear();
    std::uint32_t count = 0;
    for (std::ptrdiff_t first = 0; first < product.depth; first += slice_depth) {
      const auto end = static_cast<std::uint32_t>(std::min(first + slice_depth, product.depth));
      for (std::ptrdiff_t row = 0; row < product.rows; ++row) {
        const float* values = product.left.data + row * product.left.row_step;
        // The processor does not foresee a walk down the rows.
        Prefetch(values + end, std::min(slice_depth, product.depth - end));
        count += ListNotZero(values, static_cast<std::uint32_t>(first), end, &places_[count],
                             &values_[count]);
        ends_.push_back(count);
      }
    }
    return {std::ssize(ends_) / product.rows, ends_.data(), places_.data(), values_.data(),
            reinterpret_cast<float*>(sums_.data())};
  }

 private:
  struct alignas(64) TileRow {
    std::array<float, kWidestSparseTile> sums;
  };

  std::vector<std::uint32_t> ends_;
  std::vector<std::uint32_t> places_;
  std::vector<float> values_;
  std::vector<TileRow> sums_;
};

}  // namespace

void MultiplySkippingZeros(const Product& product, float* out) {
#ifdef __x86_64__
  using Floats = VectorsOf<32>::Floats;
  if (!HasSimdKernels()) return Multiply(product, out);
#else
  using Floats = VectorsOf<16>::Floats;
#endif
  // In a smaller product, to list the values would take as long as it saves.
  if (product.columns % kWidestSparseTile != 0 || product.depth < 2 * kLeastSlice ||
      product.rows == 0)
    return Multiply(product, out);
  const double density = ShareNotZero(product);
  if (density > kMostDensity) return Multiply(product, out);
  const double in_each_row = density * static_cast<double>(product.depth);
  const auto slices = std::clamp<std::ptrdiff_t>(std::lround(in_each_row / kRunLength), 1,
                                                 product.depth / kLeastSlice);
  thread_local RunLister lister;
  const LeftRuns runs = lister.List(product, PadToPanels((product.depth + slices - 1) / slices));
  std::ptrdiff_t done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) done = MultiplyRunsWithAvx512(product, runs, out);
#endif
  MultiplyRunsByTiles<Floats>(product, runs, done, out);
}

}  // namespace frustum
