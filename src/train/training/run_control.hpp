#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/ranks.hpp"
#include "train/runtime/fault_drill.hpp"
#include "train/runtime/supervisor.hpp"

namespace frustum {

/// How a run starts, stops and is shared, whatever its model.
struct RunControl {
  /// Go on from the folder's checkpoint, if there is one, which then stands in for any first
  /// weights.
  bool resume = false;
  /// If set, a resumed run has its checkpoint's config with these `KEY=VALUE`s.
  std::optional<std::vector<std::string>> config_changes;
  /// Lets a run resume on other data than its checkpoint's. It then forgets its best score.
  bool new_data = false;
  const Ranks* ranks = &Ranks::Alone();
  /// Whether a stop signal makes the run save and return.
  bool stops_on_signals = false;
  FaultDrill drill;
  std::optional<Attempt::Probe> probe;  ///< Instead of training.
  /// Called inside the catch block of an exception that is not an Error, while the run's tensors
  /// still exist. After a GPU's error their destructors throw, so a program ends its process here.
  std::function<void()> on_fault;
};

}  // namespace frustum
