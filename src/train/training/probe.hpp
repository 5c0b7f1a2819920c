#pragma once

#include <algorithm>

#include "train/runtime/supervisor.hpp"
#include "train/training/trainer.hpp"

namespace frustum {

/// The step, counted from 0, at which the batches of a probe start. A GPU's error may show a step
/// or two after its cause.
inline int FirstProbedStep(const Attempt::Probe& probe) { return std::max(probe.step - 3, 0); }

/// Runs the batches up to the probe's step forwards and backwards, with the checkpoint's weights,
/// and tells the Heartbeat of each. It writes nothing.
void RunProbe(TrainingTask& task, const Attempt::Probe& probe, const TrainContext& context);

}  // namespace frustum
