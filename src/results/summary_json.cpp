#include "results/summary_json.hpp"

#include <array>

namespace frustum {
namespace {

// Calls `visit(key, value)` for each option, by the name of its flag.
template <typename Visit>
void ForEachReadingOption(SourceOptions& options, const Visit& visit) {
  visit("rig", options.rig);
  visit("point-width", options.scan_format.point_width);
  visit("intensity-max", options.scan_format.intensity_max);
  visit("intensity-field", options.scan_format.intensity_field);
  visit("label-frame", options.label_frame);
  visit("protocol", options.protocol);
  visit("camera-height", options.camera_height);
  visit("level", options.level);
  visit("scan-dir", options.scan_dir);
  visit("image-dir", options.image_dir);
  visit("calib-dir", options.calib_dir);
  visit("label-dir", options.label_dir);
  visit("camera", options.camera);
  visit("image", options.image);
  visit("pairs", options.pairs);
  visit("max-time-gap", options.max_time_gap);
  visit("class-map", options.class_map);
}

template <typename Value>
OrderedJson OptionToJson(const Value& value) {
  if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    return value.empty() ? "" : absolute(value).string();
  } else if constexpr (std::is_same_v<Value, LabelFrame>) {
    return value == LabelFrame::kLidar ? "lidar" : "camera";
  } else if constexpr (std::is_same_v<Value, Protocol>) {
    return value == Protocol::kKitti ? "kitti" : "whole";
  } else if constexpr (requires { value.has_value(); }) {
    return value ? OptionToJson(*value) : OrderedJson();
  } else {
    return value;
  }
}

template <typename Value>
void OptionFromJson(const nlohmann::json& json, Value& value) {
  if constexpr (std::is_same_v<Value, LabelFrame>) {
    value = json == "lidar" ? LabelFrame::kLidar : LabelFrame::kCamera;
  } else if constexpr (std::is_same_v<Value, Protocol>) {
    value = json == "kitti" ? Protocol::kKitti : Protocol::kWhole;
  } else if constexpr (requires { value.has_value(); }) {
    OptionFromJson(json, value.emplace());
  } else {
    json.get_to(value);
  }
}

}  // namespace

OrderedJson FormatSkippedBox(const SkippedBox& skipped) {
  const auto& [scene, detection, reason, camera] = skipped;
  const Box2d& box = detection.box;
  OrderedJson entry{{"scene", scene},
                    {"class", detection.class_name},
                    {"box", {box.left, box.top, box.right, box.bottom}},
                    {"reason", reason}};
  if (!camera.empty()) entry["camera"] = camera;
  if (detection.line > 0) entry["line"] = detection.line;
  return entry;
}

SkippedBox ParseSkippedBox(std::string scene, const nlohmann::json& entry) {
  const auto [left, top, right, bottom] = entry.at("box").get<std::array<double, 4>>();
  return {std::move(scene),
          {.class_name = entry.at("class"),
           .box = {left, top, right, bottom},
           .line = entry.value("line", std::size_t{0})},
          entry.at("reason"),
          entry.value("camera", "")};
}

// Only what differs from the defaults is written.
OrderedJson FormatReading(SourceOptions reading) {
  SourceOptions defaults;
  OrderedJson usual;
  ForEachReadingOption(
      defaults, [&](const char* key, const auto& value) { usual[key] = OptionToJson(value); });
  OrderedJson json = OrderedJson::object();
  ForEachReadingOption(reading, [&](const char* key, const auto& value) {
    if (OptionToJson(value) != usual[key]) json[key] = OptionToJson(value);
  });
  return json;
}

SourceOptions ParseReading(const nlohmann::json& json) {
  SourceOptions reading;
  ForEachReadingOption(reading, [&](const char* key, auto& value) {
    if (json.contains(key)) OptionFromJson(json[key], value);
  });
  return reading;
}

SourceOptions MergeReading(const SourceOptions& stored, const SourceOptions& other,
                           std::span<const std::string> names) {
  OrderedJson merged = FormatReading(stored);
  const OrderedJson given = FormatReading(other);
  for (const std::string& flag : names) {
    const std::string key = flag == "no-level" ? "level" : flag;
    merged.erase(key);
    if (given.contains(key)) merged[key] = given[key];
  }
  return ParseReading(merged);
}

}  // namespace frustum
