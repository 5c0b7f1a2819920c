#pragma once

#include <vector>

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace frustum {

/// Some boxes of a batch's images.
struct Regions {
  at::Tensor boxes;   ///< K x 4
  at::Tensor images;  ///< K

  Regions Take(const at::Tensor& indices) const {
    return {boxes.index_select(0, indices), images.index_select(0, indices)};
  }
};

/// A batch's feature maps as one table with a row for each cell. Reading from it is then a weighted
/// sum of rows, for which LibTorch has kernels, forwards and backwards, on every device.
class Pyramid {
 public:
  /// B x C x H x W each. The first has a stride of 4, and each further one twice the last.
  explicit Pyramid(std::vector<at::Tensor> levels);

  const std::vector<at::Tensor>& Levels() const { return levels_; }

  /// RoIAlign (He et al. 2017) with 2 x 2 samples a bin and no half-pixel shift: K x C x side x
  /// side. Each box reads the one of the first four levels that suits its size.
  at::Tensor Align(const Regions& regions, std::int64_t side) const;

  /// Squares of cells, and which of those are inside their map; the others are zero.
  struct Patches {
    at::Tensor values;     ///< K x C x side x side
    at::Tensor is_inside;  ///< K x 1 x side x side
  };
  /// Around K cells, which are numbered level by level and row by row within their `images`.
  Patches Around(const at::Tensor& cells, const at::Tensor& images, std::int64_t side) const;

 private:
  // For each of K readers, about its map: K x 1 x 1 each.
  struct Maps {
    at::Tensor first_rows;
    at::Tensor heights;
    at::Tensor widths;
    at::Tensor first_cells;
  };
  Maps MapsOf(const at::Tensor& levels, const at::Tensor& images) const;
  at::Tensor Read(const at::Tensor& rows, const at::Tensor& weights) const;

  std::vector<at::Tensor> levels_;
  at::Tensor table_;
  at::Tensor layout_;  // For each level: its first cell, its height and its width.
};

}  // namespace frustum
