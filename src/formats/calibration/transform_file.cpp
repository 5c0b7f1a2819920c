#include "formats/calibration/transform_file.hpp"

#include <algorithm>
#include <numbers>

#include "core/angles.hpp"
#include "core/options.hpp"
#include "formats/calibration/calibration_tree.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "formats/calibration/known_forms.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

using Shape = PoseForm::Shape;

struct FoundPose {
  KeyMatch match;
  Shape shape;
};

Transform Joined(const Eigen::Matrix3d& turn, std::span<const double> shift) {
  RequireOption(shift.size() == 3, "the translation", shift, "three numbers");
  Transform transform;
  transform.matrix() << turn, Eigen::Vector3d(shift.data());
  return transform;
}

Eigen::Matrix3d FromXyzw(std::span<const double> numbers) {
  RequireOption(numbers.size() == 4, "the quaternion", numbers, "four numbers");
  const Eigen::Quaterniond turn(numbers.data());
  RequireInRange("the quaternion's length", turn.norm(), 0.98, 1.02);
  return turn.normalized().toRotationMatrix();
}

// No tool writes more than a whole turn in radians, and a camera's frame always needs a right
// angle, so larger numbers are degrees.
Eigen::Matrix3d FromRollPitchYaw(std::span<const double> numbers) {
  RequireOption(numbers.size() == 3, "roll, pitch and yaw", numbers, "three numbers");
  Eigen::Vector3d angles(numbers.data());
  if (angles.cwiseAbs().maxCoeff() > 2 * std::numbers::pi + 0.01) angles *= Radians(1);
  return (Eigen::AngleAxisd(angles[2], Eigen::Vector3d::UnitZ()) *
          Eigen::AngleAxisd(angles[1], Eigen::Vector3d::UnitY()) *
          Eigen::AngleAxisd(angles[0], Eigen::Vector3d::UnitX()))
      .toRotationMatrix();
}

// Both orders are common, and both give a rotation, so only a key can tell.
Transform FromQuaternionList(const Key& key, std::span<const double> numbers,
                             std::span<const double> shift) {
  const Transform w_last = Joined(FromXyzw(numbers), shift);
  const Transform w_first =
      Joined(FromXyzw(std::array{numbers[1], numbers[2], numbers[3], numbers[0]}), shift);
  if (MatchKeys(*key.parent, kWxyzKeys)) return w_first;
  if (MatchKeys(*key.parent, kXyzwKeys) || w_last.isApprox(w_first, 1e-9)) return w_last;
  throw OptionError(fmt::format(
      "{} does not say the order of its quaternion. Write the transform into the rig file: as {} "
      "if the order is x, y, z, w, and as {} if it is w, x, y, z",
      Quoted(key.name), FormatTransform(w_last), FormatTransform(w_first)));
}

Transform FromTurnAndShift(const Key& turn, const Key& shift) {
  if (const std::vector<double> numbers = turn.PeekNumbers(); numbers.size() == 4) {
    return FromQuaternionList(turn, numbers, shift.Numbers());
  }
  return Joined(ParseRotation(turn), shift.Numbers());
}

Transform FromList(const Key& key) {
  std::vector<double> numbers = key.Numbers();
  if (numbers.size() == 7) {
    return FromQuaternionList(key, std::span(numbers).last(4), std::span(numbers).first(3));
  }
  if (numbers.size() == 16 && key.name == "T" && MatchKeys(*key.parent, kMatlabRowVectors)) {
    Eigen::Matrix4d::Map(numbers.data()).transposeInPlace();
  }
  return ParseTransform(numbers, "the transform");
}

Transform ParsePose(const FoundPose& pose) {
  const std::vector<const Key*>& keys = pose.match.keys;
  if (pose.shape == Shape::kMatrix) return FromList(*keys[0]);
  if (pose.shape == Shape::kTurnAndShift) return FromTurnAndShift(*keys[0], *keys[1]);
  const std::vector<double> numbers = pose.match.Numbers();
  RequireOption(numbers.size() == keys.size(), "the pose", numbers, "one number for each key");
  const auto turn = std::span(numbers).subspan(3);
  return Joined(pose.shape == Shape::kShiftAndAngles ? FromRollPitchYaw(turn) : FromXyzw(turn),
                std::span(numbers).first(3));
}

std::optional<FoundPose> MatchPose(const Key& holder) {
  for (const auto& [pattern, shape] : kPoseForms) {
    std::optional<KeyMatch> match = MatchKeys(holder, pattern);
    // `T` may be a translation, and `transform` an object.
    if (match && (shape != Shape::kMatrix || match->keys[0]->PeekNumbers().size() > 4)) {
      return FoundPose{std::move(*match), shape};
    }
  }
  return std::nullopt;
}

[[noreturn]] void FailAtSeveral(std::span<const Key* const> keys) {
  throw OptionError(
      "holds several transforms: in a rig file, choose one with camera.name. They "
      "are under " +
      ListKeys(keys));
}

