#include "train/models/pillars/pillar_model.hpp"

#include <cmath>

#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include "core/classes.hpp"
#include "train/models/pillars/fused_conv.hpp"
#include "train/models/pillars/pillar_loader.hpp"

namespace frustum {
namespace {

using PillarKernel = PillarLayer::Kernel;

// He et al.'s, for the taps that an occupied cell has on average. A layer that adds to a shortcut
// starts small, and so does the last.
double FirstBound(const PillarLayer& layer) {
  const double taps = layer.kernel == PillarKernel::kAround ? 5
                      : layer.kernel == PillarKernel::kDown ? 2
                                                            : 1;
  return std::sqrt(6 / (taps * layer.inputs)) * (layer.shortcut || !layer.has_relu ? 0.2 : 1);
}

at::Tensor IndexTensor(const std::vector<std::int32_t>& indices, at::Device place) {
  return at::tensor(at::ArrayRef<std::int32_t>(indices)).to(place, at::kLong);
}

at::Tensor PlainSparseLayer(const SparseConv& conv, std::int64_t cells, const at::Tensor& x,
                            const AffineMap& map) {
  at::Tensor y = map.bias.repeat({cells, 1});
  const std::vector<at::Tensor> weights = map.weight.split(conv.inputs);
  for (std::size_t k = 0; k < conv.taps.size(); ++k) {
    const auto& [from, to] = conv.taps[k];
    y.index_add_(
        0, IndexTensor(conv.is_reversed ? from : to, x.device()),
        x.index_select(0, IndexTensor(conv.is_reversed ? to : from, x.device())).mm(weights[k]));
  }
  return y;
}

// The smallest part of the grid that holds the cells, and that every level divides evenly.
class DenseGrid {
 public:
  DenseGrid(std::span<const CellLevel> pyramid, at::Device place) {
    using Cell = Eigen::Vector<CellKey, 2>;
    const auto cell_of = [](CellKey key) { return Cell(key / kCellKeyRow, key % kCellKeyRow); };
    Eigen::AlignedBox<CellKey, 2> coarsest;
    for (const CellKey key : pyramid.back().keys) coarsest.extend(cell_of(key));
    for (std::size_t level = 0; level < pyramid.size(); ++level) {
      const CellKey scale = CellKey{1} << (pyramid.size() - 1 - level);
      const Cell size = scale * (coarsest.sizes() + Cell::Ones());
      std::vector<std::int32_t> places;
      for (const CellKey key : pyramid[level].keys) {
        const Cell at = cell_of(key) - scale * coarsest.min();
        places.push_back(static_cast<std::int32_t>(at[0] * size[1] + at[1]));
      }
      levels_.push_back({size[0], size[1], IndexTensor(places, place)});
    }
  }

  // A channels-last image, with zeros in the empty cells.
  at::Tensor Spread(const at::Tensor& cells, int level) const {
    const auto& [rows, columns, places] = levels_[level];
    return cells.new_zeros({rows * columns, cells.size(1)})
        .index_copy_(0, places, cells)
        .view({1, rows, columns, -1})
        .permute({0, 3, 1, 2});
  }
  at::Tensor Collect(const at::Tensor& image, int level) const {
    return image.permute({0, 2, 3, 1}).flatten(0, 2).index_select(0, levels_[level].places);
  }

 private:
  struct Level {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    at::Tensor places;
  };
  std::vector<Level> levels_;
};

at::Tensor DenseLayer(const PillarLayer& layer, const DenseGrid& grid, const at::Tensor& x,
                      const AffineMap& map) {
  const auto side = static_cast<std::int64_t>(std::sqrt(layer.Taps()));
  const at::Tensor weight = map.weight.view({side, side, layer.inputs, layer.outputs});
  if (layer.kernel == PillarKernel::kUp) {
    return grid.Collect(at::conv_transpose2d(grid.Spread(x, layer.level + 1),
                                             weight.permute({2, 3, 0, 1}), map.bias, /*stride=*/2),
                        layer.level);
  }
  const bool is_down = layer.kernel == PillarKernel::kDown;
  return grid.Collect(
      at::conv2d(grid.Spread(x, layer.level - (is_down ? 1 : 0)), weight.permute({3, 2, 0, 1}),
                 map.bias, /*stride=*/is_down ? 2 : 1, /*padding=*/is_down ? 0 : side / 2),
      layer.level);
}

at::Tensor FinishLayer(const PillarLayer& layer, at::Tensor y, const at::Tensor& shortcut) {
  if (shortcut.defined()) y = y + shortcut;
  return layer.has_relu ? y.relu() : y;
}

// Calls run(layer's number, input, shortcut) for each layer.
template <typename Run>
at::Tensor RunLayers(std::span<const PillarLayer> layers, const at::Tensor& channels,
                     const Run& run) {
  std::vector<at::Tensor> outputs;
  for (const PillarLayer& layer : layers) {
    outputs.push_back(run(outputs.size(), outputs.empty() ? channels : outputs.back(),
                          layer.shortcut ? outputs[*layer.shortcut] : at::Tensor()));
  }
  return outputs.back();
}

}  // namespace

at::Tensor ToTensor(const CellValues& values, at::Device place) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only copied.
  return at::from_blob(const_cast<float*>(values.data()), {values.rows(), values.cols()})
      .to(place, at::kFloat, /*non_blocking=*/false, /*copy=*/true);
}

