#include "check/verdicts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/angles.hpp"
#include "core/median.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

std::string FormatCounts(const std::map<std::string, std::size_t>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts)
    parts.push_back(fmt::format("{} {}", count, Quoted(name)));
  return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", "));
}

// A problem only where enough boxes show it.
std::vector<std::string>& ByEvidence(std::size_t boxes, Findings& findings) {
  return boxes >= kLeastEvidence ? findings.problems : findings.warnings;
}

const char* ClassesFlag(const Surveys& surveys) {
  return surveys.has_detector ? "--detector-classes" : "--box-classes";
}

void JudgePixels(const Surveys& surveys, Findings& findings) {
  std::optional<int> brightest;
  for (const SceneSurvey& scene : surveys.scenes) brightest = std::max(brightest, scene.brightest);
  JudgeBrightness(brightest, findings);
}

}  // namespace

void JudgeBrightness(std::optional<int> brightest, Findings& findings) {
  if (!brightest || *brightest >= 64) return;
  findings.warnings.emplace_back(
      "the images are nearly black: if they are 16-bit PNGs with 10 to 14 bits of data, scale "
      "their values to the full range");
}

void JudgeGround(const Surveys& surveys, const ModelProfile& model, Findings& findings) {
  std::vector<double> heights;
  std::vector<double> tilts;
  std::vector<double> errors;
  std::size_t overhead = 0;  // The scans whose other points are under their largest level surface.
  Eigen::Vector3d up = Eigen::Vector3d::Zero();
  for (const SceneSurvey& scene : surveys.scenes) {
    if (!scene.ground) continue;
    const Calibration& calibration = scene.sample.calibration;
    const Transform level_from_lidar =
        calibration.level_from_camera * calibration.camera_from_lidar;
    const double cosine = -(level_from_lidar.linear() * scene.ground->up).y();
    if (std::abs(cosine) < std::cos(Radians(30))) continue;
    const double side = std::copysign(1.0, cosine);
    up += side * scene.ground->up;
    if (side < 0) ++overhead;
    heights.push_back(side * scene.ground->below_lidar);
    tilts.push_back(std::acos(std::min(std::abs(cosine), 1.0)) / Radians(1));
    errors.push_back(heights.back() + level_from_lidar.translation().y() - kKittiCameraHeight);
  }
  const auto has_returns = [](const SceneSurvey& scene) { return scene.tally.returns > 0; };
  if (2 * std::ssize(heights) < std::ranges::count_if(surveys.scenes, has_returns)) {
    findings.warnings.emplace_back(
        "no ground was found: it was removed, or the scans lie on their side (see lidar.up)");
    return;
  }
  const double height = Median(heights);
  const double tilt = Median(tilts);
  findings.facts.emplace_back(
      "Ground", fmt::format("{:.2f} m below the LiDAR, tilted by {:.1f} degrees", height, tilt));
  // A frame may have its origin on the road, whatever the height of its LiDAR.
  const bool doubts_height =
      surveys.has_camera &&
      (model.needs_height || (surveys.states_height && std::abs(height) > kLeastRaisedHeight));
  if (2 * overhead > heights.size()) {
    findings.warnings.emplace_back(
        "the largest level surface is above the other points: unless that is a ceiling, the scans "
        "are upside down (see lidar.up)");
  } else if (tilt > 5) {
    (tilt > 10 ? findings.problems : findings.warnings)
        .push_back(fmt::format("the ground is tilted by {:.0f} degrees, so boxes will not stand on "
                               "it: if the LiDAR is "
                               "mounted at an angle, set lidar.up = [{:.3f}] in a rig file",
                               tilt, fmt::join(up.normalized(), ", ")));
  } else if (const double error = Median(errors); std::abs(error) > 0.4 && doubts_height) {
    (model.needs_height ? findings.problems : findings.warnings)
        .push_back(fmt::format(
            "the sensors are {:.1f} m {} than is stated: set {}{}", std::abs(error),
            error > 0 ? "higher" : "lower",
            surveys.has_rig
                ? fmt::format("lidar.height = {:.2f}", height)
                : fmt::format(
                      "--camera-height {:.2f}",
                      kKittiCameraHeight + error -
                          surveys.scenes[0].sample.calibration.level_from_camera.translation().y()),
            model.needs_height ? "" : ". This model does not depend on it"));
  }
}