// The transform as it is stored, in whichever direction.
Transform ReadStoredPose(const Key& scope) {
  if (scope.children.empty() && scope.parent != nullptr) return FromList(scope);
  std::vector<FoundPose> poses;
  std::vector<const Key*> holders;
  for (const Key* key : scope.Subtree()) {
    if (std::optional<FoundPose> pose = MatchPose(*key)) {
      poses.push_back(std::move(*pose));
      holders.push_back(key);
    }
  }
  if (poses.size() > 1) FailAtSeveral(holders);
  if (poses.size() == 1) return ParsePose(poses[0]);
  if (scope.children.size() == 1 && !scope.children[0]->PeekNumbers().empty()) {
    return FromList(*scope.children[0]);
  }
  throw OptionError(fmt::format(
      "has no transform of a known form. Its keys are {}. Write the transform into the rig file, "
      "as camera_from_lidar = [[r11, r12, r13, x], [r21, r22, r23, y], [r31, r32, r33, z]]",
      ListLeaves(scope)));
}

std::optional<Transform> FindInForms(const Key& scope, std::span<const KeyPattern> forms) {
  std::vector<const Key*> holders;
  std::optional<KeyMatch> found;
  for (const Key* key : scope.Subtree()) {
    const auto form = std::ranges::find_if(
        forms, [&](KeyPattern pattern) { return MatchKeys(*key, pattern).has_value(); });
    if (form == forms.end()) continue;
    found = MatchKeys(*key, *form);
    holders.push_back(key);
  }
  if (holders.size() > 1) FailAtSeveral(holders);
  if (!found) return std::nullopt;
  const std::vector<const Key*>& keys = found->keys;
  return keys.size() == 2 ? FromTurnAndShift(*keys[0], *keys[1]) : ReadStoredPose(*keys[0]);
}

bool HoldsTransform(const Key& key) {
  const auto holds_pose = [](const Key* inner) { return MatchPose(*inner).has_value(); };
  return key.children.empty() || std::ranges::any_of(key.Subtree(), holds_pose) ||
         FindDirectedTransform(key);
}

}  // namespace

Eigen::Matrix3d ParseRotation(const Key& key) {
  if (const auto parts = MatchKeys(key, "x|qx y|qy z|qz w|qw")) return FromXyzw(parts->Numbers());
  if (const auto parts = MatchKeys(key, "roll|r pitch|p yaw|y")) {
    return FromRollPitchYaw(parts->Numbers());
  }
  const std::vector<double> numbers = key.children.empty() ? key.Numbers() : std::vector<double>();
  if (key.folded == "rpy") return FromRollPitchYaw(numbers);
  if (numbers.size() == 3) {
    const Eigen::Vector3d vector(numbers.data());
    RequireOption(vector.norm() < 2 * std::numbers::pi, "the rotation vector", numbers,
                  "in radians. For roll, pitch and yaw, name the key rpy");
    return Eigen::AngleAxisd(vector.norm(), vector.normalized()).toRotationMatrix();
  }
  if (numbers.size() != 9) {
    throw OptionError(fmt::format(
        "{} must be a 3x3 matrix, OpenCV's rotation vector, a quaternion with the keys x, y, z and "
        "w, or angles with the keys roll, pitch and yaw",
        Quoted(key.name)));
  }
  const Eigen::Matrix3d by_columns = Eigen::Matrix3d::Map(numbers.data());
  const bool is_transposed = key.name == "Rotation" && MatchKeys(*key.parent, kMatlabRowVectors);
  return is_transposed ? by_columns : Eigen::Matrix3d(by_columns.transpose());
}

std::optional<Transform> FindDirectedTransform(const Key& scope) {
  if (std::optional<Transform> forward = FindInForms(scope, kForwardForms)) return forward;
  const std::optional<Transform> backward = FindInForms(scope, kBackwardForms);
  return backward ? std::optional(backward->inverse()) : std::nullopt;
}

TransformFile ReadTransformFile(const std::filesystem::path& path, Direction direction,
                                const std::string& name) {
  const nlohmann::json tree = ReadCalibrationTree(path);
  try {
    const KeyIndex index(tree);
    const Key* named = name.empty() ? nullptr : index.FindNamed(name);
    const Key& scope = named != nullptr && HoldsTransform(*named) ? *named : index.Root();
    if (const std::optional<Transform> directed = FindDirectedTransform(scope)) {
      return {*directed, named != nullptr};
    }
    const Transform stored = ReadStoredPose(scope);
    return {direction == Direction::kCameraFromLidar ? stored : stored.inverse(), named != nullptr};
  } catch (const OptionError& error) {
    throw InputError(path, error.what());
  }
}

void RequireMetres(const Transform& between_sensors) {
  constexpr double kMostDistance = 50;
  if (const double apart = between_sensors.translation().norm(); apart > kMostDistance) {
    throw OptionError(
        fmt::format("the sensors are {:.0f} apart: the transform must be in metres", apart));
  }
}

}  // namespace frustum
