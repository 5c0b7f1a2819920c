#include "train/models/pointnet/batch_segmenter.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/random.hpp"
#include "engine/engine.hpp"
#include "train/models/pointnet/ragged.hpp"
#include "train/models/weights.hpp"

namespace frustum {
namespace {

using After = Stage::After;
using Next = Stage::Next;

struct OneThread {
  template <typename Work>
  static void ForEach(int count, const Work& work) {
    for (int i = 0; i < count; ++i) work(i);
  }
};

at::Tensor LoadRows(const ModelSpec& spec, std::span<const Frustum> frustums,
                    std::span<const std::int64_t> offsets, at::Device place) {
  const at::Tensor bytes = at::empty({std::ssize(frustums), sizeof(StageRow)},
                                     at::TensorOptions(at::kByte).pinned_memory(place.is_cuda()));
  auto* rows = static_cast<StageRow*>(bytes.data_ptr());
  const auto fill = [&](std::size_t k) {
    const Frustum& frustum = frustums[k];
    rows[k] = {.first = offsets[k],
               .count = static_cast<int>(frustum.points.size()),
               .padded = static_cast<int>(offsets[k + 1] - offsets[k]),
               .class_index = frustum.class_index,
               .sides = frustum.sides};
    for (int a = 0; a < 3; ++a) {
      rows[k].size_template[a] = static_cast<float>(spec.size_templates[frustum.class_index][a]);
    }
    std::vector<float> scratch;
    if (spec.architecture.center) rows[k].origin = MedianPoint(frustum, scratch);
  };
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, frustums.size(), fill); });
  return bytes.to(place, at::kByte, /*non_blocking=*/true);
}

// A block of points 20 m ahead.
Frustum DrawTrialFrustum(std::size_t count, int class_index) {
  Random random({count});
  Frustum frustum{.class_index = class_index, .points = std::vector<FrustumPoint>(count)};
  for (FrustumPoint& point : frustum.points) {
    for (float& value : point) value = static_cast<float>(random.Uniform());
    point[kZ] = 20 + 3 * point[kZ];
  }
  frustum.sides.planes = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {-1, 0, 0, 1}, {}}};
  return frustum;
}

}  // namespace

// The frustums of one call, on the device.
class BatchSegmenter::Batch {
 public:
  Batch(const BatchSegmenter& net, std::span<const Frustum> frustums)
      : net_(net),
        count_(std::ssize(frustums)),
        ragged_(PackSets(frustums, net.place_)),
        rows_(LoadRows(net.Spec(), frustums, ragged_.offsets, net.place_)),
        results_(ragged_.sets.tiles.new_empty({count_ * kBoxFloats + ragged_.offsets.back()})),
        scratch_(results_.new_empty({count_, 2, net.scratch_width_})),
        mask_(results_.new_empty(ragged_.sets.mask.sizes(), at::kBool)) {}

  // Returns the logits.
  at::Tensor Segment() const {
    const Architecture& shape = net_.Spec().architecture;
    const at::Tensor inputs = ForPoints(shape.SegmenterInputs());
    RunStage({After::kNothing}, {}, inputs);
    const at::Tensor features = RunChain(net_.local_, inputs);
    const at::Tensor biases = results_.new_empty({count_, shape.head[0]});
    RunStage({.after = After::kGlobal, .dense = net_.global_.dense},
             RunChain(net_.global_, features), biases);
    return net_.head_.chain->Run({features, ragged_.sets.owners}, count_, biases);
  }

  void Estimate(std::span<FrustumEstimate> estimates, std::span<FrustumBox> boxes) const {
    at::Tensor inputs = ForPoints(3);
    RunStage({After::kHead}, Segment(), inputs);
    RunStage({.after = After::kTNet, .dense = net_.tnet_.dense},
             RunChain(net_.tnet_, inputs, mask_), inputs);
    const int passes = net_.Spec().architecture.refine_passes;
    for (int done = 0; done <= passes; ++done) {
      const Step& step = done == 0 ? net_.box_net_ : net_.refiner_;
      const at::Tensor maxima = RunChain(step, inputs, mask_);
      const Next last = passes > 0 ? Next::kLabeller : Next::kEnd;
      inputs = ForPoints(done < passes ? kRefinerPointInputs : kLabellerInputs);
      RunStage({.after = done == 0 ? After::kBoxNet : After::kRefiner,
                .next = done < passes ? Next::kRefiner : last,
                .dense = step.dense},
               maxima, inputs);
    }
    if (passes > 0) RunStage({After::kLabeller}, RunChain(net_.labeller_, inputs), inputs);
    Unpack(results_, ragged_, estimates, boxes);
  }

 private:
  static constexpr std::int64_t kBoxFloats = sizeof(FrustumBox) / sizeof(float);

  at::Tensor ForPoints(std::int64_t width) const {
    return results_.new_empty({mask_.size(0), mask_.size(1), width});
  }

  at::Tensor RunChain(const Step& step, const at::Tensor& inputs,
                      const at::Tensor& mask = {}) const {
    return step.chain->Run({inputs, ragged_.sets.owners, mask}, count_, {});
  }

