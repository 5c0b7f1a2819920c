#include "train/training/train_progress.hpp"

#include "train/training/train_options.hpp"

namespace frustum {

void TrainProgress::AddLoss(std::span<const std::string_view> names,
                            std::span<const float> values) {
  if (loss_sums.size() != names.size()) {
    loss_sums.clear();
    loss_steps = 0;
    for (const std::string_view name : names) loss_sums.emplace_back(name, 0);
  }
  for (std::size_t k = 0; k < names.size(); ++k) loss_sums[k].second += values[k];
  ++loss_steps;
}

Metrics TrainProgress::TakeLoss() {
  if (loss_steps == 0) return {};
  Metrics means{{"loss", 0}};
  for (const auto& [name, sum] : loss_sums) {
    means.emplace_back("loss/" + name, sum / loss_steps);
    means[0].second += sum / loss_steps;
  }
  loss_sums.clear();
  loss_steps = 0;
  return means;
}

void TrainProgress::AddSkip(int skipped_step) {
  std::erase_if(skipped_steps, [&](int earlier) { return earlier <= skipped_step - kSkipWindow; });
  skipped_steps.push_back(skipped_step);
}

bool TrainProgress::IsDiverging() const {
  return skipped_steps.size() >= 2 && skipped_steps[skipped_steps.size() - 2] == step - 1;
}

}  // namespace frustum
