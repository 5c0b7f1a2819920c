// One camera and one transform, as each known tool would write them.

#include <numbers>

#include "formats/calibration/rig_file.hpp"
#include "frustum/projector.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::HasSubstr;

constexpr const char* kPose = "[[0, -1, 0, 0.1], [0, 0, -1, -0.2], [1, 0, 0, -0.3]]";

class CalibrationForms : public testing::Test {
 protected:
  Calibration ReadRig(const std::string& keys) {
    return LoadRigFile(folder.Write("rig.toml", "[camera]\n" + keys))
        .Read(heard)
        .cameras.at(0)
        .calibration;
  }

  Calibration Camera(const std::string& name, const std::string& text,
                     const std::string& more = "") {
    folder.Write(name, text);
    return ReadRig(
        fmt::format("calibration = '{}'\ncamera_from_lidar = {}\n{}", name, kPose, more));
  }

  Transform Pose(const std::string& name, const std::string& text,
                 const std::string& key = "camera_from_lidar") {
    folder.Write(name, text);
    return ReadRig(
               fmt::format("focal_length = [9, 9]\nprincipal_point = [4, 4]\n{} = '{}'", key, name))
        .camera_from_lidar;
  }

  TempFolder folder;
  RecordingReporter heard;
};

using Files = std::vector<std::pair<std::string, std::string>>;

Projection TrueMatrix() { return Projection{{700, 0, 320, 0}, {0, 710, 240, 0}, {0, 0, 1, 0}}; }

TEST_F(CalibrationForms, OfAPinhole) {
  const Files files{
      {"vio.yaml",
       "vio:\n  image_width: 640\n  image_height: 480\n  min_dist: 30\n"
       "  camera_intrinsic: [700, 0, 320, 0, 710, 240, 0, 0, 1]\n"
       "  camera_dist_coeffs: [-0.2, 0.1, 0.01, 0.02, 0]\n"},
      {"opencalib.json", R"({"a": {"param": {"img_dist_w": 640, "img_dist_h": 480,
          "cam_K": {"rows": 3, "cols": 3, "data": [[700, 0, 320], [0, 710, 240], [0, 0, 1]]},
          "cam_dist": {"rows": 1, "cols": 5, "data": [[-0.2, 0.1, 0.01, 0.02, 0]]}}}})"},
      {"vikit.txt",
       "cam_model: Pinhole\ncam_width: 640\ncam_height: 480\nscale: 1.0\ncam_fx: 700\n"
       "cam_fy: 710\ncam_cx: 320\ncam_cy: 240\ncam_d0: -0.2\ncam_d1: 0.1\ncam_d2: 0.01\ncam_d3: "
       "0.02\n"},
      {"opencv.xml",
       "<?xml version='1.0'?><opencv_storage><imageSize><_>640</_><_>480</_></imageSize>"
       "<K type_id='opencv-matrix'><rows>3</rows><data>700. 0 320\n0 710 240 0 0 1</data></K>"
       "<D><data>-0.2 0.1 0.01 0.02 0.</data></D></opencv_storage>"},
      {"ost.txt",
       "# oST\n[image]\n\nwidth\n640\n\nheight\n480\n\n[left]\n\ncamera matrix\n700 0 320\n"
       "0 710 240\n0 0 1\n\ndistortion\n-0.2 0.1 0.01 0.02 0\n"},
      {"zed.conf",
       "[LEFT_CAM_HD]\nwidth=640\nheight=480\nfx=700\nfy=710\ncx=320\ncy=240\nk1=-0.2\n"
       "k2=0.1\np1=0.01\np2=0.02\nk3=0\n"},
      {"orb.yaml",
       "%YAML:1.0\nCamera.type: PinHole\nCamera1.fx: 700\nCamera1.fy: 710\nCamera1.cx: 320\n"
       "Camera1.cy: 240\nCamera1.k1: -0.2\nCamera1.k2: 0.1\nCamera1.p1: 0.01\nCamera1.p2: 0.02\n"
       "Camera.width: 640\nCamera.height: 480\n"},
      {"matlab.json", R"({"FocalLength": [700, 710], "PrincipalPoint": [321, 241], "Skew": 0,
          "ImageSize": [480, 640], "RadialDistortion": [-0.2, 0.1], "TangentialDistortion": [0.01, 0.02],
          "IntrinsicMatrix": [[700, 0, 0], [0, 710, 0], [321, 241, 1]]})"},
      {"realsense.json",
       R"({"width": 640, "height": 480, "fx": 700, "fy": 710, "ppx": 320, "ppy": 240,
          "model": "distortion.brown_conrady", "coeffs": [-0.2, 0.1, 0.01, 0.02, 0], "depth_scale": 0.001})"},
      {"camodocal.yaml",
       "model_type: PINHOLE\nfisheye: 1\nsquare_size: 5\nimage_width: 640\nimage_height: 480\n"
       "distortion_parameters: {k1: -0.2, k2: 0.1, p1: 0.01, p2: 0.02}\n"
       "projection_parameters: {fx: 700, fy: 710, cx: 320, cy: 240}\n"},
      {"waymo.json",
       R"({"width": 640, "height": 480, "intrinsic": [700, 710, 320, 240, -0.2, 0.1, 0.01, 0.02, 0]})"},
      {"a2d2.json", R"({"CamMatrix": [650, 0, 320, 0, 650, 240, 0, 0, 1], "Resolution": [640, 480],
          "CamMatrixOriginal": [700, 0, 320, 0, 710, 240, 0, 0, 1], "Distortion": [-0.2, 0.1, 0.01, 0.02, 0]})"},
      {"binned.yaml",
       "width: 2000\nheight: 1500\nk: [1400, 0, 740, 0, 1420, 680, 0, 0, 1]\n"
       "d: [-0.2, 0.1, 0.01, 0.02, 0]\nbinning_x: 2\nbinning_y: 2\n"
       "roi: {x_offset: 100, y_offset: 200, width: 1280, height: 960}\n"}};
  for (const auto& [name, text] : files) {
    const Calibration read = Camera(name, text);
    EXPECT_EQ(read.image_from_camera, TrueMatrix()) << name;
    EXPECT_EQ(read.lens, (Lens{.distortion = {-0.2, 0.1, 0.01, 0.02}})) << name;
    EXPECT_EQ(std::pair(read.image_width, read.image_height), std::pair(640, 480)) << name;
  }
  EXPECT_EQ(heard.text, "");
}

