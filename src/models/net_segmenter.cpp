#include "models/net_segmenter.hpp"

#include <mutex>

#include <ATen/Parallel.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "frustum/error.hpp"
#include "models/estimate.hpp"

namespace frustum {
namespace {

// Keeps LibTorch's operations on the calling thread while TBB supplies the parallelism.
class SingleThreadedTorch {
 public:
  SingleThreadedTorch() : threads_(at::get_num_threads()) {
    if (threads_ != 1) at::set_num_threads(1);
  }
  SingleThreadedTorch(const SingleThreadedTorch&) = delete;
  SingleThreadedTorch& operator=(const SingleThreadedTorch&) = delete;
  ~SingleThreadedTorch() {
    if (threads_ != 1) at::set_num_threads(threads_);
  }

 private:
  int threads_;
};

class NetSegmenter : public Segmenter {
 public:
  explicit NetSegmenter(std::shared_ptr<const FrustumNet> net) : net_(std::move(net)) {}

  const std::vector<std::string>& Classes() const override { return net_->Spec().classes; }
  double NearClip() const override { return net_->Spec().near_clip; }
  double Margin() const override { return net_->Spec().architecture.margin; }

  std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const override {
    for (const Frustum& frustum : frustums) {
      if (frustum.points.empty() || frustum.class_index < 0 ||
          frustum.class_index >= std::ssize(Classes())) {
        throw Error("a frustum needs a point, and one of the model's classes");
      }
    }
    std::vector<FrustumEstimate> estimates(frustums.size());
    if (frustums.empty()) return estimates;
    if (net_->GetWeights().Place().is_cpu()) {
      EstimateOnCpu(frustums, estimates);
    } else {
      EstimateBatch(*net_, frustums, estimates);
    }
    return estimates;
  }

 private:
  void EstimateOnCpu(std::span<const Frustum> frustums,
                     std::span<FrustumEstimate> estimates) const {
    // One call at a time, since the thread count is the process's. Isolated, so that this thread
    // takes up no other task, which might want the lock too, while it waits.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const SingleThreadedTorch single_threaded;
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          std::size_t{0}, frustums.size(),
          [&](std::size_t k) {
            at::init_num_threads();  // Applies the process's count to this thread.
            EstimateBatch(*net_, frustums.subspan(k, 1), estimates.subspan(k, 1));
          },
          tbb::simple_partitioner());
    });
  }

  std::shared_ptr<const FrustumNet> net_;
};

}  // namespace

std::unique_ptr<Segmenter> MakeSegmenter(std::shared_ptr<const FrustumNet> net) {
  return std::make_unique<NetSegmenter>(std::move(net));
}

std::unique_ptr<Segmenter> LoadSegmenter(const std::filesystem::path& path, const Device& device) {
  const TensorFile file = ReadSafetensors(path);
  auto net = std::make_shared<FrustumNet>(ParseModelSpec(file.metadata, path), device, /*seed=*/0);
  net->Import(file, path);
  return MakeSegmenter(std::move(net));
}

}  // namespace frustum
