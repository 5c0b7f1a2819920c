#include "sim/random_rig.hpp"

#include <array>
#include <cmath>

#include "sim/camera.hpp"
#include "sim/lidar.hpp"
#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// How far the scan goes on past the camera's view, since the two stand apart.
constexpr double kViewRoom = Radians(12);

struct LidarStyle {
  double share;
  int beams;
  std::array<double, 7> elevations;
  int azimuth_steps;
  double sway = 0;  // In degrees.
};

// clang-format off
constexpr std::array kLidarStyles{
  // Spinning, with even beams
  LidarStyle{0.11,  16, {15, 10, 5, 0, -5, -10, -15}, 1800},
  LidarStyle{0.15,  32, {10.7, 3.8, -3.1, -10, -16.9, -23.8, -30.7}, 1300},
  LidarStyle{0.09,  64, {17, 11.3, 5.7, 0, -5.7, -11.3, -17}, 1400},
  LidarStyle{0.07, 128, {22.5, 15, 7.5, 0, -7.5, -15, -22.5}, 1400},
  // Spinning, with most beams near the horizon
  LidarStyle{0.12,  32, {10, 1.5, -0.3, -2, -3.8, -8, -22}, 1800},
  LidarStyle{0.24,  64, {5, 0.7, -1.1, -2.8, -4.6, -7, -20}, 1800},
  LidarStyle{0.06, 128, {9, 1, -1.3, -3.5, -5.8, -10, -24}, 1700},
  // Solid-state: a mirror's raster, and lines that cross as a prism's do
  LidarStyle{0.07,  96, {12, 8, 4, 0, -4, -8, -13}, 1700, 0.4},
  LidarStyle{0.09,  48, {8, 5, 2, -1, -4, -7, -11}, 2000, 5}};
// clang-format on

void DrawCamera(SimulatedRig& rig, Random& random) {
  const bool is_fisheye = random.Chance(0.1);
  const double half_view = Radians(is_fisheye ? random.Uniform(62, 80) : random.Uniform(24, 55));
  const int width = 800;
  const int height = random.Chance(0.65) ? 450 : 600;
  const double focal_length = width / 2.0 / (is_fisheye ? half_view : std::tan(half_view));
  const double pitch = random.Chance(0.75) ? random.Symmetric(0.05)
                                           : random.Uniform(-0.1, 0.12 * rig.lidar.height + 0.1);
  const double roll = random.Normal(0, random.Chance(0.9) ? 0.01 : 0.08);
  const double drop = random.Uniform(-0.15, (random.Chance(0.8) ? 0.25 : 0.55) * rig.lidar.height);
  const CameraModel place{.position = {random.Uniform(-0.2, 1.3), random.Symmetric(0.6), -drop}};

  RigGeometry geometry{.camera_from_lidar = place.CameraFromLidar(),
                       .lidar_up = Vector::UnitZ(),
                       .lidar_height = rig.lidar.height};
  geometry.camera_matrix << focal_length, 0, width / 2.0, 0, focal_length,
      height * random.Uniform(0.44, 0.56), 0, 0, 1;
  geometry.camera_from_lidar.prerotate(Eigen::AngleAxisd(roll, Vector::UnitZ()) *
                                       Eigen::AngleAxisd(pitch, Vector::UnitX()));
  if (is_fisheye) geometry.lens.model = Lens::Model::kFisheye;
  MountedCamera camera{"camera", MakeCalibration(geometry)};
  camera.calibration.image_width = width;
  camera.calibration.image_height = height;
  if (is_fisheye) camera.rays = std::make_shared<PixelRays>(camera.calibration, kPaintedMargin);
  rig.cameras = {std::move(camera)};
  rig.camera.position = {0, 0, 0};
  rig.quirks.half_view = half_view + kViewRoom;
}

}  // namespace

void DrawLidar(SimulatedRig& rig, Random& random) {
  const auto& style = DrawByShare<LidarStyle>(kLidarStyles, random);
  const double vehicle = random.Uniform();
  const double height = vehicle < 0.12   ? random.Uniform(0.35, 1.2)
                        : vehicle < 0.85 ? random.Uniform(1.5, 2.3)
                                         : random.Uniform(2.3, 3.8);
  rig.lidar = {.beams = style.beams,
               .elevations = {style.elevations.begin(), style.elevations.end()},
               .azimuth_steps = static_cast<int>(style.azimuth_steps * random.Uniform(0.75, 1.2)),
               .height = height,
               .max_range = LogUniform(random, 70, 250),
               .range_noise = random.Uniform(0.006, 0.03),
               .dropout = LogUniform(random, 0.003, 0.1),
               .beam_heights = {0},
               .calibration_error = random.Uniform(0.2, 1.2)};
  const double stretch = random.Uniform(0.85, 1.2);
  const double tilt = random.Symmetric(1.5);
  for (double& elevation : rig.lidar.elevations) elevation = stretch * elevation + tilt;
  rig.quirks.sway = Radians(style.sway);
}

SimulatedRig WithMountedCamera(SimulatedRig rig) {
  if (rig.IsDrive()) return rig;
  Calibration calibration = rig.GetCalibration();
  calibration.image_width = rig.camera.width;
  calibration.image_height = rig.camera.height;
  rig.cameras = {{"camera", calibration}};
  rig.quirks.half_view = HalfView(rig.camera);
  return rig;
}

SimulatedRig DrawRig(Random& random, const std::optional<LidarModel>& lidar) {
  SimulatedRig rig;
  if (lidar) {
    rig.lidar = *lidar;
  } else {
    DrawLidar(rig, random);
  }
  DrawCamera(rig, random);
  const double way = random.Uniform();
  rig.quirks.view_turn = way < 0.3 ? 0 : way < 0.42 ? kPi : random.Symmetric(kPi);
  rig.quirks.calibration_error = Radians(random.Chance(0.5) ? 0.15 : random.Uniform(0.15, 0.5));
  rig.quirks.most_lag = random.Chance(0.6) ? 0.015 : 0.05;
  rig.quirks.is_deskewed = random.Chance(0.5);
  return rig;
}

}  // namespace frustum::sim
