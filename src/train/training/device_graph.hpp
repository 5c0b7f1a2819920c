#pragma once

#include <functional>
#include <memory>

#include "train/models/device.hpp"

namespace frustum {

/// A graph is a recording of the work that the host queues on a device, which one launch repeats.
/// Destroying the graph gives its memory back to the device.
class DeviceGraph {
 public:
  virtual ~DeviceGraph() = default;

  /// Runs `work` as usual, but where it will be captured.
  virtual void WarmUp(const std::function<void()>& work) = 0;
  /// From here until EndCapture(), this thread's work is recorded instead of being run.
  virtual void BeginCapture() = 0;
  /// Throws if the work did what a capture forbids, such as waiting for the device.
  virtual void EndCapture() = 0;
  virtual void Replay() = 0;
};

using GraphMaker = std::function<std::unique_ptr<DeviceGraph>(const Device&)>;

/// Null for the CPU, and for a device that is to use no graphs.
std::unique_ptr<DeviceGraph> MakeCudaGraph(const Device& device);

}  // namespace frustum
