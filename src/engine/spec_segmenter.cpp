#include "engine/spec_segmenter.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/road_classes.hpp"
#include "scan/neighbourhood.hpp"

namespace frustum {
namespace {

// The detector has seen the image, so a bare majority does not overrule it.
constexpr float kLeastClassShare = 0.7F;

}  // namespace

void SpecSegmenter::AddClasses(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (FindClass(classes_, name)) continue;
    RequireOption(spec_.AnyClass().has_value(), "--classes", names,
                  fmt::format("among the model's: {}. The road model takes any class",
                              fmt::join(classes_, ", ")));
    classes_.push_back(name);
  }
  CheckClasses(classes_);
}

// The clip of training keeps the recording vehicle out of the frustums. A model that verifies
// rejects that vehicle by itself, and so can look as near as a small robot needs.
double SpecSegmenter::NearClip() const {
  constexpr double kVerifiedNearClip = 0.2;
  return Verifies() ? std::min(spec_.near_clip, kVerifiedNearClip) : spec_.near_clip;
}

bool SpecSegmenter::UsesColor() const {
  return !spec_.architecture.neighbourhood &&
         std::ranges::any_of(spec_.architecture.ChannelIndices(), [](std::int64_t channel) {
           return channel >= kRed && channel <= kBlue;
         });
}

std::vector<Frustum> SpecSegmenter::AsInTraining(std::span<const Frustum> frustums) const {
  std::vector<Frustum> changed(frustums.size());
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, frustums.size(), [&](std::size_t k) {
      changed[k] = frustums[k];
      changed[k].class_index =
          std::min(frustums[k].class_index, static_cast<int>(spec_.classes.size()) - 1);
      if (spec_.architecture.neighbourhood) DescribeNeighbourhoods(changed[k].points);
    });
  });
  return changed;
}

std::optional<int> SpecSegmenter::CorrectedClass(int given, const FrustumBox& box) const {
  const auto best = static_cast<int>(box.best_class);
  const std::string& name = spec_.classes[best];
  const bool is_corrected = best != given && box.class_share > kLeastClassShare &&
                            FindClass(corrections_, name) && MayBeCalled(name, classes_[given]);
  return is_corrected ? FindClass(classes_, name) : std::nullopt;
}

std::vector<FrustumEstimate> SpecSegmenter::Estimate(std::span<const Frustum> frustums) const {
  std::vector<FrustumEstimate> estimates;
  estimates.reserve(frustums.size());
  for (const Frustum& frustum : frustums) {
    if (frustum.points.empty() || frustum.class_index < 0 ||
        frustum.class_index >= std::ssize(Classes())) {
      throw Error("a frustum needs a point, and one of the model's classes");
    }
    estimates.push_back({std::vector<float>(frustum.points.size())});
  }
  std::vector<FrustumBox> boxes(frustums.size());
  if (frustums.empty()) return estimates;
  if (spec_.architecture.neighbourhood || spec_.AnyClass()) {
    Run(AsInTraining(frustums), estimates, boxes);
  } else {
    Run(frustums, estimates, boxes);
  }

  const auto is_finite = [](float value) { return std::isfinite(value); };
  for (std::size_t k = 0; k < boxes.size(); ++k) {
    const auto& [center, size, heading, quality, presence, best_class, class_share] = boxes[k];
    if (!std::ranges::all_of(center, is_finite) || !std::ranges::all_of(size, is_finite) ||
        !is_finite(heading + quality + presence + class_share) ||
        !std::ranges::all_of(estimates[k].foreground, is_finite)) {
      throw Error("the model's output is not finite");
    }
    estimates[k].box = {{center[0], center[1] + size[2] / 2, center[2]},
                        size[0],
                        size[1],
                        size[2],
                        WrapAngle(heading)};
    if (spec_.architecture.refine_passes > 0) estimates[k].quality = quality;
    if (!spec_.architecture.verifies) continue;
    estimates[k].presence = presence;
    estimates[k].corrected_class = CorrectedClass(frustums[k].class_index, boxes[k]);
  }
  return estimates;
}

Triple MedianPoint(const Frustum& frustum, std::vector<float>& scratch) {
  Triple median{};
  scratch.resize(frustum.points.size());
  const auto middle = scratch.begin() + (std::ssize(scratch) - 1) / 2;
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(frustum.points, scratch.begin(),
                           [&](const FrustumPoint& point) { return point[axis]; });
    std::ranges::nth_element(scratch, middle);
    median[axis] = *middle;
  }
  return median;
}

}  // namespace frustum
