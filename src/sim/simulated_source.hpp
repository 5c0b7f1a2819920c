#pragma once

#include <string>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include "core/interfaces.hpp"
#include "sim/simulator.hpp"

namespace frustum {

/// Makes each frame when it is asked for, by SimulateForFrustums() or, for a drive's rig, by
/// SimulateFrame(). An id is a frame's index.
class SimulatedSource : public FrameReader {
 public:
  SimulatedSource(SimulationOptions options, double margin)
      : options_(std::move(options)), margin_(margin) {}

  Frame ReadFrame(const std::string& id) const override { return Simulate(id).frame; }
  std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const override {
    return Simulate(id).labels.at(camera);
  }

 private:
  struct Made {
    Frame frame;
    std::vector<std::vector<KittiLabel>> labels;  // For each view.
  };

  const Made& Simulate(const std::string& id) const;

  SimulationOptions options_;
  double margin_;
  // So that a thread that reads both a scene and its labels simulates once.
  mutable tbb::enumerable_thread_specific<Made> latest_;
};

}  // namespace frustum
