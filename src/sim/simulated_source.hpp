#pragma once

#include <string>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include "core/interfaces.hpp"
#include "sim/simulator.hpp"

namespace frustum {

/// Makes each scene when it is asked for, by SimulateForFrustums(). An id is a scene's index.
class SimulatedSource : public SceneSource {
 public:
  SimulatedSource(SimulationOptions options, double margin)
      : options_(std::move(options)), margin_(margin) {}

  Scene ReadScene(const std::string& id) const override { return Simulate(id).scene; }
  std::vector<ObjectLabel> ReadLabels(const std::string& id) const override {
    return Simulate(id).labels;
  }

 private:
  const LabeledScene& Simulate(const std::string& id) const;

  SimulationOptions options_;
  double margin_;
  // So that a thread that reads both a scene and its labels simulates once.
  mutable tbb::enumerable_thread_specific<LabeledScene> latest_;
};

}  // namespace frustum