bool JudgeScans(const Surveys& surveys, Findings& findings) {
  const Tally& total = surveys.total;
  if (total.returns == 0) {
    // A run names each such scan itself.
    if (!surveys.is_brief) findings.problems.emplace_back("the scans hold no points");
    return false;
  }
  std::vector<double> ranges;
  for (const SceneSurvey& scene : surveys.scenes) {
    if (scene.tally.returns > 0) ranges.push_back(scene.median_range);
  }
  const double range = Median(ranges);
  findings.facts.emplace_back(
      "Points", fmt::format("{:.0f} a scan, of which {:.0f}% are returns{}; median range {:.3g} m",
                            total.points / static_cast<double>(surveys.scenes.size()),
                            100 * total.returns / total.points,
                            surveys.has_camera ? fmt::format(" and {:.0f}% are in view",
                                                             100 * total.in_view / total.points)
                                               : "",
                            range));
  if (range > 150) {
    findings.problems.push_back(fmt::format(
        "the median range is {:.0f}, so the scans seem to be in {}, or in a map's frame: they must "
        "be in metres, around the LiDAR",
        range, range > 2000 ? "millimetres" : "centimetres"));
    return false;
  }
  if (total.in_view == 0 && surveys.has_camera) {
    findings.problems.emplace_back(
        "no point lands in the image: the calibration is not for these scans");
  }
  return true;
}

void JudgeImages(const Surveys& surveys, Findings& findings) {
  const auto scene = std::ranges::find_if(surveys.scenes, &SceneSurvey::image_width);
  if (scene == surveys.scenes.end()) return;
  const Projection& matrix = scene->sample.calibration.image_from_camera;
  const Lens& lens = scene->sample.calibration.lens;
  findings.facts.emplace_back(
      "Camera", fmt::format("{} x {} pixels, focal length {:.1f}, {}", scene->image_width,
                            scene->image_height, matrix(0, 0),
                            lens.IsIdeal()                        ? "no distortion"
                            : lens.model == Lens::Model::kFisheye ? "fisheye"
                                                                  : "pinhole with distortion"));
  const auto is_central = [&](int width, int height) {
    return std::abs(matrix(0, 2) / width - 0.5) <= 0.1 &&
           std::abs(matrix(1, 2) / height - 0.5) <= 0.15;
  };
  const bool is_off_centre = !is_central(scene->image_width, scene->image_height);
  // NOLINTNEXTLINE(readability-suspicious-call-argument): that is the mistake that is tried.
  if (is_off_centre && is_central(scene->image_height, scene->image_width)) {
    findings.problems.push_back(
        fmt::format("the image's size is {} x {}, but the principal point ({:.0f}, {:.0f}) "
                    "suggests that its width "
                    "and height are swapped",
                    scene->image_width, scene->image_height, matrix(0, 2), matrix(1, 2)));
  } else if (is_off_centre) {
    findings.warnings.push_back(fmt::format(
        "the principal point ({:.0f}, {:.0f}) is far from the image's centre: were the images "
        "resized or cropped after the calibration?",
        matrix(0, 2), matrix(1, 2)));
  }
  JudgePixels(surveys, findings);
}

void JudgeBoxes(const Surveys& surveys, const ModelProfile& model, Findings& findings) {
  const Tally& total = surveys.total;
  if (!total.box_classes.empty()) {
    findings.facts.emplace_back("2D boxes", FormatCounts(total.box_classes));
  }
  if (!total.box_classes.empty() && !surveys.has_known_class) {
    findings.problems.push_back(
        fmt::format("no 2D box is of one of the model's classes, {}: see {} and --class-map, or "
                    "train a model for them",
                    fmt::join(model.classes, ", "), ClassesFlag(surveys)));
  }
  if (5 * total.empty_boxes > total.boxes) {
    (2 * total.empty_boxes > total.boxes ? ByEvidence(total.boxes, findings) : findings.warnings)
        .push_back(fmt::format("{} of {} 2D boxes hold no points", total.empty_boxes, total.boxes));
  }
  if (total.wide_boxes >= 3 && 2 * total.wide_boxes > total.boxes) {
    ByEvidence(total.boxes, findings)
        .push_back(fmt::format(
            "{} of {} 2D boxes are far too wide for their class{}", total.wide_boxes, total.boxes,
            surveys.is_of_caller
                ? ""
                : fmt::format(": if the detector has classes of its own, name them with {}",
                              ClassesFlag(surveys))));
  }
}

