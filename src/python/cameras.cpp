#include <algorithm>
#include <limits>

#include "core/upright.hpp"
#include "formats/calibration/lens_models.hpp"
#include "frustum/projector.hpp"
#include "python/arrays.hpp"
#include "scan/up.hpp"

namespace frustum::python {
namespace {

using Rows = Eigen::Matrix<double, 3, 4>;

Calibration Calibrate(const Eigen::Matrix3d& camera_matrix, const Rows& camera_from_lidar,
                      std::pair<int, int> size, const std::vector<double>& distortion,
                      const std::string& lens, const Eigen::Vector3d& lidar_up,
                      double lidar_height) {
  const Optics optics = ParseOptics(ParseLensModel(lens), distortion);
  Calibration calibration =
      MakeCalibration({camera_matrix * optics.sensor, Transform(camera_from_lidar), optics.lens,
                       lidar_up, lidar_height});
  std::tie(calibration.image_width, calibration.image_height) = size;
  return calibration;
}

NumpyArray<double> Project(const Calibration& calibration, const PointArray& points) {
  std::vector<double> pixels = WithoutGil([&] {
    const Projector projector(calibration);
    const Eigen::Vector2d unseen =
        Eigen::Vector2d::Constant(std::numeric_limits<double>::quiet_NaN());
    std::vector<double> rows;
    rows.reserve(2 * points.shape(0));
    for (const Eigen::Vector3f& point : ToCloud(points).points) {
      const Eigen::Vector2d pixel =
          projector.Pixel(calibration.camera_from_lidar * point.cast<double>()).value_or(unseen);
      rows.insert(rows.end(), pixel.begin(), pixel.end());
    }
    return rows;
  });
  return ToNumpy(std::move(pixels), {points.shape(0), 2});
}

// All the members of a Calibration, for pickle.
using CalibrationState = std::tuple<Rows, Rows, Rows, bool, std::array<double, 8>,
                                    std::array<double, 4>, int, int, bool>;

CalibrationState StateOf(const Calibration& calibration) {
  const auto& [projection, from_lidar, to_level, lens, width, height, guesses_up] = calibration;
  return {projection,
          from_lidar.matrix(),
          to_level.matrix(),
          lens.model == Lens::Model::kFisheye,
          lens.distortion,
          lens.thin_prism,
          width,
          height,
          guesses_up};
}

void Restore(Calibration& place, const CalibrationState& state) {
  const auto& [projection, from_lidar, to_level, is_fisheye, distortion, prism, width, height,
               guesses_up] = state;
  const Lens lens{is_fisheye ? Lens::Model::kFisheye : Lens::Model::kPinhole, distortion, prism};
  new (&place) Calibration{
      projection, Transform(from_lidar), Transform(to_level), lens, width, height, guesses_up};
}

Eigen::Vector3d FindUp(const PointArray& points, const std::vector<Calibration>& cameras) {
  Frame frame;
  for (const Calibration& calibration : cameras)
    frame.views.push_back({.calibration = calibration});
  if (cameras.empty() || std::ranges::any_of(cameras, &Calibration::guesses_up))
    frame.cloud = ToCloud(points);
  SettleUp(frame);
  return Upright(frame).Up();
}

}  // namespace

void BindCameras(nb::module_& module) {
  nb::class_<Calibration>(module, "Calibration")
      .def_prop_ro("projection",
                   [](const Calibration& self) -> Rows { return self.image_from_camera; })
      .def_prop_ro("camera_from_lidar",
                   [](const Calibration& self) -> Rows { return self.camera_from_lidar.matrix(); })
      .def_prop_ro("is_fisheye",
                   [](const Calibration& self) { return self.lens.model == Lens::Model::kFisheye; })
      .def_prop_ro("distortion",
                   [](const Calibration& self) {
                     return std::pair(self.lens.distortion, self.lens.thin_prism);
                   })
      .def_prop_ro(
          "size",
          [](const Calibration& self) { return std::pair(self.image_width, self.image_height); })
      .def("project", Project)
      .def("__getstate__", StateOf)
      .def("__setstate__", Restore);
  module.def("calibrate", Calibrate);
  module.def("find_up", FindUp);
  module.def("upright_axes", [](const Eigen::Vector3d& up) { return Upright(up).Axes(0); });
}

}  // namespace frustum::python
