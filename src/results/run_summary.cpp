#include "results/run_summary.hpp"

#include "core/classes.hpp"
#include "core/version.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "results/summary_json.hpp"

namespace frustum {
namespace {

constexpr int kSummaryVersion = 1;

OrderedJson FormatTracking(const TrackingSummary& tracking) {
  return {{"tracks", tracking.tracks},
          {"filled", tracking.filled},
          {"velocities", tracking.has_poses ? "over the ground" : "relative to the vehicle"},
          {"scenes_resumed", tracking.scenes_resumed},
          {"seconds", tracking.seconds}};
}

// Calls `visit(place, value)` for each member that is stored as it is. A place is a JSON pointer.
void ForEachMember(auto& summary, const auto& visit) {
  visit("/data", summary.data);
  visit("/data_path", summary.data_path);
  visit("/model", summary.model);
  visit("/device", summary.device);
  visit("/path", summary.path);
  visit("/ranks", summary.ranks);
  visit("/box_source", summary.box_source);
  visit("/min_score", summary.min_score);
  visit("/cameras", summary.cameras);
  visit("/scenes", summary.scenes);
  visit("/scenes_resumed", summary.scenes_resumed);
  visit("/scenes_without_image", summary.scenes_without_image);
  visit("/scenes_without_returns", summary.scenes_without_returns);
  visit("/missing_images", summary.missing_images);
  visit("/skipped_images", summary.skipped_images);
  visit("/points", summary.points);
  visit("/frustum_points", summary.frustum_points);
  visit("/object_points", summary.object_points);
  visit("/other_classes", summary.other_classes);
  visit("/seconds/total", summary.seconds);
  visit("/seconds/read", summary.read_seconds);
  visit("/seconds/network", summary.network_seconds);
  visit("/seconds/write", summary.write_seconds);
}

// All but the classes. Earlier releases lack some keys.
RunSummary ParseSummary(const nlohmann::json& json) {
  RunSummary summary{.data = json.at("data")};
  ForEachMember(summary, [&](const char* place, auto& value) {
    value = json.value(nlohmann::json::json_pointer(place), value);
  });
  if (json.contains("reading")) summary.reading = ParseReading(json["reading"]);
  for (const nlohmann::json& scene : json.at("skipped_scenes")) {
    summary.skipped_scenes.push_back({scene.at("scene"), scene.at("reason")});
  }
  for (const nlohmann::json& box : json.at("skipped_boxes")) {
    summary.skipped_boxes.push_back(ParseSkippedBox(box.at("scene"), box));
  }
  if (json.contains("tracking")) {
    const nlohmann::json& tracking = json["tracking"];
    summary.tracking = {tracking.at("tracks"), tracking.at("filled"),
                        tracking.at("velocities") == "over the ground",
                        tracking.at("scenes_resumed"), tracking.at("seconds")};
  }
  return summary;
}

}  // namespace

std::string FormatRunSummary(const RunSummary& summary) {
  const std::vector<std::uint16_t> ids = SemanticIds(summary.classes);
  OrderedJson classes = OrderedJson::object();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    classes[summary.classes[i]] = {
        {"id", ids[i]}, {"instances", summary.instances[i]}, {"kept", summary.kept[i]}};
  }
  OrderedJson scenes = OrderedJson::array();
  for (const SkippedScene& scene : summary.skipped_scenes) {
    scenes.push_back({{"scene", scene.id}, {"reason", scene.reason}});
  }
  OrderedJson boxes = OrderedJson::array();
  for (const SkippedBox& box : summary.skipped_boxes) boxes.push_back(FormatSkippedBox(box));

  OrderedJson json{{"format_version", kSummaryVersion}, {"frustum_version", kVersion}};
  ForEachMember(summary, [&](const char* place, const auto& value) {
    json[OrderedJson::json_pointer(place)] = value;
  });
  json.update({{"reading", FormatReading(summary.reading)},
               {"kept", summary.Kept()},
               {"classes", classes},
               {"skipped_scenes", scenes},
               {"skipped_boxes", boxes}});
  if (summary.tracking) json["tracking"] = FormatTracking(*summary.tracking);
  return FormatJson(json, 2) + '\n';
}

RunSummary ReadRunSummary(const std::filesystem::path& path) {
  const std::string text = ReadText(path, kMaxTextBytes, SIZE_MAX);
  const nlohmann::json json = ParseJson(text, path);
  try {
    if (json.at("format_version") != kSummaryVersion) {
      throw InputError(path,
                       fmt::format("this release reads format version {} only", kSummaryVersion));
    }
    RunSummary summary = ParseSummary(json);
    // A class's place gives it its id, where SemanticKITTI has none for it.
    const OrderedJson in_order = OrderedJson::parse(text);
    for (const auto& entry : in_order.at("classes").items()) {
      summary.classes.push_back(entry.key());
      summary.instances.push_back(entry.value().at("instances"));
      summary.kept.push_back(entry.value().value("kept", summary.instances.back()));
    }
    return summary;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, fmt::format("is not a summary of frustum infer: {:.200}", error.what()));
  }
}

}  // namespace frustum
