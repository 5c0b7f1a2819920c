#include "formats/labels/label_forms.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <numbers>
#include <set>

#include <fmt/format.h>

#include "core/angles.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "formats/labels/euler_angles.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

using nlohmann::json;

// Our classes that SUSTechPOINTS has under other names. It spells the second so.
constexpr auto kSustechNames = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"Cyclist", "BicycleRider"}, {"Motorcyclist", "MotorcyleRider"}});

std::string OurClass(const std::string& sustech_name) {
  for (const auto& [ours, theirs] : kSustechNames) {
    if (sustech_name == theirs) return std::string(ours);
  }
  return sustech_name;
}

FrameObject FromCentroid(const json& object, AngleUnit unit) {
  const Eigen::Vector3d angles =
      Triple(object, "rotations") * (unit == AngleUnit::kDegrees ? Radians(1) : 1);
  return {.class_name = object.at("name"),
          .box = {Triple(object, "centroid"),
                  BoxSize(Triple(object, "dimensions", {"length", "width", "height"})),
                  FromEulerZyx(angles)}};
}

// From the first corner, the fourth lies forward, the second to the left and the fifth above.
FrameObject FromVertices(const json& object, AngleUnit /*unit*/) {
  const std::vector<double> numbers = NumbersOf(object.at("vertices"), "vertices");
  if (numbers.size() != 24) throw Error("its vertices must be eight points");
  const Eigen::Matrix<double, 3, 8> corners(numbers.data());
  Eigen::Matrix3d edges;
  edges << corners.col(3), corners.col(1), corners.col(4);
  edges.colwise() -= corners.col(0);
  Eigen::Matrix3d axes = edges.colwise().normalized();
  // A negative side mirrors the box. It is taken to be the height if the box hangs down.
  if (axes.determinant() < 0) axes.col(axes(2, 2) < 0 ? 2 : 1) *= -1;
  if (!axes.isUnitary(0.02)) {
    throw Error("its vertices are not those of a box, in labelCloud's order");
  }
  return {.class_name = object.at("name"),
          .box = {corners.rowwise().mean(), edges.colwise().norm(), axes}};
}

FrameObject FromPositionScaleRotation(const json& object, AngleUnit /*unit*/) {
  const json& box = object.at("psr");
  const Eigen::Vector3d angles = Triple(box, "rotation");
  return {.class_name = OurClass(object.at("obj_type")),
          .box = {Triple(box, "position"), BoxSize(Triple(box, "scale")), FromEulerXyz(angles)},
          .track = ParseTrackId(object, "obj_id")};
}

struct LabelForm {
  const char* key;  // That only this form has.
  FrameObject (*parse)(const json&, AngleUnit);
};

constexpr std::array kLabelForms = std::to_array<LabelForm>({
    {"centroid", FromCentroid},          // labelCloud
    {"vertices", FromVertices},          // labelCloud
    {"psr", FromPositionScaleRotation},  // SUSTechPOINTS
});

// In the order of the objects, x, y and z for each.
std::vector<double> LabelCloudAngles(const json& objects) {
  std::vector<double> angles;
  for (const json& object : objects) {
    if (!object.contains("rotations")) continue;
    for (const json& angle : object["rotations"]) {
      if (angle.is_number()) angles.push_back(angle);
    }
  }
  return angles;
}

json ReadIfSound(const std::filesystem::path& path) {
  try {
    return ParseJson(ReadText(path, kMaxLabelBytes, SIZE_MAX), path);
  } catch (const InputError&) {
    return {};  // Reading its frame will name the fault.
  }
}

}  // namespace

std::optional<FrameObject> ParseOtherToolsLabel(const json& object, AngleUnit unit) {
  for (const LabelForm& form : kLabelForms) {
    if (object.contains(form.key)) return form.parse(object, unit);
  }
  return std::nullopt;
}

std::string SustechClass(const std::string& name) {
  for (const auto& [ours, theirs] : kSustechNames) {
    if (name == ours) return std::string(theirs);
  }
  return name;
}

std::optional<int> ParseTrackId(const json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || (!found->is_number() && !found->is_string())) return std::nullopt;
  const std::string text(Trimmed(found->is_string() ? found->get<std::string>() : found->dump()));
  const double number = ParseNumber(text).value_or(INFINITY);
  if (text.empty() || number < 0) return std::nullopt;
  if (number <= INT_MAX && number == std::floor(number)) return static_cast<int>(number);
  return static_cast<int>(Checksum(text) >> 2);
}

Eigen::Vector3d BoxSize(const Eigen::Vector3d& stored) {
  if (stored.cwiseAbs().minCoeff() == 0) throw Error("no side of its size may be 0");
  return stored.cwiseAbs();
}

Eigen::Vector3d Triple(const json& object, const char* key, std::array<const char*, 3> names) {
  Eigen::Vector3d values;
  for (int k = 0; k < 3; ++k) {
    const std::vector<double> numbers = NumbersOf(object.at(key).at(names.at(k)), key);
    if (numbers.size() != 1) throw Error(fmt::format("its {} must be three numbers", key));
    values[k] = numbers[0];
  }
  return values;
}

std::optional<AngleUnit> EvidentAngleUnit(const json& objects) {
  constexpr double kRounding = 0.05;
  const std::vector<double> angles = LabelCloudAngles(objects);
  if (angles.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(angles);
  if (std::max(-least, most) > std::numbers::pi + kRounding) return AngleUnit::kDegrees;
  return least < -kRounding ? std::optional(AngleUnit::kRadians) : std::nullopt;
}

AngleUnit FindAngleUnit(const std::filesystem::path& folder,
                        std::span<const std::filesystem::path> samples) {
  // No street has so many objects that are all turned by one to three degrees.
  constexpr std::ptrdiff_t kMostSlightTurns = 5;
  std::set<std::optional<AngleUnit>> shown;
  std::ptrdiff_t slight_turns = 0;
  for (const std::filesystem::path& path : samples) {
    const json file = ReadIfSound(path);
    if (file.is_array() || file.contains("format_version")) break;  // It is of another form.
    if (!file.contains("objects")) continue;
    shown.insert(EvidentAngleUnit(file["objects"]));
    slight_turns += std::ranges::count_if(LabelCloudAngles(file["objects"]),
                                          [](double angle) { return angle > 1; });
  }
  const json settings = ReadIfSound(folder / "_classes.json");
  const auto says = [&](const char* format) {
    return settings.contains("format") && settings["format"] == format;
  };
  if (says("centroid_rel") || shown.contains(AngleUnit::kRadians)) return AngleUnit::kRadians;
  const bool are_degrees = shown.contains(AngleUnit::kDegrees) ||
                           (says("centroid_abs") && slight_turns <= kMostSlightTurns);
  return are_degrees ? AngleUnit::kDegrees : AngleUnit::kRadians;
}

}  // namespace frustum
