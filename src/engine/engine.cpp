#include "engine/engine.hpp"

#include <algorithm>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "kernels/dense.hpp"
#include "kernels/point_chain.hpp"

namespace frustum {
namespace {

using Input = PointChain::Input;

// A thread's memory is given back after a frustum of more points than this.
constexpr std::size_t kMostKeptPoints = std::size_t{1} << 17;

struct PackedRegression {
  PackedRegression(const StripKernel& kernel, RegressionLayers layers)
      : points(kernel, layers.points, Input::kValues),
        pooled(layers.points.back().outputs),
        dense(std::move(layers.dense)) {}

  PointChain points;
  int pooled;
  Layers dense;
};

struct PackedModel {
  PackedModel(FoldedModel model, const StripKernel& chosen)
      : kernel(chosen),
        spec(std::move(model.spec)),
        channels(spec.architecture.ChannelIndices()),
        local(kernel, model.local, Input::kValues),
        global(kernel, model.global, Input::kFeatures),
        join(std::move(model.join)),
        head(kernel, model.head, Input::kFeatures),
        tnet(kernel, std::move(model.tnet)),
        box_net(kernel, std::move(model.box_net)) {
    if (model.labeller.empty()) return;
    refiner.emplace(kernel, std::move(model.refiner));
    labeller.emplace(kernel, model.labeller, Input::kValues);
  }

  const StripKernel& kernel;
  ModelSpec spec;
  std::vector<std::int64_t> channels;
  PointChain local;
  PointChain global;
  Layers join;
  PointChain head;
  PackedRegression tnet;
  PackedRegression box_net;
  std::optional<PackedRegression> refiner;
  std::optional<PointChain> labeller;
};

struct Workspace {
  PointChain::Scratch scratch;
  Strips inputs;
  Strips features;
  Strips outputs;
  std::vector<float> values;  // What the dense layers take and give.
  std::vector<float> next_values;
  std::vector<Triple> masked;
};

// One frustum's way through the networks.
class FrustumPass {
 public:
  // `margins` has a place for each point.
  FrustumPass(const PackedModel& model, Workspace& space, const Frustum& frustum,
              std::span<float> margins)
      : model_(model),
        shape_(model.spec.architecture),
        classes_(static_cast<int>(model.spec.classes.size())),
        space_(space),
        frustum_(frustum),
        points_(frustum.points),
        margins_(margins),
        step_(model.kernel.points) {}

  // Leaves probabilities in the margins' place.
  FrustumBox Estimate() {
    Segment();
    FrustumBox box = FitBox();
    if (model_.refiner && model_.labeller) {
      for (int pass = 0; pass < shape_.refine_passes; ++pass) {
        box = Refine(*model_.refiner, box);
      }
      Relabel(*model_.labeller, box);
    }
    std::ranges::transform(margins_, margins_.begin(), Sigmoid);
    return box;
  }

  void Segment() {
    FrustumPoint origin{};
    if (shape_.center) std::ranges::copy(MedianPoint(frustum_, space_.values), origin.begin());
    Gather(points_.size(), shape_.SegmenterInputs(), [&](std::size_t i, float* out) {
      for (const std::int64_t channel : model_.channels) {
        *out = points_[i][channel] - origin[channel];
        out += step_;
      }
      if (shape_.side_gaps) SideGaps(points_[i].data(), frustum_.sides, out, step_);
      return true;
    });
    model_.local.Features(space_.inputs, space_.scratch, space_.features);

    space_.values.assign(model_.join[0].inputs, 0);
    model_.global.Pool(space_.features, space_.scratch, space_.values.data());
    if (shape_.class_input) space_.values[shape_.global.back() + frustum_.class_index] = 1;
    RunDense(model_.join);
    model_.head.Outputs(space_.features, space_.scratch, space_.outputs, space_.values);
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const float* logits = space_.outputs.At(i);
      margins_[i] = logits[step_] - logits[0];
    }
  }

 private:
  FrustumBox FitBox() {
    const float best = std::ranges::max(margins_);
    space_.masked.clear();
    std::array<double, 3> sum{};
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (!IsMasked(margins_[i], best)) continue;
      space_.masked.push_back({points_[i][kX], points_[i][kY], points_[i][kZ]});
      for (int a = 0; a < 3; ++a) sum[a] += points_[i][a];
    }
    Triple center{};
    Triple size_template{};
    for (int a = 0; a < 3; ++a) {
      center[a] = static_cast<float>(sum[a] / static_cast<double>(space_.masked.size()));
      size_template[a] = static_cast<float>(model_.spec.size_templates[frustum_.class_index][a]);
    }
    RegressAround(model_.tnet, center);
    for (int a = 0; a < 3; ++a) center[a] += space_.values[a];
    RegressAround(model_.box_net, center);
    return DecodeBox(space_.values.data(), center, frustum_.class_index, classes_, size_template,
                     shape_.any_size);
  }

