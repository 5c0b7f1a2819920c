#include "train/training/train_options.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "core/options.hpp"

namespace frustum {

Settings TrainOptions::Bind() {
  return {{"train.steps", &steps},
          {"train.batch", &batch},
          {"train.seed", &seed},
          {"train.learning_rate", &learning_rate},
          {"train.weight_decay", &weight_decay},
          {"train.warmup_steps", &warmup_steps},
          {"train.schedule", &schedule},
          {"train.halve_every", &halve_every},
          {"train.validate_every", &validate_every},
          {"train.log_every", &log_every},
          {"train.optimizer", &optimizer},
          {"train.average", &average},
          {"train.checkpoint_every", &checkpoint_every},
          {"train.checkpoint_minutes", &checkpoint_minutes},
          {"train.max_skipped", &max_skipped}};
}

void TrainOptions::Check() const {
  constexpr int kMaxSteps = 1'000'000'000;
  RequireInRange("train.steps", steps, 1, kMaxSteps);
  RequireInRange("train.batch", batch, 1, 65'536);
  RequireOption(seed >= 0, "train.seed", seed, "0 or more");
  RequireInRange("train.learning_rate", learning_rate, 0, 10);
  RequireInRange("train.weight_decay", weight_decay, 0, 10);
  RequireInRange("train.warmup_steps", warmup_steps, 0, kMaxSteps);
  RequireOption(schedule == "cosine" || schedule == "halving", "train.schedule", schedule,
                "cosine or halving");
  RequireInRange("train.halve_every", halve_every, 1, kMaxSteps);
  RequireInRange("train.validate_every", validate_every, 1, kMaxSteps);
  RequireInRange("train.log_every", log_every, 1, kMaxSteps);
  RequireOption(optimizer == "adamw" || optimizer == "muon", "train.optimizer", optimizer,
                "adamw or muon");
  RequireInRange("train.average", average, 0, 1);
  RequireInRange("train.checkpoint_every", checkpoint_every, 0, kMaxSteps);
  RequireInRange("train.checkpoint_minutes", checkpoint_minutes, 0, 1e6);
  RequireInRange("train.max_skipped", max_skipped, 0, kSkipWindow / 2);
}

double TrainOptions::LearningRate(int step) const {
  // A short run spends no more than a tenth of its steps warming up.
  const double warmup =
      std::min(1.0, (step + 1.0) / (std::min<double>(warmup_steps, steps / 10.0) + 1));
  const double decay = schedule == "cosine" ? (1 + std::cos(kPi * step / steps)) / 2
                                            : std::ldexp(1.0, -(step / halve_every));
  return learning_rate * warmup * decay;
}

}  // namespace frustum
