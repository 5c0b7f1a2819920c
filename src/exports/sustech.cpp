#include <fmt/format.h>

#include "exports/export_job.hpp"
#include "exports/sensor_files.hpp"
#include "formats/labels/euler_angles.hpp"
#include "formats/labels/label_forms.hpp"

namespace frustum::exports {
namespace {

namespace fs = std::filesystem;

// A projection's last column, which holds KITTI's stereo baseline, goes into the extrinsic matrix.
std::string FormatSustechCamera(const Calibration& calibration) {
  const Eigen::Matrix3d intrinsic = calibration.image_from_camera.leftCols<3>();
  Eigen::Matrix4d extrinsic = Eigen::Matrix4d::Identity();
  extrinsic.topRows<3>() = calibration.camera_from_lidar.matrix();
  extrinsic.col(3).head<3>() += intrinsic.inverse() * calibration.image_from_camera.col(3);
  const auto by_rows = [](const auto& matrix) {
    const auto values = matrix.template reshaped<Eigen::RowMajor>();
    return std::vector<double>(values.begin(), values.end());
  };
  return FormatJson({{"extrinsic", by_rows(extrinsic)}, {"intrinsic", by_rows(intrinsic)}}) + '\n';
}

std::string FormatSustechLabels(const ExportFrame& frame, TrackNumbers& numbers) {
  OrderedJson labels = OrderedJson::array();
  for (const FrameObject& object : frame.objects) {
    labels.push_back({{"obj_id", fmt::to_string(numbers.Of(object))},
                      {"obj_type", SustechClass(object.class_name)},
                      {"psr",
                       {{"position", NamedNumbers(object.box.center)},
                        {"rotation", NamedNumbers(ToEulerXyz(object.box.axes))},
                        {"scale", NamedNumbers(object.box.size)}}}});
  }
  return FormatJson(labels, 2) + '\n';
}

// The tool takes one extension for all images of a scene.
std::string CommonImageExtension(const ExportSequence& sequence, const FrameSource& source) {
  for (const ExportFrame& frame : sequence.frames) {
    for (const FrameFiles::OfView& view : source.FilesOf(frame.id).views) {
      if (!view.image.empty() && ImageExtension(view.image) == ".jpg") return ".jpg";
    }
  }
  return ".png";
}

void WriteSustechCameras(std::span<const View> views, const fs::path& scene, ExportJob& job,
                         Reporter& once) {
  for (const View& view : views) {
    job.out.Write(scene / "calib/camera" / (FileNameFor(view.camera) + ".json"),
                  FormatSustechCamera(view.calibration));
    if (view.calibration.lens.IsIdeal()) continue;
    once.Note(
        "SUSTechPOINTS knows no lens distortion, so it draws boxes a little off in the images of " +
        view.camera);
  }
}

void WriteSustechScene(const ExportSequence& sequence, const fs::path& scene, ExportJob& job,
                       Reporter& once) {
  const std::vector<View> views = job.source.ReadRig(sequence.frames[0].id).cameras;

  const std::string extension = CommonImageExtension(sequence, job.source);
  TrackNumbers numbers(sequence);
  for (const ExportFrame& frame : sequence.frames) {
    job.out.WriteScans(scene / "lidar" / (frame.name + ".pcd"),
                       FormatFloatPcd(job.source.ReadCloud(frame.id), 255));
    const FrameFiles files = job.source.FilesOf(frame.id);
    for (std::size_t camera = 0; camera < views.size(); ++camera) {
      const fs::path& image = files.views[camera].image;
      if (image.empty()) continue;
      job.out.Write(scene / "camera" / FileNameFor(views[camera].camera) / (frame.name + extension),
                    ImageBytes(image, extension));
    }
    job.out.Write(scene / "label" / (frame.name + ".json"), FormatSustechLabels(frame, numbers));
    job.Advance();
  }
  WriteSustechCameras(views, scene, job, once);
}

}  // namespace

std::size_t ExportToSustech(ExportJob& job) {
  const std::string drive = FileNameFor(fs::canonical(job.source.Facts().root).filename().string());
  Remarks once(&job.reporter);
  std::size_t boxes = 0;
  for (const ExportSequence& sequence : job.sequences) {
    WriteSustechScene(sequence, fs::path("data") / (sequence.name.empty() ? drive : sequence.name),
                      job, once);
    for (const ExportFrame& frame : sequence.frames) boxes += frame.objects.size();
  }
  return boxes;
}

}  // namespace frustum::exports
