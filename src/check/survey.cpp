#include "check/survey.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "frustum/error.hpp"
#include "geometry/camera_view.hpp"
#include "geometry/true_object.hpp"
#include "propose/proposer.hpp"
#include "sources/view_labels.hpp"

namespace frustum {
namespace {

constexpr std::size_t kSamplePoints = 200'000;
constexpr double kLeastScore = 0.25;

// What all cameras share.
SceneSurvey SurveyPoints(const Scan& cloud, const Eigen::Vector3d& up, bool needs_objects = true) {
  SceneSurvey survey;
  std::vector<Eigen::Vector3d> returns = SampleReturns(cloud, SIZE_MAX);
  survey.tally.points = static_cast<double>(cloud.points.size());
  survey.tally.returns = static_cast<double>(returns.size());
  if (returns.empty()) return survey;
  returns.resize(std::min(returns.size(), kSamplePoints));
  survey.ground = FindGround(returns, up);
  if (survey.ground && needs_objects) {
    survey.sample.objects =
        std::make_shared<const std::vector<ScanObject>>(FindScanObjects(returns, *survey.ground));
  }
  const auto middle = returns.begin() + std::ssize(returns) / 2;
  std::ranges::nth_element(returns, middle, {},
                           [](const Eigen::Vector3d& at) { return at.squaredNorm(); });
  survey.median_range = middle->norm();
  return survey;
}

void AddIntensities(const CameraView& view, std::span<const std::uint32_t> selection,
                    Tally& tally) {
  for (const std::uint32_t index : selection) {
    const double intensity = view.Points()[index].intensity;
    ++tally.intensities;
    tally.intensity_sum += intensity;
    tally.intensity_square_sum += intensity * intensity;
  }
}

void SurveyBoxes(const View& seen, const CameraView& view, const ModelProfile& model,
                 SceneSurvey& survey) {
  const std::vector<Detection> given = std::exchange(survey.detections, {});
  const std::vector<Detection> mapped = UprightDetections(seen, given, model.classes, false);
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (mapped[k].score < kLeastScore || mapped[k].class_name.empty()) continue;
    const Box2d upright = mapped[k].box;
    const Detection detection = AsStored(Straightening(seen), given[k], mapped[k]);
    survey.detections.push_back(detection);
    ++survey.tally.box_classes[detection.class_name];
    const std::optional<int> known = FindClass(model.classes, detection.class_name);
    if (!known) continue;
    if (detection.score >= kSureScore)
      survey.sample.boxes.push_back({detection.box, model.sizes[*known]});
    if (upright.Height() < kMinObjectHeight) continue;
    const std::vector<std::uint32_t> inside = view.Select(detection.box);
    ++survey.tally.boxes;
    if (inside.empty()) ++survey.tally.empty_boxes;
    const auto [length, width, height] = model.sizes[*known];
    if (upright.Width() * height > 1.6 * std::hypot(length, width) * upright.Height()) {
      ++survey.tally.wide_boxes;
    }
    AddIntensities(view, inside, survey.tally);
  }
}

// Whether a point is within the box's reach of where an exporter that forgot the camera put it.
bool HoldsPointInLidarFrame(const KittiBox& box, const Scan& cloud) {
  const Eigen::Vector3f place = box.bottom_center.cast<float>();
  const double reach = std::max(box.length, box.width) / 2;
  return std::ranges::any_of(cloud.points, [&](const Eigen::Vector3f& point) {
    return (point - place).head<2>().norm() < reach && std::abs(point.z() - place.z()) < box.height;
  });
}

void SurveyLabels(const Scan& cloud, const CameraView& view, std::span<const KittiLabel> labels,
                  bool are_projected, SceneSurvey& survey) {
  Tally& tally = survey.tally;
  // Boxes that the calibration itself has drawn say nothing about it.
  const bool needs_boxes = survey.sample.boxes.empty() && !are_projected;
  for (const KittiLabel& label : labels) {
    if (!label.box) continue;
    const KittiBox& box = *label.box;
    const std::string& name = label.detection.class_name;
    ++tally.label_classes[name];
    if (label.truncation > 1) ++tally.over_truncated;
    if (SameClass(name, "Car") && box.width > box.length) ++tally.wide_cars;
    if (needs_boxes) {
      survey.sample.boxes.push_back({label.detection.box, {box.length, box.width, box.height}});
    }
    if (label.detection.box.Height() < kMinObjectHeight) continue;
    ++tally.labels;
    if (FindTrueObject(view, label, survey.sample.calibration)) continue;
    ++tally.empty_labels;
    if (HoldsPointInLidarFrame(box, cloud)) ++tally.empty_labels_in_lidar_frame;
  }
}

// Returns false, and keeps the cause, if `step` meets a bad file.
template <typename Step>
bool Attempt(SceneSurvey& survey, const Step& step) {
  try {
    step();
    return true;
  } catch (const InputError& error) {
    if (std::ranges::count(survey.faults, error.what()) == 0)
      survey.faults.emplace_back(error.what());
    return false;
  }
}

// With the image's size in its calibration, and no pixels unless a detector needs them.
View ReadSizedView(const FrameSource& source, const std::string& id, std::size_t camera,
                   const SurveyOptions& options, SceneSurvey& survey) {
  const bool needs_pixels = options.HasDetector();
  View view{.calibration = source.ReadCalibration(id, camera)};
  if (options.is_brief && !needs_pixels) {
    view = source.ReadView(id, camera, ImageNeed::kNothing);
    survey.image_width = view.calibration.image_width;
    survey.image_height = view.calibration.image_height;
  } else if (Image image = source.ReadView(id, camera).image; !image.IsEmpty()) {
    survey.image_width = view.calibration.image_width = image.width;
    survey.image_height = view.calibration.image_height = image.height;
    survey.brightest = std::ranges::max(image.rgb);
    if (needs_pixels) view.image = std::move(image);
  }
  return view;
}

// `survey` has the view's 2D boxes, if `has_boxes`. Returns the points that it sees.
CameraView SurveySeen(const Scan& cloud, const View& seen, bool has_boxes,
                      const ModelProfile& model, SceneSurvey& survey) {
  survey.sample.calibration = seen.calibration;
  survey.sample.image = ImageBounds(seen);
  CameraView view(cloud, seen, kDefaultNearClip);
  survey.tally.in_view = static_cast<double>(view.Points().size());
  if (!has_boxes) AddIntensities(view, view.Select(view.Bounds()), survey.tally);
  SurveyBoxes(seen, view, model, survey);
  return view;
}

void SurveyView(const FrameSource& source, std::size_t camera, const Scan& cloud,
                const SurveyOptions& options, SceneSurvey& survey) {
  const std::string& id = survey.id;
  View seen;
  survey.is_read =
      Attempt(survey, [&] { seen = ReadSizedView(source, id, camera, options, survey); });
  if (!survey.is_read) return;
  if (options.boxes != nullptr)
    Attempt(survey, [&] { survey.detections = options.boxes->Detect(id, camera, seen); });
  const CameraView view = SurveySeen(cloud, seen, options.boxes != nullptr, options.model, survey);
  if (!source.HasLabels(id)) return;
  Attempt(survey, [&] {
    SurveyLabels(cloud, view, source.ReadLabels(id, camera), !source.Facts().is_kitti, survey);
  });
}

std::size_t CountUnseenLabels(const FrameSource& source, std::span<const SceneSurvey> surveys) {
  return std::ranges::count_if(
      source.ReadLidarLabels(surveys[0].id), [&](const FrameObject& label) {
        return std::ranges::all_of(surveys, [&](const SceneSurvey& survey) {
          return survey.is_read &&
                 LabelsInView({&label, 1}, {.calibration = survey.sample.calibration}).empty();
        });
      });
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto member : {&Tally::points, &Tally::returns, &Tally::in_view, &Tally::intensities,
                            &Tally::intensity_sum, &Tally::intensity_square_sum}) {
    this->*member += other.*member;
  }
  for (const auto member : {&Tally::boxes, &Tally::empty_boxes, &Tally::wide_boxes, &Tally::labels,
                            &Tally::empty_labels, &Tally::empty_labels_in_lidar_frame,
                            &Tally::unseen_labels, &Tally::over_truncated, &Tally::wide_cars}) {
    this->*member += other.*member;
  }
  for (const auto& [name, count] : other.box_classes) box_classes[name] += count;
  for (const auto& [name, count] : other.label_classes) label_classes[name] += count;
  return *this;
}

