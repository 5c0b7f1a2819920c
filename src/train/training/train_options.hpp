#pragma once

#include <string>

#include "io/settings.hpp"

namespace frustum {

inline constexpr int kSkipWindow = 1000;

/// The settings of the training loop, whatever the model.
struct TrainOptions {
  int steps = 0;
  int batch = 0;
  int seed = 0;
  double learning_rate = 0;
  double weight_decay = 0;  ///< Decoupled, as in AdamW.
  int warmup_steps = 0;
  /// `cosine` falls to zero at the last step. `halving` halves every `halve_every` steps.
  std::string schedule;
  int halve_every = 0;
  int validate_every = 0;
  int log_every = 0;
  /// `adamw`; or `muon` for the weight matrices, with AdamW for the rest.
  std::string optimizer = "adamw";
  /// Saved models are an average of the weights over about this share of the steps so far.
  double average = 0;
  /// A checkpoint is written before every validation, and after this many steps and minutes too.
  /// 0 is never.
  int checkpoint_every = 0;
  double checkpoint_minutes = 0;
  /// How many steps of any kSkipWindow in a row may be skipped because they are not finite.
  int max_skipped = 0;

  /// Its fields, under `train.`.
  Settings Bind();
  void Check() const;
  /// The rate of a step, counted from 0.
  double LearningRate(int step) const;
};

}  // namespace frustum
