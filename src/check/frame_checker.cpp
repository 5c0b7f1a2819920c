#include "check/frame_checker.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include "check/camera_findings.hpp"
#include "core/spread.hpp"
#include "scan/up.hpp"

namespace frustum {
namespace {

constexpr std::size_t kMostRigs = 32;
constexpr std::size_t kMostFirstFrames = 12;
constexpr int kMostSecondLooks = 12;

// A data set may have a slightly different calibration for each frame.
bool IsSameCamera(const Calibration& known, const View& view) {
  constexpr double kMostDifference = 0.05;
  const Calibration& other = view.calibration;
  return known.image_width == other.image_width && known.image_height == other.image_height &&
         known.image_from_camera.isApprox(other.image_from_camera, kMostDifference) &&
         known.camera_from_lidar.linear().isApprox(other.camera_from_lidar.linear(),
                                                   kMostDifference);
}

std::vector<Surveys> BlankSurveys(std::size_t cameras) {
  return std::vector(cameras,
                     Surveys{.is_brief = true, .is_of_caller = true, .has_known_class = true});
}

bool HasEnough(const Surveys& camera) {
  return camera.scenes.size() >= kMostFirstFrames || camera.total.boxes >= 3 * kLeastEvidence;
}

// A detector's box may be empty, but most of them are not.
std::optional<std::string> FaultOfForm(const FrameDetections& detections) {
  int count = 0;
  int reversed = 0;
  int in_shares = 0;
  for (const Detection& detection : detections | std::views::join) {
    const auto [left, top, right, bottom] = detection.box;
    ++count;
    if (right < left || bottom < top) ++reversed;
    if (std::min({left, top, right, bottom}) > 0 && std::max({left, top, right, bottom}) <= 1)
      ++in_shares;
  }
  if (2 * in_shares > count) return "most 2D boxes have no value above 1, but must be in pixels";
  if (2 * reversed <= count) return std::nullopt;
  return "most 2D boxes end before they start: a box is left, top, right and bottom, with no "
         "width or height";
}

bool IsFarFromOrigin(const Scan& cloud) {
  constexpr std::size_t kSampledPoints = 100;
  constexpr float kFar = 300;
  const std::vector<std::size_t> sample = SpreadEvenly(cloud.points.size(), kSampledPoints);
  return 2 * std::ranges::count_if(sample,
                                   [&](std::size_t k) { return cloud.points[k].norm() > kFar; }) >
         std::ssize(sample);
}

bool AreMostBoxesInVain(const FrameDetections& detections, const FrameObjects& found) {
  std::ptrdiff_t sure = 0;
  for (const std::vector<Detection>& boxes : detections)
    sure +=
        std::ranges::count_if(boxes, [](const Detection& box) { return box.score >= kSureScore; });
  std::ptrdiff_t used = 0;
  for (const FrameObject& object : found.objects) {
    if (object.status != ObjectStatus::kWeak) used += std::ssize(object.sightings);
  }
  return 2 * used < sure;
}

}  // namespace

// Neither a rig's height nor the scale of intensities is a caller's to set by a flag.
FrameChecker::FrameChecker(ModelProfile model) : model_(std::move(model)) {
  model_.needs_height = model_.needs_intensity = false;
}

Findings FrameChecker::Check(const Frame& frame, const FrameDetections& detections,
                             const FrameObjects& found) {
  if (frame.cloud.points.empty()) return {};
  if (!HasReturns(frame.cloud))
    return {.warnings = {"the scan's points are all zeros, or not finite"}};
  if (frame.views.empty()) {
    return IsFarFromOrigin(frame.cloud)
               ? Findings{.problems = {"most points are over 300 m away: they must be in metres, "
                                       "and around the LiDAR"}}
               : Findings();
  }
  if (const auto fault = FaultOfForm(detections)) return {.problems = {*fault}};
  // Another thread's frame tells as much, and no call waits for another.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  KnownRig* rig = lock ? Recognise(frame) : nullptr;
  if (rig == nullptr) return {};
  Findings findings;
  const bool is_first = !rig->cameras.empty() && rig->cameras[0].scenes.empty();
  if (!rig->cameras.empty()) {
    findings = Survey(frame, detections, rig->cameras);
    if (std::ranges::all_of(rig->cameras, HasEnough)) rig->cameras.clear();
  }
  if (!is_first && findings.problems.empty() && AreMostBoxesInVain(detections, found) &&
      rig->second_looks++ < kMostSecondLooks) {
    std::vector<Surveys> alone = BlankSurveys(frame.views.size());
    findings.problems = Survey(frame, detections, alone).problems;
  }
  return findings;
}

FrameChecker::KnownRig* FrameChecker::Recognise(const Frame& frame) {
  for (KnownRig& rig : rigs_) {
    if (std::ranges::equal(rig.calibrations, frame.views, IsSameCamera)) return &rig;
  }
  if (rigs_.size() == kMostRigs) return nullptr;
  KnownRig& rig = rigs_.emplace_back(KnownRig{.cameras = BlankSurveys(frame.views.size())});
  for (const View& view : frame.views) rig.calibrations.push_back(view.calibration);
  return &rig;
}

Findings FrameChecker::Survey(const Frame& frame, const FrameDetections& detections,
                              std::vector<Surveys>& cameras) const {
  Frame settled = frame;
  SettleUp(settled);
  std::vector<SceneSurvey> views = SurveyFrame(settled, detections, model_);
  std::vector<std::string> names;
  for (std::size_t k = 0; k < cameras.size(); ++k) {
    cameras[k].total += views[k].tally;
    cameras[k].scenes.push_back(std::move(views[k]));
    names.push_back(frame.views[k].camera.empty() ? fmt::to_string(k) : frame.views[k].camera);
  }
  // The lock is held, so this thread must take on no other call's work while it waits.
  return tbb::this_task_arena::isolate([&] {
    return JoinCameras(names, [&](std::size_t k) { return Doubts(cameras[k], model_); });
  });
}

}  // namespace frustum