std::vector<SceneSurvey> SurveyFrame(const Frame& frame, const FrameDetections& detections,
                                     const ModelProfile& model) {
  std::vector surveys(frame.views.size(), SurveyPoints(frame.cloud, Upright(frame).Up()));
  for (std::size_t camera = 0; camera < surveys.size(); ++camera) {
    SceneSurvey& survey = surveys[camera];
    const View& seen = frame.views[camera];
    survey.image_width = seen.calibration.image_width;
    survey.image_height = seen.calibration.image_height;
    survey.detections = detections[camera];
    SurveySeen(frame.cloud, seen, /*has_boxes=*/true, model, survey);
  }
  return surveys;
}

std::vector<SceneSurvey> SurveyFrame(const FrameSource& source, const std::string& id,
                                     const SurveyOptions& options) {
  Scan cloud;
  SceneSurvey shared;
  const bool has_scan = Attempt(shared, [&] {
    cloud = source.ReadCloud(id);
    shared = SurveyPoints(cloud, source.ReadRig(id).up, !source.Facts().cameras.empty());
  });
  shared.id = id;
  if (source.Facts().cameras.empty()) {
    shared.is_read = has_scan;
    if (has_scan) {
      shared.sample.calibration.camera_from_lidar.linear() =
          Upright(source.ReadRig(id).up).CameraFromLidar(0);
    }
    if (source.HasLabels(id)) {
      Attempt(shared, [&] {
        for (const FrameObject& label : source.ReadLidarLabels(id))
          ++shared.tally.label_classes[label.class_name];
      });
    }
    return {shared};
  }
  std::vector surveys(source.Facts().cameras.size(), shared);
  if (!has_scan) return surveys;
  for (std::size_t camera = 0; camera < surveys.size(); ++camera) {
    SurveyView(source, camera, cloud, options, surveys[camera]);
  }
  if (source.HasLabels(id) && surveys[0].faults.empty()) {
    std::size_t unseen = 0;
    Attempt(surveys[0], [&] { unseen = CountUnseenLabels(source, surveys); });
    for (SceneSurvey& survey : surveys) survey.tally.unseen_labels = unseen;
  }
  return surveys;
}

}  // namespace frustum