PillarModel::PillarModel(PillarSpec spec, const Device& device, std::uint64_t seed)
    : spec_(std::move(spec)), layers_(spec_.Layers()), weights_(device, seed) {
  for (const PillarLayer& layer : layers_) {
    maps_.push_back({weights_.AddUniform(layer.name + ".weight",
                                         {std::int64_t{layer.Taps()} * layer.inputs, layer.outputs},
                                         FirstBound(layer)),
                     weights_.AddConstant(layer.name + ".bias", layer.outputs, 0)});
  }
}

void PillarModel::Import(const TensorFile& file, const std::filesystem::path& origin) {
  const PillarSpec given = ParsePillarSpec(file.metadata, origin);
  PillarModel other(given, weights_.GetDevice(), 0);
  other.weights_.Import(file.tensors, other.weights_.Names(), origin);
  const c10::NoGradGuard without_gradients;
  for (std::size_t k = 0; k + 1 < maps_.size(); ++k) {
    maps_[k].weight.copy_(other.maps_.at(k).weight);
    maps_[k].bias.copy_(other.maps_.at(k).bias);
  }
  for (int output = 0; output < kFirstClass + std::ssize(spec_.classes); ++output) {
    std::optional<int> source = output;
    if (output >= kFirstClass) {
      source = FindClass(given.classes, spec_.classes[output - kFirstClass]);
      if (!source) continue;
      *source += kFirstClass;
    }
    maps_.back().weight.select(1, output).copy_(other.maps_.back().weight.select(1, *source));
    maps_.back().bias[output].copy_(other.maps_.back().bias[*source]);
  }
}

void PillarModel::Save(const std::filesystem::path& path, std::int64_t more_steps) const {
  PillarSpec spec = spec_;
  spec.steps_trained += more_steps;
  WriteSafetensors(path, {weights_.Export(), DescribeProposer(spec)});
}

at::Tensor PillarModel::Forward(const at::Tensor& channels,
                                std::span<const CellLevel> pyramid) const {
  const bool is_fused = channels.is_cpu() && weights_.GetDevice().fused;
  return RunLayers(layers_, channels,
                   [&](std::size_t k, const at::Tensor& x, const at::Tensor& shortcut) {
                     const PillarLayer& layer = layers_[k];
                     const std::int64_t cells = std::ssize(pyramid[layer.level].keys);
                     if (is_fused) {
                       return FusedSparseLayer(layer.On(pyramid), layer.has_relu, cells, x,
                                               maps_[k].weight, maps_[k].bias, shortcut);
                     }
                     return FinishLayer(
                         layer, PlainSparseLayer(layer.On(pyramid), cells, x, maps_[k]), shortcut);
                   });
}

CellValues PillarModel::Run(const Pillars& pillars) const {
  const c10::NoGradGuard without_gradients;
  const DenseGrid grid(MakeCellPyramid(pillars.keys, spec_.widths.size()), weights_.Place());
  const at::Tensor outputs =
      RunLayers(layers_, ToTensor(pillars.channels, weights_.Place()),
                [&](std::size_t k, const at::Tensor& x, const at::Tensor& shortcut) {
                  return FinishLayer(layers_[k], DenseLayer(layers_[k], grid, x, maps_[k]),
                                     shortcut);
                })
          .cpu();
  return CellValues::Map(outputs.const_data_ptr<float>(), outputs.size(0), outputs.size(1));
}

std::unique_ptr<PillarNet> LoadPillarModel(const std::filesystem::path& path,
                                           const Device& device) {
  const TensorFile file = ReadSafetensors(path);
  auto model = std::make_unique<PillarModel>(ParsePillarSpec(file.metadata, path), device, 0);
  model->Import(file, path);
  return model;
}

}  // namespace frustum