  void RegressAround(const PackedRegression& net, const Triple& center) {
    Gather(space_.masked.size(), 3, [&](std::size_t i, float* out) {
      for (int a = 0; a < 3; ++a) out[a * step_] = space_.masked[i][a] - center[a];
      return true;
    });
    PoolWithClass(net);
    RunDense(net.dense);
  }

  FrustumBox Refine(const PackedRegression& refiner, const FrustumBox& box) {
    const BoxStance stance(box, frustum_.sides, shape_.any_size);
    Gather(points_.size(), kRefinerPointInputs, [&](std::size_t i, float* out) {
      return stance.PointInputs(points_[i].data(), margins_[i], out, step_);
    });
    PoolWithClass(refiner);
    stance.BoxInputs(frustum_.sides, &space_.values[space_.values.size() - kRefinerBoxInputs]);
    RunDense(refiner.dense);
    FrustumBox corrected = stance.Corrected(space_.values.data());
    if (shape_.verifies) DecodeVerdict(space_.values.data(), classes_, corrected);
    return corrected;
  }

  void Relabel(const PointChain& labeller, const FrustumBox& box) {
    const BoxStance stance(box, frustum_.sides, shape_.any_size);
    Gather(points_.size(), kLabellerInputs, [&](std::size_t i, float* out) {
      stance.LabelInputs(points_[i].data(), margins_[i], out, step_);
      return true;
    });
    labeller.Outputs(space_.inputs, space_.scratch, space_.outputs);
    for (std::size_t i = 0; i < points_.size(); ++i) margins_[i] += *space_.outputs.At(i);
  }

  // Makes the next chain's inputs of the points for which `write` returns true.
  template <typename Write>
  void Gather(std::size_t count, int channels, const Write& write) {
    space_.inputs.Reset(model_.kernel, count, channels);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) kept += write(i, space_.inputs.At(kept)) ? 1 : 0;
    space_.inputs.Seal(model_.kernel, kept);
  }

  void PoolWithClass(const PackedRegression& net) {
    space_.values.assign(net.dense[0].inputs, 0);
    net.points.Pool(space_.inputs, space_.scratch, space_.values.data());
    space_.values[net.pooled + frustum_.class_index] = 1;
  }

  void RunDense(const Layers& layers) {
    RunDenseLayers(model_.kernel, layers, space_.values, space_.next_values);
  }

  const PackedModel& model_;
  const Architecture& shape_;
  int classes_;
  Workspace& space_;
  const Frustum& frustum_;
  std::span<const FrustumPoint> points_;
  std::span<float> margins_;
  std::ptrdiff_t step_;  // From one channel of a point to the next.
};

}  // namespace

struct Engine::State {
  // Calls `run` with each frustum's place and its thread's workspace.
  template <typename Run>
  void ForEach(std::span<const Frustum> frustums, const Run& run) {
    const auto run_one = [&](std::size_t k) {
      Workspace& space = workspaces.local();
      run(k, space);
      if (frustums[k].points.size() > kMostKeptPoints) space = {};
    };
    // Isolated, so that a pipeline's thread takes up no other scene while it waits.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(std::size_t{0}, frustums.size(), run_one, tbb::simple_partitioner());
    });
  }

  PackedModel model;
  tbb::enumerable_thread_specific<Workspace> workspaces;
};

Engine::Engine(FoldedModel model, const StripKernel& kernel)
    : SpecSegmenter(model.spec),
      state_(std::make_unique<State>(PackedModel(std::move(model), kernel))) {}

Engine::~Engine() = default;

void Engine::Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
                 std::span<FrustumBox> boxes) const {
  state_->ForEach(frustums, [&](std::size_t k, Workspace& space) {
    boxes[k] = FrustumPass(state_->model, space, frustums[k], estimates[k].foreground).Estimate();
  });
}

std::function<void()> Engine::FirstNetworkOn(std::span<const Frustum> frustums) const {
  return [this, frustums] {
    state_->ForEach(frustums, [&](std::size_t k, Workspace& space) {
      std::vector<float> margins(frustums[k].points.size());
      FrustumPass(state_->model, space, frustums[k], margins).Segment();
    });
  };
}

const StripKernel& ChooseEngineKernel(bool wants_bf16, Reporter& reporter) {
  const StripKernel& kernel = ChooseStripKernel(wants_bf16);
  if (wants_bf16 && !kernel.is_bf16) {
    reporter.Warn(
        "this processor has no bf16 instructions, so inference uses fp32, which is faster");
  }
  return kernel;
}

}  // namespace frustum
