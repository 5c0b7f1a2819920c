#pragma once

#include <optional>

#include "train/runtime/fault_drill.hpp"
#include "train/training/training_task.hpp"

namespace frustum {

/// A task's loss, with a fault if one is given. Each is real: a signal, an access to memory that a
/// GPU does not have, an allocation that fails unless the batch is split. On a CPU, an exception
/// from the fused path stands for the device's error.
PartialLoss DrilledLoss(TrainingTask& task, Part part, std::optional<Fault> fault);

}  // namespace frustum
