#pragma once

#include <vector>

#include "train/models/weights.hpp"

namespace frustum {

/// A running average of a network's tensors that favours the latest steps. Step t enters with the
/// weight 1 / (1 + share * t), so the average reaches back over about `share` of the steps so far,
/// however long the run is.
class WeightAverage {
 public:
  /// With a share of 0 it is the latest step, and costs nothing.
  WeightAverage(const Weights& weights, double share, int earlier_updates = 0);

  /// Takes in the network's tensors as they are now.
  void Update();
  /// Exchanges the average with the network's own values. A second call undoes that.
  void Swap();

  /// Its state, in the order of the network's names. Empty with a share of 0.
  const std::vector<at::Tensor>& Averages() const { return averages_; }

 private:
  std::vector<at::Tensor> tensors_;
  std::vector<at::Tensor> averages_;
  double share_;
  double updates_;
};

}  // namespace frustum
