#include "exports/key_frames.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "correct/box_changes.hpp"
#include "formats/labels/euler_angles.hpp"

namespace frustum::exports {
namespace {

constexpr double kMostCornerError = 0.05;  // In metres.
constexpr std::size_t kMostFramesBetweenKeys = 100;

// A track's box in one frame.
struct Step {
  // The centre, the size and the angles, as its columns.
  Eigen::Matrix3d Numbers() const {
    return (Eigen::Matrix3d() << object->box.center, object->box.size, pose->angles).finished();
  }

  std::size_t frame = 0;
  const FrameObject* object = nullptr;
  CvatPose* pose = nullptr;
};

Eigen::Matrix3d AsCvatRounds(const Eigen::Matrix3d& numbers) {
  return (numbers * 100).array().round() / 100;
}

// Whether the first and the last of these steps give all between them.
bool AreInterpolated(std::span<const Step> steps) {
  const Eigen::Matrix3d first = steps.front().Numbers();
  const Eigen::Matrix3d last = steps.back().Numbers();
  const auto gives = [&](const Eigen::Matrix3d& from, const Eigen::Matrix3d& to) {
    for (std::size_t k = 1; k + 1 < steps.size(); ++k) {
      const Eigen::Matrix3d at =
          from + (to - from) * static_cast<double>(k) / static_cast<double>(steps.size() - 1);
      if (CornerGap({at.col(0), at.col(1), FromEulerXyz(at.col(2))}, steps[k].object->box) >
          kMostCornerError)
        return false;
    }
    return true;
  };
  return (last - first).col(2).cwiseAbs().maxCoeff() < std::numbers::pi &&
         gives(AsCvatRounds(first), AsCvatRounds(last)) && gives(first, last);
}

// The fewest key frames for steps in consecutive frames, as a shortest path from the last to the
// first. The ends that leave the fewest are tried first.
void ThinKeyFrames(std::span<const Step> steps) {
  std::vector<std::size_t> keys_left(steps.size());
  std::vector<std::size_t> next_key(steps.size());
  std::vector<std::size_t> ends;
  for (std::size_t k = steps.size() - 1; k-- > 0;) {
    ends.clear();
    for (std::size_t end = k + 1; end < steps.size() && end <= k + kMostFramesBetweenKeys; ++end) {
      ends.push_back(end);
      if (steps[end].object->is_filled != steps[k].object->is_filled) break;
    }
    std::ranges::stable_sort(ends, {}, [&](std::size_t end) { return keys_left[end]; });
    next_key[k] = *std::ranges::find_if(ends, [&](std::size_t end) {
      return end == k + 1 || AreInterpolated(steps.subspan(k, end - k + 1));
    });
    keys_left[k] = keys_left[next_key[k]] + 1;
  }
  for (std::size_t k = 0; k + 1 < steps.size(); k = next_key[k]) {
    for (std::size_t between = k + 1; between < next_key[k]; ++between)
      steps[between].pose->is_key = false;
  }
}

}  // namespace

std::vector<std::vector<CvatPose>> ChooseKeyFrames(const ExportSequence& sequence) {
  constexpr double kTurn = 2 * std::numbers::pi;
  std::vector<std::vector<CvatPose>> poses(sequence.frames.size());
  std::map<int, std::vector<Step>> tracks;
  for (std::size_t frame = 0; frame < poses.size(); ++frame) {
    poses[frame].reserve(sequence.frames[frame].objects.size());
    for (const FrameObject& object : sequence.frames[frame].objects) {
      CvatPose& pose = poses[frame].emplace_back(ToEulerXyz(object.box.axes));
      if (!object.track) continue;
      std::vector<Step>& steps = tracks[*object.track];
      if (!steps.empty()) {
        pose.angles +=
            kTurn * ((steps.back().pose->angles - pose.angles) / kTurn).array().round().matrix();
      }
      steps.push_back({frame, &object, &pose});
    }
  }
  const auto is_gap = [](const Step& a, const Step& b) { return b.frame != a.frame + 1; };
  for (const auto& [id, steps] : tracks) {
    for (auto first = steps.begin(); first != steps.end();) {
      const auto last = std::min(std::adjacent_find(first, steps.end(), is_gap), steps.end() - 1);
      ThinKeyFrames({first, last + 1});
      first = last + 1;
    }
  }
  return poses;
}

}  // namespace frustum::exports
