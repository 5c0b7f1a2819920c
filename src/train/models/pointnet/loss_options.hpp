#pragma once

#include <vector>

namespace frustum {

/// How the points' labels count. This header is free of LibTorch.
struct PointLossOptions {
  std::vector<double> class_weights{1, 1};  ///< Of the background and of the object.
  /// Online hard-example mining: only the points whose true label gets a lower probability than
  /// this count, or else each frustum's `hard_min_kept` hardest. 1 keeps all.
  double hard_threshold = 1;
  int hard_min_kept = 32;

  void Check() const;
};

}  // namespace frustum
