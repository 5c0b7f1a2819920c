#include "training/step_graph.hpp"

#ifdef FRUSTUM_WITH_CUDA
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>
#include <fmt/format.h>
#endif

namespace frustum {

#ifdef FRUSTUM_WITH_CUDA

class StepGraph::Recorder {
 public:
  Recorder(int gpu, Reporter& reporter)
      : side_(c10::cuda::getStreamFromPool(false, static_cast<c10::DeviceIndex>(gpu))),
        reporter_(reporter) {}

  void Run(const std::function<void()>& work) {
    // cuDNN and cuBLAS choose their algorithms and get their memory in the first runs.
    constexpr int kWarmUpRuns = 3;
    if (runs_ < kWarmUpRuns) {
      ++runs_;
      OnSideStream(work);
      return;
    }
    if (runs_ == kWarmUpRuns) {
      ++runs_;
      OnSideStream([&] { Record(work); });
    }
    if (is_recorded_) {
      graph_.replay();
    } else {
      work();
    }
  }

 private:
  // The default stream cannot be recorded.
  void OnSideStream(const std::function<void()>& work) const {
    const c10::cuda::CUDAStream main = c10::cuda::getCurrentCUDAStream(side_.device_index());
    Follow(main, side_);
    {
      const c10::cuda::CUDAStreamGuard on_side(side_);
      work();
    }
    Follow(side_, main);
  }

  static void Follow(const c10::cuda::CUDAStream& first, const c10::cuda::CUDAStream& then) {
    at::cuda::CUDAEvent event;
    event.record(first);
    event.block(then);
  }

  // Recording runs nothing, so a failure leaves the weights as they were.
  void Record(const std::function<void()>& work) {
    std::string fault;
    const auto attempt = [&](const auto& action) {
      try {
        action();
      } catch (const c10::Error& error) {
        if (fault.empty()) fault = error.what_without_backtrace();
      }
    };
    // Thread-local, so that the loader's threads may go on calling CUDA.
    graph_.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    attempt(work);
    attempt([&] { graph_.capture_end(); });
    is_recorded_ = fault.empty();
    if (is_recorded_) return;
    static_cast<void>(cudaGetLastError());  // Clears it.
    reporter_.Warn(fmt::format("the step cannot be a CUDA graph, so training is slower: {}",
                               fault.substr(0, fault.find('\n'))));
  }

  c10::cuda::CUDAStream side_;
  Reporter& reporter_;
  at::cuda::CUDAGraph graph_;
  int runs_ = 0;
  bool is_recorded_ = false;
};

#else

// A build without CUDA is never given a GPU.
class StepGraph::Recorder {
 public:
  Recorder(int /*gpu*/, Reporter& /*reporter*/) {}
  void Run(const std::function<void()>& work) { work(); }
};

#endif

StepGraph::StepGraph(std::function<void()> work, const Device& device, Reporter& reporter)
    : work_(std::move(work)) {
  if (device.cuda_index && device.fused) {
    recorder_ = std::make_unique<Recorder>(*device.cuda_index, reporter);
  }
}

StepGraph::~StepGraph() = default;

void StepGraph::Run(bool can_replay) {
  if (recorder_ && can_replay) {
    recorder_->Run(work_);
  } else {
    work_();
  }
}

}  // namespace frustum
