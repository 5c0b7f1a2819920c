#pragma once

#include <array>
#include <cstdint>

#include "engine/box_math.hpp"

// On a GPU, all that lies between two chains of per-point layers is one kernel, called a stage. A
// block of threads, the `Team`, takes a frustum. Its ForEach(count, work) shares out the calls of
// `work` and waits for all of them. A team of one thread runs the same code on a CPU.

namespace frustum {

/// What the host knows of a frustum in a ragged batch.
struct StageRow {
  std::int64_t first = 0;  ///< Its place among the points of all tiles.
  int count = 0;
  int padded = 0;  ///< With the copies of a point that fill its tiles.
  int class_index = 0;
  Triple origin{};  ///< Of the positions that the segmenter sees.
  Triple size_template{};
  FrustumSides sides;
};

/// Dense layers on the device: each one's inputs x outputs weights, and then its bias.
struct StageLayers {
  const float* values = nullptr;
  int count = 0;
  std::array<int, 18> widths{};  ///< The first one's inputs, and then each one's outputs.
  int pooled = 0;                ///< How many of the inputs are maxima. The class follows them.
};

struct Stage {
  /// Named after the chain that it follows.
  enum class After : std::uint8_t { kNothing, kGlobal, kHead, kTNet, kBoxNet, kRefiner, kLabeller };
  /// What follows a box.
  enum class Next : std::uint8_t { kRefiner, kLabeller, kEnd };
  /// How many parts a sum over a frustum's points has. A frustum's scratch has 4 values for each.
  static constexpr int kParts = 128;

  After after = After::kNothing;
  Next next = Next::kEnd;
  int classes = 0;
  bool side_gaps = false;  ///< These three are as in Architecture.
  bool any_size = false;
  bool verifies = false;
  int channel_count = 0;
  std::array<int, kNumChannels> channels{};
  StageLayers dense;

  const StageRow* rows = nullptr;
  const float* points = nullptr;
  const float* taken = nullptr;  ///< What the chain before gave.
  float* given = nullptr;        ///< The next chain's inputs; after kGlobal, its biases.
  bool* mask = nullptr;          ///< The points that count in the next maximum.
  float* margins = nullptr;      ///< Probabilities in the end.
  FrustumBox* boxes = nullptr;
  float* scratch = nullptr;  ///< frustums x 2 x scratch_width
  int scratch_width = 0;
};

/// One frustum's part of a stage.
template <typename Team>
class StageWork {
 public:
  FRUSTUM_ANYWHERE StageWork(const Stage& stage, std::int64_t frustum)
      : stage_(stage),
        frustum_(frustum),
        row_(stage.rows[frustum]),
        box_(stage.boxes[frustum]),
        margins_(stage.margins + row_.first),
        values_(stage.scratch + frustum * 2 * stage.scratch_width),
        spare_(values_ + stage.scratch_width) {}

  FRUSTUM_ANYWHERE void Run() {
    switch (stage_.after) {
      case Stage::After::kNothing:
        GiveChannels();
        break;
      case Stage::After::kGlobal:
        GiveBias();
        break;
      case Stage::After::kHead:
        ChooseMask();
        break;
      case Stage::After::kTNet:
        MoveCenter();
        break;
      case Stage::After::kBoxNet:
        Decode();
        break;
      case Stage::After::kRefiner:
        Correct();
        break;
      case Stage::After::kLabeller:
        Team::ForEach(row_.count, [&](int i) {
          margins_[i] = Sigmoid(margins_[i] + stage_.taken[row_.first + i]);
        });
    }
  }

 private:
  FRUSTUM_ANYWHERE const float* Point(int i) const {
    return stage_.points + (row_.first + i) * kNumChannels;
  }
  FRUSTUM_ANYWHERE float* Given(int i, int width) const {
    return stage_.given + (row_.first + i) * width;
  }

  FRUSTUM_ANYWHERE void GiveChannels() {
    Team::ForEach(row_.padded, [&](int i) {
      float* out = Given(i, stage_.channel_count + (stage_.side_gaps ? 4 : 0));
      for (int c = 0; c < stage_.channel_count; ++c) {
        const int channel = stage_.channels[c];
        out[c] = Point(i)[channel] - (channel < 3 ? row_.origin[channel] : 0);
      }
      if (stage_.side_gaps) SideGaps(Point(i), row_.sides, out + stage_.channel_count, 1);
    });
  }

  FRUSTUM_ANYWHERE void GiveBias() {
    TakeMaxima();
    RunDense();
    const int width = stage_.dense.widths[1];
    Team::ForEach(width, [&](int j) { stage_.given[frustum_ * width + j] = values_[j]; });
  }

