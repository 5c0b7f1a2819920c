#include "label/frame_checks.hpp"

#include <algorithm>
#include <span>

#include "core/frames.hpp"
#include "core/options.hpp"
#include "formats/cloud/scan_file.hpp"

namespace frustum {
namespace {

void CheckCloud(const Scan& cloud) {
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
    throw OptionError("the view has no calibration: see MakeCalibration() and LoadCalibration()");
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

void CheckImage(const Image& image) {
  const std::int64_t pixels = std::int64_t{std::max(image.width, 0)} * std::max(image.height, 0);
  RequireOption(
      image.IsEmpty() || (image.rgb.size() % 3 == 0 && std::ssize(image.rgb) / 3 == pixels),
      "the size of image.rgb", image.rgb.size(),
      fmt::format("0, or 3 for each of {} x {} pixels", image.width, image.height));
}

void CheckFrame(const Frame& frame, const FrameDetections& detections) {
  RequireInRange("the number of views", frame.views.size(), 0, kMaxCameras);
  RequireOption(detections.size() == frame.views.size(), "the number of lists of detections",
                detections.size(), fmt::format("that of the views, {}", frame.views.size()));
  CheckCloud(frame.cloud);
  if (frame.up) RequireInRange("the length of up", frame.up->norm(), 0.999, 1.001);
  for (std::size_t k = 0; k < frame.views.size(); ++k) {
    try {
      CheckView(frame.views[k]);
      CheckDetections(detections[k]);
    } catch (const OptionError& error) {
      if (frame.views.size() == 1) throw;
      throw OptionError(fmt::format("in view {}, {}", k, error.what()));
    }
  }
}

}  // namespace frustum
