#pragma once

#include <functional>
#include <memory>

#include "core/reporter.hpp"
#include "models/device.hpp"

namespace frustum {

/// Runs the same device work again and again. On a GPU it runs it a few times as usual, then
/// records it as one CUDA graph, and from then on launches that. So the work must read and write
/// the same tensors each time, and never wait for the device. If it cannot be recorded, this warns
/// and goes on as usual.
class StepGraph {
 public:
  StepGraph(std::function<void()> work, const Device& device, Reporter& reporter);
  StepGraph(const StepGraph&) = delete;
  StepGraph& operator=(const StepGraph&) = delete;
  ~StepGraph();

  /// Without `can_replay`, it runs the work as usual this once.
  void Run(bool can_replay);

 private:
  class Recorder;

  std::function<void()> work_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace frustum