TEST_F(CalibrationForms, OfOtherLenses) {
  const Lens fisheye{Lens::Model::kFisheye, {0.1, 0.02, 0.003, 0.0004}};
  EXPECT_EQ(Camera("a.yaml",
                   "model_type: KANNALA_BRANDT\np: {mu: 700, mv: 710, u0: 320, v0: 240, "
                   "k2: 0.1, k3: 0.02, k4: 0.003, k5: 0.0004}")
                .lens,
            fisheye);
  EXPECT_EQ(Camera("a.yaml",
                   "camera_model: OPENCV_FISHEYE\nfl_x: 700\nfl_y: 710\ncx: 320\ncy: 240\n"
                   "k1: 0.1\nk2: 0.02\nk3: 0.003\nk4: 0.0004\np1: 0\np2: 0")
                .lens,
            fisheye);
  EXPECT_EQ(
      Camera("a.yaml",
             "K: [700, 710, 320, 240]\nDistModel: equidistant\nD: [0.1, 0.02, 0.003, 0.0004, 0]")
          .lens,
      fisheye);
  EXPECT_EQ(Camera("a.yaml", "K: [700, 710, 320, 240]\nD: [0.1, 0.02, 0.003]").lens,
            (Lens{.distortion = {0.1, 0.02, 0, 0, 0.003}}));
  EXPECT_THAT([&] { Camera("a.yaml", "K: [700, 710, 320, 240]\nmodel: ftheta"); },
              Fails("'ftheta'"));
}

TEST_F(CalibrationForms, FourteenCoefficientsProjectAsInOpenCv) {
  const Projector projector(Camera(
      "a.yaml",
      "K: [700, 710, 320, 240]\nD: [-0.2, 0.05, 0.001, -0.002, 0.01, 0.02, 0.003, 0.001, 0.004, "
      "-0.001, 0.003, 0.002, 0.02, -0.03]"));
  // From cv2.projectPoints.
  EXPECT_LT((projector.Pixel({3, -2, 8}).value_or(Eigen::Vector2d::Zero()) -
             Eigen::Vector2d(572.70631, 70.13218))
                .norm(),
            1e-4);
  EXPECT_LT((projector.Pixel({-4, 1, 9}).value_or(Eigen::Vector2d::Zero()) -
             Eigen::Vector2d(25.16327, 315.28186))
                .norm(),
            1e-4);
  EXPECT_LT((projector.PointAt({572.70631, 70.13218}, 8) - Eigen::Vector3d(3, -2, 8)).norm(), 1e-5);
}

