#pragma once

#include <vector>

#include "models/weights.hpp"

namespace frustum {

/// A running average of a network's tensors that favours the latest steps. Step t enters with the
/// weight 1 / (1 + share * t), so the average reaches back over about `share` of the steps so far,
/// however long the run is.
class WeightAverage {
 public:
  /// With a share of 0 it is the latest step, and costs nothing.
  WeightAverage(const Weights& weights, double share);

  /// Takes in the network's tensors as they are now.
  void Update();
  /// Exchanges the average with the network's own values. A second call undoes that.
  void Swap();

 private:
  std::vector<at::Tensor> tensors_;
  std::vector<at::Tensor> averages_;
  double share_;
  double updates_ = 0;
};

}  // namespace frustum
