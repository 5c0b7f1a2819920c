#pragma once

#include <functional>
#include <memory>

#include "core/reporter.hpp"
#include "train/training/device_graph.hpp"

namespace frustum {

/// Runs the same device work again and again: a few times as usual, and from then on as one graph.
/// So the work must read and write the same tensors each time, and never wait for the device.
///
/// If the work throws during its capture, as it does when memory runs out, this class warns and
/// goes on without a graph. If the capture itself is broken, it throws a CaptureError.
class StepGraph {
 public:
  /// With a null `graph`, the work always runs as usual.
  StepGraph(std::function<void()> work, std::unique_ptr<DeviceGraph> graph, Reporter& reporter);

  /// Without `can_replay`, it runs the work as usual this once.
  void Run(bool can_replay);
  bool IsCaptured() const { return is_captured_; }

 private:
  void Capture();

  std::function<void()> work_;
  std::unique_ptr<DeviceGraph> graph_;
  Reporter& reporter_;
  int warm_ups_ = 0;
  bool is_captured_ = false;
};

}  // namespace frustum