TEST_F(CalibrationForms, APoleThatNearlyCancelsDoesNotEndTheLens) {
  // (1 - 5.00001 r²)(1 - 0.1 r²) / (1 - 5 r²)
  const Projector projector(
      Camera("a.yaml", "K: [700, 710, 320, 240]\nD: [-5.10001, 0.500001, 0, 0, 0, -5, 0, 0]"));
  for (int step = 400; step < 600; ++step) {
    const double x = step / 1000.0;
    EXPECT_NEAR(projector.Pixel({x, 0, 1}).value_or(Eigen::Vector2d::Zero()).x(),
                320 + 700 * x * (1 - 0.1 * x * x), 0.01);
  }
}

TEST_F(CalibrationForms, WideAngleModelsAreFittedOrRefused) {
  const std::string rest = "400, 400, 640, 360]\nresolution: [1280, 720]\n";
  const Projector sphere(Camera("a.yaml", "camera_model: ds\nintrinsics: [-0.2, 0.58, " + rest));
  const Projector unified(Camera("a.yaml", "camera_model: eucm\nintrinsics: [0.6, 1.1, " + rest));
  for (int step = 1; step < 30; step += 3) {
    const double x = step / 10.0;
    const double moved = -0.2 * std::hypot(x, 1) + 1;
    EXPECT_NEAR(sphere.Pixel({x, 0, 1}).value_or(Eigen::Vector2d::Zero()).x(),
                640 + 400 * x / (0.58 * std::hypot(x, moved) + 0.42 * moved), 0.5);
    EXPECT_NEAR(unified.Pixel({x, 0, 1}).value_or(Eigen::Vector2d::Zero()).x(),
                640 + 400 * x / (0.6 * std::sqrt(1.1 * x * x + 1) + 0.4), 0.5);
  }
  EXPECT_THAT(
      [&] {
        Camera("a.yaml",
               "camera_model: omni\ndistortion_coeffs: [0, 0, 0.01, 0]\nintrinsics: [1, " + rest);
      },
      Fails("pixels away from the nearest fisheye"));
}

TEST_F(CalibrationForms, OfATransform) {
  const Transform expected = Pose("bare.txt", kPose);
  const Files forward{
      {"livo.txt", "# result\nRcl: [0, -1, 0,\n0, 0, -1,\n1, 0, 0]\nPcl: [0.1, -0.2, -0.3]\n"},
      {"koide.json", R"({"results": {"T_lidar_camera": [0.3, 0.1, -0.2, -0.5, 0.5, -0.5, 0.5],
                                     "init_T_lidar_camera": [0, 0, 0, 0, 0, 0, 1]}})"},
      {"opencalib.json",
       fmt::format(R"({{"a": {{"param": {{"sensor_calib": {{"data": {}}}}}}}}})", kPose)},
      {"rigid3d.json", R"({"Dimensionality": 3, "Rotation": [[0, 0, 1], [-1, 0, 0], [0, -1, 0]],
                           "Translation": [0.1, -0.2, -0.3]})"},
      {"nested.yaml",
       "c:\n  extrinsic:\n    transform:\n      rotation: {w: 0.5, x: 0.5, y: -0.5, z: 0.5}\n"
       "      translation: {x: 0.1, y: -0.2, z: -0.3}\n"},
      {"raw.txt", "calib_time: 15-Mar-2012 11:37:16\nR: 0 -1 0 0 0 -1 1 0 0\nT: 0.1 -0.2 -0.3\n"},
      {"tf_echo.txt",
       "At time 0.000\n- Translation: [0.1, -0.2, -0.3]\n- Rotation: in Quaternion [0.5, -0.5, "
       "0.5, 0.5]\n  in RPY (radian) [0, -1.571, 1.571]\n"},
      {"colmap.json", R"({"qvec": [0.5, 0.5, -0.5, 0.5], "tvec": [0.1, -0.2, -0.3]})"}};
  for (const auto& [name, text] : forward) EXPECT_TRUE(Pose(name, text).isApprox(expected)) << name;
  for (const double quarter : {std::numbers::pi / 2, 90.0}) {
    const std::string text = fmt::format(
        "top:\n  c/link: {{x: 0.3, y: 0.1, z: -0.2, roll: -{0}, pitch: 0, yaw: -{0}}}", quarter);
    EXPECT_TRUE(Pose("tf.yaml", text, "lidar_from_camera").isApprox(expected));
  }
}