  FRUSTUM_ANYWHERE void ChooseMask() {
    const float* logits = stage_.taken + 2 * row_.first;
    Team::ForEach(row_.padded,
                  [&](std::int64_t i) { margins_[i] = logits[2 * i + 1] - logits[2 * i]; });
    Team::ForEach(Stage::kParts, [&](int part) {
      float best = margins_[0];
      for (int i = part; i < row_.count; i += Stage::kParts) best = std::max(best, margins_[i]);
      spare_[part] = best;
    });
    float best = spare_[0];
    for (int part = 1; part < Stage::kParts; ++part) best = std::max(best, spare_[part]);
    bool* mask = stage_.mask + row_.first;
    Team::ForEach(row_.padded,
                  [&](int i) { mask[i] = i < row_.count && IsMasked(margins_[i], best); });

    // The sums of x, y, z and 1, in an order that no timing changes.
    Team::ForEach(4 * Stage::kParts, [&](int k) {
      const int axis = k / Stage::kParts;
      double sum = 0;
      for (int i = k % Stage::kParts; i < row_.count; i += Stage::kParts) {
        if (mask[i]) sum += axis < 3 ? Point(i)[axis] : 1;
      }
      values_[k] = static_cast<float>(sum);
    });
    Team::ForEach(3, [&](int axis) {
      double sum = 0;
      double count = 0;
      for (int part = 0; part < Stage::kParts; ++part) {
        sum += values_[axis * Stage::kParts + part];
        count += values_[3 * Stage::kParts + part];
      }
      box_.center[axis] = static_cast<float>(sum / count);
    });
    GivePositions();
  }

  FRUSTUM_ANYWHERE void MoveCenter() {
    TakeMaxima();
    RunDense();
    Team::ForEach(3, [&](int axis) { box_.center[axis] += values_[axis]; });
    GivePositions();
  }

  FRUSTUM_ANYWHERE void Decode() {
    TakeMaxima();
    RunDense();
    Team::ForEach(1, [&](int /*only*/) {
      box_ = DecodeBox(values_, box_.center, row_.class_index, stage_.classes, row_.size_template,
                       stage_.any_size);
    });
    FollowBox();
  }

  FRUSTUM_ANYWHERE void Correct() {
    const BoxStance stance(box_, row_.sides, stage_.any_size);
    TakeMaxima();
    Team::ForEach(1, [&](int /*only*/) {
      stance.BoxInputs(row_.sides, values_ + stage_.dense.pooled + stage_.classes);
    });
    RunDense();
    Team::ForEach(1, [&](int /*only*/) {
      box_ = stance.Corrected(values_);
      if (stage_.verifies) DecodeVerdict(values_, stage_.classes, box_);
    });
    FollowBox();
  }

  FRUSTUM_ANYWHERE void GivePositions() {
    Team::ForEach(row_.padded, [&](int i) {
      for (int a = 0; a < 3; ++a) Given(i, 3)[a] = Point(i)[a] - box_.center[a];
    });
  }

  FRUSTUM_ANYWHERE void FollowBox() {
    const BoxStance stance(box_, row_.sides, stage_.any_size);
    Team::ForEach(row_.padded, [&](int i) {
      if (stage_.next == Stage::Next::kRefiner) {
        stage_.mask[row_.first + i] =
            stance.PointInputs(Point(i), margins_[i], Given(i, kRefinerPointInputs), 1) &&
            i < row_.count;
      } else if (stage_.next == Stage::Next::kLabeller) {
        stance.LabelInputs(Point(i), margins_[i], Given(i, kLabellerInputs), 1);
      } else {
        margins_[i] = Sigmoid(margins_[i]);
      }
    });
  }

  // With the class after them, if the layers take it.
  FRUSTUM_ANYWHERE void TakeMaxima() {
    const int pooled = stage_.dense.pooled;
    Team::ForEach(stage_.dense.widths[0], [&](int k) {
      values_[k] = k < pooled ? stage_.taken[frustum_ * pooled + k]
                              : static_cast<float>(k - pooled == row_.class_index);
    });
  }

  FRUSTUM_ANYWHERE void RunDense() {
    const float* weights = stage_.dense.values;
    for (int layer = 0; layer < stage_.dense.count; ++layer) {
      const std::int64_t inputs = stage_.dense.widths[layer];
      const int outputs = stage_.dense.widths[layer + 1];
      Team::ForEach(outputs, [&](int j) {
        float sum = weights[inputs * outputs + j];
        for (std::int64_t k = 0; k < inputs; ++k) sum += values_[k] * weights[k * outputs + j];
        spare_[j] = sum < 0 && layer + 1 < stage_.dense.count ? 0 : sum;
      });
      weights += (inputs + 1) * outputs;
      std::swap(values_, spare_);
    }
  }

  const Stage& stage_;
  std::int64_t frustum_;
  const StageRow& row_;
  FrustumBox& box_;
  float* margins_;
  float* values_;
  float* spare_;
};

/// Queues a stage on `stream`, a cudaStream_t of the current device. Only in a build with CUDA.
void LaunchStage(const Stage& stage, int frustums, void* stream);

}  // namespace frustum