void JudgeLabels(const Tally& total, Findings& findings) {
  if (total.unseen_labels > 0) {
    findings.facts.emplace_back(
        "Unseen", fmt::format("{} labels are outside every camera's view, and are not used",
                              total.unseen_labels));
  }
  if (total.label_classes.empty()) return;
  findings.facts.emplace_back("3D labels", FormatCounts(total.label_classes));
  if (2 * total.empty_labels > total.labels) {
    ByEvidence(total.labels, findings)
        .push_back(fmt::format(
            "{} of {} labelled 3D boxes hold no points{}", total.empty_labels, total.labels,
            4 * total.empty_labels_in_lidar_frame > 3 * total.empty_labels
                ? ": their positions seem to be in the LiDAR frame, but KITTI's lines are "
                  "in the camera's: see --label-frame"
                : ""));
  }
  if (total.over_truncated > 0) {
    findings.warnings.push_back(fmt::format(
        "{} labels have a truncation above 1, so no level of AP counts them: see eval --unfiltered",
        total.over_truncated));
  }
  if (total.wide_cars > 0) {
    findings.warnings.push_back(fmt::format(
        "{} cars are wider than they are long: are width and length swapped?", total.wide_cars));
  }
}

void JudgeIntensity(const Tally& total, const ModelProfile& model, Findings& findings) {
  if (total.intensities == 0 || model.classes.empty() || !model.needs_intensity) return;
  const double mean = total.intensity_sum / total.intensities;
  const double deviation =
      std::sqrt(std::max(total.intensity_square_sum / total.intensities - mean * mean, 0.0));
  findings.facts.emplace_back(
      "Intensity", fmt::format("mean {:.3f}, deviation {:.3f}; the model's are {:.3f} and {:.3f}",
                               mean, deviation, model.intensity_mean, model.intensity_deviation));
  if (deviation < 1e-6) {
    findings.warnings.emplace_back("the scans have no intensity, or a constant one");
  } else if (deviation < model.intensity_deviation / 5 ||
             std::abs(mean - model.intensity_mean) > 2 * model.intensity_deviation) {
    findings.warnings.emplace_back(
        "the intensities are unlike those that the model was trained on: are their scale and their "
        "field right?");
  }
}

void Judge(const Surveys& surveys, const ModelProfile& model, Findings& of_sensors,
           Findings& of_boxes) {
  if (!surveys.has_camera) {
    if (JudgeScans(surveys, of_sensors)) JudgeGround(surveys, model, of_sensors);
    JudgeLabels(surveys.total, of_boxes);
    return;
  }
  JudgeImages(surveys, of_sensors);
  if (!JudgeScans(surveys, of_sensors)) return;
  // A wrong transform also makes the ground and the boxes seem wrong.
  if (JudgeFit(surveys, of_sensors)) return;
  JudgeGround(surveys, model, of_sensors);
  JudgeIntensity(surveys.total, model, of_sensors);
  JudgeBoxes(surveys, model, of_boxes);
  JudgeLabels(surveys.total, of_boxes);
}

Findings Doubts(const Surveys& surveys, const ModelProfile& model) {
  Findings of_sensors;
  Findings of_boxes;
  if (!surveys.scenes.empty()) Judge(surveys, model, of_sensors, of_boxes);
  std::ranges::move(of_boxes.problems, std::back_inserter(of_sensors.problems));
  return {.problems = of_sensors.problems, .warnings = of_sensors.warnings};
}

}  // namespace frustum
