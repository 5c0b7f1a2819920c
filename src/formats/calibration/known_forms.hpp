#pragma once

#include <array>
#include <cstdint>

#include "formats/calibration/key_index.hpp"

// The forms in which tools write a calibration. To read another tool's files, add a row or a name
// here, and to the table in docs/calibration.md. Within one object, the earlier row wins.

namespace frustum {

/// Each gives fx, fy, cx and cy and perhaps a skew, or one list that ParseCameraMatrix() takes.
inline constexpr std::array kCameraForms = std::to_array<KeyPattern>({
    "fx|fu|fl_x|fx_px|focal_length_x|focal_length_x_px|focal_x|cam_fx|camera_fx|mu|gamma1 "
    "fy|fv|fl_y|fy_px|focal_length_y|focal_length_y_px|focal_y|cam_fy|camera_fy|mv|gamma2 "
    "cx|cu|pu|ppx|px|u0|x0|cx_px|principal_point_x|focal_center_x_px|center_x|cam_cx|camera_cx "
    "cy|cv|pv|ppy|py|v0|y0|cy_px|principal_point_y|focal_center_y_px|center_y|cam_cy|camera_cy "
    "skew?",
    "cam_matrix_original|"
    "camera_matrix|camera_mat|k|intrinsic_matrix|intrinsics|intrinsic|cam_intrinsic|cam2img|mtx|"
    "camera_intrinsic|camera_intrinsics|intrinsics_matrix|intrinsic_mat|cam_k|cam_matrix|k_matrix",
    "focal_length|focal_lengths|fc principal_point|cc skew?",
    "projection_matrix|projection",
});

/// The camera of the undistorted images.
inline constexpr KeyPattern kRectifiedCamera =
    "projection_matrix|projection|p|new_camera_matrix|new_camera_mtx|new_k|k_new|"
    "optimal_camera_matrix|undistorted_camera_matrix|rectified_camera_matrix|cam_matrix";

/// MATLAB counts pixels from 1, and gives an image's rows before its columns.
inline constexpr KeyPattern kMatlabCamera = "=PrincipalPoint|=RadialDistortion";

/// Each gives a width and a height.
inline constexpr std::array kSizeForms = std::to_array<KeyPattern>({
    "image_width|img_width|img_dist_w|cam_width|camera_width|width|width_px|w|cols "
    "image_height|img_height|img_dist_h|cam_height|camera_height|height|height_px|h|rows",
    "resolution|image_size|img_size|image_dimension",
});

struct DistortionForm {
  enum class Order : std::uint8_t {
    kList,              ///< That of the lens model.
    kPinhole,           ///< OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, s1 to s4, and two tilts.
    kRadial,            ///< k1, k2, k3 and so on of either model.
    kFisheye,           ///< k1 to k4 of a fisheye.
    kRadialTangential,  ///< A list of k, and perhaps a list of p and one of s.
  };
  KeyPattern keys;
  Order order;
};

inline constexpr std::array kDistortionForms = std::to_array<DistortionForm>({
    {"k1 k2? p1 p2? k3? k4? k5? k6? s1? s2? s3? s4? tau_x? tau_y?",
     DistortionForm::Order::kPinhole},
    {"k1 k2? k3? k4? k5? k6?", DistortionForm::Order::kRadial},
    {"k2 k3 k4 k5", DistortionForm::Order::kFisheye},  // camodocal
    {"radial_distortion|radial|radial_coeffs|radial_distortion_coefficients "
     "tangential_distortion|tangential|tangential_coeffs|tangential_distortion_coefficients? "
     "thin_prism|thin_prism_coeffs?",
     DistortionForm::Order::kRadialTangential},
    {"cam_d0|d0 cam_d1|d1 cam_d2|d2 cam_d3|d3 cam_d4|d4", DistortionForm::Order::kList},
    {"cam_d0|d0 cam_d1|d1 cam_d2|d2? cam_d3|d3?", DistortionForm::Order::kList},
    {"distortion_coefficients|distortion_coeffs|dist_coeffs|dist_coeff|distortion|dist|d|cam_dist|"
     "camera_dist_coeffs|camera_distortion|coeffs|distortion_coefs|dist_coefs|distortion_coeff|"
     "dist_coefficients|distortion_parameters|distortion_params|kc|cam_d|disto",
     DistortionForm::Order::kList},
});

/// Keys whose value must be the name of a lens model.
inline constexpr std::array kLensModelKeys = std::to_array<KeyPattern>(
    {"distortion_model|distortion_type|lens_model|lens", "cam_model|model_type|projection_model"});
/// The value of a key with one of these words in its name may be a lens model, or something else,
/// such as the camera's make.
inline constexpr std::string_view kLooseModelWords = "model type";
inline constexpr KeyPattern kFisheyeSwitch = "fisheye_model|is_fisheye";

/// Keys that say which way their transform goes: from the LiDAR to the camera, and back.
inline constexpr std::array kForwardForms = std::to_array<KeyPattern>({
    "camera_from_lidar|cam_from_lidar|lidar_to_camera|lidar_to_cam|lidar2camera|lidar2cam|"
    "t_camera_lidar|t_cam_lidar|tr_velo_to_cam|velo_to_cam|t_lidar_to_camera|t_lidar_to_cam|"
    "velo2cam|lidar2cam_rt|tr_lidar_to_cam|t_cam_velo",
    "rcl|lidar2cam_rotation|lidar_to_camera_rotation "
    "pcl|tcl|lidar2cam_translation|lidar_to_camera_translation",
    "tcl",
});
inline constexpr std::array kBackwardForms = std::to_array<KeyPattern>({
    "lidar_from_camera|lidar_from_cam|camera_to_lidar|cam_to_lidar|camera2lidar|cam2lidar|"
    "t_lidar_camera|t_lidar_cam|t_camera_to_lidar|t_cam_to_lidar|cam_to_velo|cam2velo",
    "rlc|sensor2lidar_rotation plc|tlc|sensor2lidar_translation",
    "tlc",
});

struct PoseForm {
  enum class Shape : std::uint8_t {
    kMatrix,
    kTurnAndShift,    ///< Two keys. The first is any rotation.
    kShiftAndAngles,  ///< x, y and z, and ROS's roll, pitch and yaw.
    kShiftAndXyzw,
  };
  KeyPattern keys;
  Shape shape;
};

/// Transforms whose keys do not say which way they go.
inline constexpr std::array kPoseForms = std::to_array<PoseForm>({
    {"extrinsics|extrinsic|extrinsic_matrix|camera_extrinsic_mat|extrinsic_mat|transform|"
     "transformation|transform_matrix|transformation_matrix|matrix|sensor_calib|pose|=T|=A",
     PoseForm::Shape::kMatrix},
    {"rotation|rotation_matrix|r|rvec|rotation_vector|rot|quaternion|orientation|heading|q|qvec|"
     "quat|rotation_quaternion|quaternion_xyzw|quaternion_wxyz|rotation_xyzw|rotation_wxyz|"
     "rotation_in_quaternion|rotation_in_quaternion(xyzw)|extrinsic_rotation|camera_ext_r|rpy "
     "translation|translation_vector|t|tvec|trans|position|xyz|extrinsic_translation|camera_ext_t",
     PoseForm::Shape::kTurnAndShift},
    {"x|tx y|ty z|tz roll pitch yaw", PoseForm::Shape::kShiftAndAngles},
    {"x|tx|tx_m y|ty|ty_m z|tz|tz_m qx qy qz qw", PoseForm::Shape::kShiftAndXyzw},
});

/// Where a quaternion is a bare list, these keys say that it starts with w: its own, or one beside
/// it, as in COLMAP's and nuScenes' files.
inline constexpr KeyPattern kWxyzKeys =
    "quaternion_wxyz|rotation_wxyz|qvec|sensor_token|sensor2lidar_rotation";
/// These say that it ends with w, as in direct_visual_lidar_calibration's files and in
/// what ROS's tf_echo prints.
inline constexpr KeyPattern kXyzwKeys =
    "quaternion_xyzw|rotation_xyzw|t_lidar_camera|rotation_in_quaternion|rotation_in_quaternion("
    "xyzw)";
/// MATLAB's rigid3d multiplies row vectors, so its `Rotation` and `T` are transposed.
inline constexpr KeyPattern kMatlabRowVectors = "=Dimensionality =Rotation|=T";

}  // namespace frustum
