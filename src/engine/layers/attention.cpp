#include "engine/layers/attention.hpp"

#include <array>
#include <cmath>

#include "kernels/simd.hpp"
#include "kernels/softmax.hpp"

namespace frustum {
namespace {

// One head's keys and values, packed for Multiply().
class AttentionHead {
 public:
  AttentionHead(const FeatureMap& keys, const FeatureMap& values, std::ptrdiff_t first_channel,
                std::ptrdiff_t width, float* memory)
      : first_channel_(first_channel),
        width_(width),
        cells_(keys.Cells()),
        keys_(memory),
        values_(memory + PadToPanels(cells_) * width) {
    std::fill_n(memory, MemoryFor(cells_, width), 0.0F);
    const float scale = 1 / std::sqrt(static_cast<float>(width));
    for (std::ptrdiff_t first = 0; first < cells_; first += kPanel) {
      const std::ptrdiff_t count = std::min(kPanel, cells_ - first);
      Table::Map(keys_ + first * width, width, kPanel).leftCols(count) =
          scale * keys.AsTable().block(first, first_channel, count, width).transpose();
    }
    Table::Map(values_, cells_, PadToPanels(width)).leftCols(width) =
        values.AsTable().middleCols(first_channel, width);
  }

  static std::ptrdiff_t MemoryFor(std::ptrdiff_t cells, std::ptrdiff_t width) {
    return PadToPanels(cells) * (width + PadToPanels(width));
  }

  void Attend(const FeatureMap& queries, FeatureMap& out) const {
    const std::ptrdiff_t row = PadToPanels(cells_);
    const std::ptrdiff_t padded = PadToPanels(width_);
    ForEachBlock(queries.Cells(), kBlockQueries, [&](std::ptrdiff_t first, std::ptrdiff_t count) {
      float* scores = ThreadScratch<AttentionHead>(count * (row + padded));
      auto mixed = Table::Map(scores + count * row, count, padded);
      Multiply({count,
                width_,
                row,
                {queries.Cell(first) + first_channel_, queries.channels},
                {keys_, kPanel, kPanel * width_}},
               scores);
      std::array<float, kBlockQueries> sums{};
      for (std::ptrdiff_t k = 0; k < count; ++k)
        sums[k] = ExponentiateRow(scores + k * row, cells_);
      Multiply({count, cells_, padded, {scores, row}, {values_, padded}}, mixed.data());
      for (std::ptrdiff_t k = 0; k < count; ++k)
        out.AsTable().row(first + k).segment(first_channel_, width_) =
            mixed.row(k).head(width_) / sums[k];
    });
  }

 private:
  using Table = FeatureMap::Table;
  // Their scores stay in the second-level cache.
  static constexpr std::ptrdiff_t kBlockQueries = 24;

  std::ptrdiff_t first_channel_;
  std::ptrdiff_t width_;
  std::ptrdiff_t cells_;
  float* keys_;
  float* values_;
};

}  // namespace

FeatureMap AttendByHeads(const FeatureMap& queries, const FeatureMap& keys,
                         const FeatureMap& values, std::ptrdiff_t heads, ActivationArena& arena) {
  FeatureMap out = FeatureMap::In(arena, queries.rows, queries.columns, queries.channels);
  const std::ptrdiff_t width = queries.channels / heads;
  const std::ptrdiff_t for_each = AttentionHead::MemoryFor(keys.Cells(), width);
  const ActivationArena::Loan memory = arena.Lend(heads * for_each);
  tbb::parallel_for(std::ptrdiff_t{0}, heads, [&](std::ptrdiff_t head) {
    AttentionHead(keys, values, head * width, width, memory.get() + head * for_each)
        .Attend(queries, out);
  });
  return out;
}

}  // namespace frustum
