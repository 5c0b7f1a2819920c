#include "engine/pillars/pillar_engine.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "formats/weights/tensor_values.hpp"

namespace frustum {

void RunLayer(const SparseConv& conv, bool has_relu, const LayerValues& values, std::int32_t first,
              std::int32_t end) {
  auto y = CellValues::Map(values.y + first * conv.outputs, end - first, conv.outputs);
  y.rowwise() = Eigen::RowVectorXf::Map(values.bias, conv.outputs);
  if (values.shortcut != nullptr)
    y += CellValues::Map(values.shortcut + first * conv.outputs, y.rows(), y.cols());
  conv.Add(values.x, values.weights, first, end, values.y);
  if (has_relu) y = y.cwiseMax(0);
}

PillarEngine::PillarEngine(const TensorFile& file, const std::filesystem::path& origin)
    : spec_(ParsePillarSpec(file.metadata, origin)), layers_(spec_.Layers()) {
  for (const PillarLayer& layer : layers_) {
    parameters_.push_back(
        {ReadFloats(file.tensors, layer.name + ".weight",
                    {std::int64_t{layer.Taps()} * layer.inputs, layer.outputs}, origin),
         ReadFloats(file.tensors, layer.name + ".bias", {layer.outputs}, origin)});
  }
}

CellValues PillarEngine::Run(const Pillars& pillars) const {
  const std::vector<CellLevel> pyramid = MakeCellPyramid(pillars.keys, spec_.widths.size());
  std::vector<CellValues> outputs(layers_.size());
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const PillarLayer& layer = layers_[k];
    const auto cells = static_cast<std::int32_t>(pyramid[layer.level].keys.size());
    outputs[k].resize(cells, layer.outputs);
    const LayerValues values{(k == 0 ? pillars.channels : outputs[k - 1]).data(),
                             parameters_[k].weights.data(), parameters_[k].bias.data(),
                             layer.shortcut ? outputs[*layer.shortcut].data() : nullptr,
                             outputs[k].data()};
    // Isolated, so that a pipeline's thread takes up no other scene while it waits.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(0, cells, kCellsPerTask, [&](std::int32_t first) {
        RunLayer(layer.On(pyramid), layer.has_relu, values, first,
                 std::min(first + kCellsPerTask, cells));
      });
    });
    for (std::size_t earlier = 0; earlier < k; ++earlier) {
      if (std::ranges::count(std::span(layers_).subspan(k + 1), earlier, &PillarLayer::shortcut) ==
          0)
        outputs[earlier] = {};
    }
  }
  return std::move(outputs.back());
}

}  // namespace frustum
