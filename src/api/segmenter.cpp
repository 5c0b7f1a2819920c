#include "frustum/segmenter.hpp"

#include <algorithm>

#include "api/image_check.hpp"
#include "api/warning_relay.hpp"
#include "core/options.hpp"
#include "formats/cloud/scan_file.hpp"
#include "networks/networks.hpp"
#include "pipeline/object_finder.hpp"

namespace frustum {
namespace {

// The readers see to all this for a frame that comes from files.
void CheckCloud(const PointCloud& cloud) {
  const std::size_t points = cloud.points.size();
  const std::vector<float>& intensities = cloud.intensities;
  RequireInRange("the number of points", points, 0, kMaxPointsPerScan);
  RequireOption(intensities.empty() || intensities.size() == points, "the number of intensities",
                intensities.size(), fmt::format("0, or that of the points, {}", points));
  if (ExceedScale(intensities)) {
    throw OptionError("many intensities are far above 1: divide them by the sensor's full scale");
  }
}

void CheckView(const View& view) {
  const Image& image = view.image;
  CheckImage(image);
  CheckCalibration(view.calibration);
  if (view.calibration.image_from_camera.isIdentity()) {
    throw OptionError("the scene has no calibration: see MakeCalibration() and LoadCalibration()");
  }
  const int width = view.calibration.image_width;
  const int height = view.calibration.image_height;
  RequireOption(width <= 0 || image.IsEmpty() || (image.width == width && image.height == height),
                "the image's size", fmt::format("{} x {}", image.width, image.height),
                fmt::format("the calibration's, {} x {}", width, height));
}

void CheckDetections(std::span<const Detection> detections) {
  for (std::size_t k = 0; k < detections.size(); ++k) {
    const Box2d& box = detections[k].box;
    for (const double value : {box.left, box.top, box.right, box.bottom, detections[k].score}) {
      if (std::abs(value) <= 1e9) continue;
      throw OptionError(fmt::format("detection {} has the value {} in its box or score", k, value));
    }
  }
}

}  // namespace

struct InstanceSegmenter::State {
  FrameObjects Find(Frame frame, const FrameDetections& detections, bool completes) const {
    RequireInRange("the number of views", frame.views.size(), 1, kMaxCameras);
    RequireOption(detections.size() == frame.views.size(), "the number of lists of detections",
                  detections.size(), fmt::format("that of the views, {}", frame.views.size()));
    CheckCloud(frame.cloud);
    for (std::size_t k = 0; k < frame.views.size(); ++k) {
      try {
        CheckView(frame.views[k]);
        CheckDetections(detections[k]);
      } catch (const OptionError& error) {
        if (!completes) throw;
        throw OptionError(fmt::format("in view {}, {}", k, error.what()));
      }
    }
    return FindObjects(std::move(frame), detections, networks.GetSegmenter(),
                       {min_score, nms_iou, completes});
  }

  Networks networks;
  double min_score = 0;
  double nms_iou = 1;
};

InstanceSegmenter::InstanceSegmenter(const SegmenterOptions& options) {
  RequireInRange("min_score", options.min_score, -1e9, 1e9);
  RequireInRange("nms_iou", options.nms_iou, 0, 1);
  WarningRelay relay(options.on_warning);
  state_ = std::make_shared<State>(Networks({.model = options.model,
                                             .more_classes = options.more_classes,
                                             .corrects_classes = options.corrects_classes,
                                             .device = {options.device, options.precision}},
                                            relay),
                                   options.min_score, options.nms_iou);
}

const std::vector<std::string>& InstanceSegmenter::Classes() const {
  return state_->networks.GetSegmenter().Classes();
}

SceneInstances InstanceSegmenter::Segment(const Scene& scene,
                                          std::span<const Detection> detections) const {
  FrameObjects found =
      state_->Find(ToFrame(scene), {{detections.begin(), detections.end()}}, /*completes=*/false);
  SceneInstances instances{
      {}, std::move(found.point_instances), std::move(found.point_probabilities)};
  for (const FrameObject& object : found.objects) {
    const Sighting& sighting = object.sightings[0];
    instances.instances.push_back({{object.class_name, sighting.box, object.score},
                                   ToCameraFrame(object.box, scene.calibration),
                                   sighting.detection_index});
  }
  return instances;
}

FrameObjects InstanceSegmenter::SegmentFrame(const Frame& frame,
                                             const FrameDetections& detections) const {
  return state_->Find(frame, detections, /*completes=*/true);
}

}  // namespace frustum