  void RunStage(Stage stage, const at::Tensor& taken, const at::Tensor& given) const {
    stage.classes = static_cast<int>(net_.Spec().classes.size());
    stage.side_gaps = net_.Spec().architecture.side_gaps;
    stage.any_size = net_.Spec().architecture.any_size;
    stage.verifies = net_.Spec().architecture.verifies;
    for (const std::int64_t channel : net_.Spec().architecture.ChannelIndices()) {
      stage.channels[stage.channel_count++] = static_cast<int>(channel);
    }
    stage.rows = static_cast<const StageRow*>(rows_.const_data_ptr());
    stage.points = ragged_.sets.tiles.const_data_ptr<float>();
    stage.taken = taken.defined() ? taken.const_data_ptr<float>() : nullptr;
    stage.given = given.data_ptr<float>();
    stage.mask = mask_.data_ptr<bool>();
    stage.boxes = static_cast<FrustumBox*>(results_.data_ptr());
    stage.margins = results_.data_ptr<float>() + count_ * kBoxFloats;
    stage.scratch = scratch_.data_ptr<float>();
    stage.scratch_width = net_.scratch_width_;
#ifdef FRUSTUM_WITH_CUDA
    if (results_.is_cuda()) {
      LaunchStage(stage, static_cast<int>(count_), CurrentStream(results_));
      return;
    }
#endif
    for (std::int64_t k = 0; k < count_; ++k) StageWork<OneThread>(stage, k).Run();
  }

  const BatchSegmenter& net_;
  std::int64_t count_;
  RaggedBatch ragged_;
  at::Tensor rows_;
  at::Tensor results_;  // The boxes, and then the margins.
  at::Tensor scratch_;
  at::Tensor mask_;
};

BatchSegmenter::BatchSegmenter(const FoldedModel& model, const Device& device)
    : SpecSegmenter(model.spec), device_(device), place_(Weights(device, 0).Place()) {
  using enum PackedMlp::Kind;
  using enum PackedMlp::Input;
  const c10::DeviceGuard on_device(place_);
  local_ = MakeStep("local", {kFeatures, kFloat}, model.local);
  global_ = MakeStep("global", {kPool, kBf16}, model.global, model.join);
  head_ = MakeStep("head", {kOutputs, kBf16}, model.head);
  tnet_ = MakeStep("tnet", {kPool, kFloat}, model.tnet.points, model.tnet.dense);
  box_net_ = MakeStep("box_net", {kPool, kFloat}, model.box_net.points, model.box_net.dense);
  if (model.labeller.empty()) return;
  refiner_ = MakeStep("refiner", {kPool, kFloat}, model.refiner.points, model.refiner.dense);
  labeller_ = MakeStep("labeller", {kOutputs, kFloat}, model.labeller);
}

BatchSegmenter::Step BatchSegmenter::MakeStep(std::string_view name, PackedMlp::Shape shape,
                                              const Layers& chain, const Layers& dense) {
  Step step{PackedMlp::Fused(shape, chain, device_)};
  if (!step.chain) {
    step.chain = PackedMlp::Plain(shape, chain, device_);
    std::vector widths{chain[0].inputs};
    for (const Affine& layer : chain) widths.push_back(layer.outputs);
    unfused_.push_back(fmt::format("{} (widths {})", name, fmt::join(widths, ", ")));
  }
  if (dense.empty()) return step;
  step.dense = {.widths = {dense[0].inputs}, .pooled = chain.back().outputs};
  std::vector<float> values;
  for (const Affine& layer : dense) {
    values.insert(values.end(), layer.weight.begin(), layer.weight.end());
    values.insert(values.end(), layer.bias.begin(), layer.bias.end());
    step.dense.widths.at(++step.dense.count) = layer.outputs;
  }
  step.dense_values = at::tensor(values).to(place_);
  step.dense.values = step.dense_values.const_data_ptr<float>();
  scratch_width_ = std::max(scratch_width_, std::ranges::max(step.dense.widths));
  return step;
}

std::string BatchSegmenter::Path() const {
  return unfused_.empty() ? "fused GPU kernels"
                          : "LibTorch's operations where there is no fused kernel";
}

void BatchSegmenter::Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
                         std::span<FrustumBox> boxes) const {
  const c10::DeviceGuard on_device(place_);
  const c10::InferenceMode without_gradients;
  Batch(*this, frustums).Estimate(estimates, boxes);
}

std::function<void()> BatchSegmenter::FirstNetworkOn(std::span<const Frustum> frustums) const {
  return [this, batch = Batch(*this, frustums)] {
    const c10::DeviceGuard on_device(place_);
    const c10::InferenceMode without_gradients;
    batch.Segment();
  };
}

void CheckStages(const FoldedModel& model, const Device& device) {
  // One has fewer points than a block has threads, and one more.
  const std::vector frustums{
      DrawTrialFrustum(37, 0),
      DrawTrialFrustum(600, static_cast<int>(model.spec.NamedClasses().size()) - 1)};
  const auto expected = Engine(model, ChooseStripKernel(false)).Estimate(frustums);
  const auto actual = BatchSegmenter(model, {.cuda_index = device.cuda_index}).Estimate(frustums);
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    double error = (actual[k].box.Center() - expected[k].box.Center()).norm() +
                   (actual[k].box.Size() - expected[k].box.Size()).norm();
    for (std::size_t i = 0; i < actual[k].foreground.size(); ++i) {
      error =
          std::max<double>(error, std::abs(actual[k].foreground[i] - expected[k].foreground[i]));
    }
    if (error < 0.05) continue;
    throw KernelError(fmt::format("the fused geometry on {} differs from the CPU's by {:.2g}",
                                  device.Name(), error));
  }
}

}  // namespace frustum