TEST_F(CalibrationForms, AQuaternionOfUnknownOrderIsRefusedWithBothReadings) {
  EXPECT_THAT(
      [&] {
        Pose("a.json", R"({"rotation": [0.5, 0.5, -0.5, 0.5], "translation": [0.1, -0.2, -0.3]})");
      },
      Fails(fmt::format("{} if it is w, x, y, z", kPose)));
}

TEST_F(CalibrationForms, ANameChoosesTheCameraAndItsTransform) {
  folder.Write("all.json", fmt::format(R"({{"width": 640, "height": 480, "cameras": [
      {{"name": "rear", "K": [9, 9, 4, 4], "D": [1, 0, 0, 0, 0], "extrinsic": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]}},
      {{"name": "nose", "K": [700, 710, 320, 240], "extrinsic": {}}}]}})",
                                       kPose));
  const std::string keys = "calibration = 'all.json'\ncamera_from_lidar = 'all.json'\n";
  const Calibration read = ReadRig(keys + "name = 'nose'");
  EXPECT_EQ(read.image_from_camera, TrueMatrix());
  EXPECT_TRUE(read.lens.IsIdeal());
  EXPECT_EQ(read.image_width, 640);
  EXPECT_EQ(read.camera_from_lidar.translation().x(), 0.1);
  EXPECT_THAT([&] { ReadRig(keys); }, Fails("choose one with camera.name"));
  EXPECT_THAT([&] { Camera("a.yaml", "cam0: {K: [9, 9, 4, 4]}", "name = 'cam1'"); },
              Fails("has no camera 'cam1'"));
}

TEST_F(CalibrationForms, ABaselineIsAppliedAndNamedUntilTheRigFileSettlesIt) {
  const std::string text = "K: [9, 9, 4, 4]\nP: [700, 0, 320, -350, 0, 710, 240, 0, 0, 0, 1, 0]";
  EXPECT_EQ(Camera("a.yaml", text, "rectified = true\napply_baseline = false").image_from_camera,
            TrueMatrix());
  EXPECT_EQ(
      Camera("a.yaml", text, "rectified = true\napply_baseline = true").image_from_camera(0, 3),
      -350);
  EXPECT_EQ(heard.text, "");
  EXPECT_EQ(Camera("a.yaml", text, "rectified = true").image_from_camera(0, 3), -350);
  EXPECT_THAT(heard.text, HasSubstr("baseline of 0.5 m"));
}

TEST_F(CalibrationForms, ASecondCameraMatrixIsUsedOrNamed) {
  const std::string second = ": [700, 0, 320, 0, 710, 240, 0, 0, 1]\nK: [9, 9, 4, 4]";
  EXPECT_EQ(Camera("a.yaml", "new_camera_matrix" + second, "rectified = true").image_from_camera,
            TrueMatrix());
  const std::string turn = "\nR: [0, -1, 0, 0, 0, -1, 1, 0, 0]";
  EXPECT_TRUE(Camera("a.yaml", "new_K" + second + turn, "rectified = true")
                  .camera_from_lidar.isApprox(Pose("a.txt", kPose)));
  EXPECT_EQ(heard.text, "");
  Camera("a.yaml", "K_after" + second, "rectified = true");
  EXPECT_THAT(heard.text, HasSubstr("not used: 'K_after'"));
}

TEST_F(CalibrationForms, KeysOfNoKnownFormAreNamed) {
  EXPECT_THAT(
      [&] { Camera("a.yaml", "Optik: {Brennweite: 700, Mitte: [320, 240]}"); },
      testing::AllOf(Fails("'Optik.Brennweite', 'Optik.Mitte'"), Fails("focal_length = [fx, fy]")));
  EXPECT_THAT([&] { Camera("a.yaml", "fx: 700\nfy: 710\nmid_x: 320"); }, Fails("'mid_x'"));
  const std::string odd = "K: [700, 710, 320, 240]\nlensDistortionTerms: [-0.2, 0.1]\ncrop_left: 8";
  EXPECT_THAT([&] { Camera("a.yaml", odd); }, Fails("'lensDistortionTerms'"));
  EXPECT_EQ(Camera("a.yaml", odd, "distortion = [-0.2, 0.1, 0, 0, 0]").lens.distortion[1], 0.1);
  EXPECT_THAT(heard.text, HasSubstr("not used: 'crop_left'"));
}

}  // namespace
}  // namespace frustum
