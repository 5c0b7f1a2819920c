#include "train/training/probe.hpp"

#include <c10/core/DeviceGuard.h>

#include "train/runtime/heartbeat.hpp"
#include "train/training/drilled_loss.hpp"

namespace frustum {

void RunProbe(TrainingTask& task, const Attempt::Probe& probe, const TrainContext& context) {
  const Weights& weights = task.GetWeights();
  const c10::DeviceGuard on_device(weights.Place());
  if (context.checkpoint) {
    for (const auto& [name, tensor] : weights.Tensors()) {
      tensor.detach().copy_(RestoreTensor(context.checkpoint->tensors.at("weights/" + name)));
    }
  }
  const int parts = probe.is_plain ? task.MostParts() : 1;
  for (int step = FirstProbedStep(probe) + 1; step <= probe.step; ++step) {
    Heartbeat::Enter("loading a batch", step);
    task.LoadBatch();
    for (int part = 0; part < parts; ++part) {
      Heartbeat::Enter(kTraining, step, task.Samples({part, parts}));
      const at::Tensor total =
          SumOf(DrilledLoss(task, {part, parts}, context.drill.At(step)).terms);
      total.backward();
      total.cpu();  // Waits for the device.
    }
  }
}

}  // namespace frustum
