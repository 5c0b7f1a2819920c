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

// All but the classes. Earlier releases lack some keys.
RunSummary ParseSummary(const nlohmann::json& json) {
  RunSummary summary;
  const auto take = [](const nlohmann::json& from, const char* key, auto& value) {
    if (from.contains(key)) from[key].get_to(value);
  };
  json.at("data").get_to(summary.data);
  take(json, "data_path", summary.data_path);
  take(json, "model", summary.model);
  take(json, "device", summary.device);
  take(json, "path", summary.path);
  take(json, "ranks", summary.ranks);
  take(json, "box_source", summary.box_source);
  take(json, "min_score", summary.min_score);
  take(json, "cameras", summary.cameras);
  take(json, "scenes", summary.scenes);
  take(json, "scenes_resumed", summary.scenes_resumed);
  take(json, "scenes_without_image", summary.scenes_without_image);
  take(json, "missing_images", summary.missing_images);
  take(json, "points", summary.points);
  take(json, "frustum_points", summary.frustum_points);
  take(json, "object_points", summary.object_points);
  take(json, "other_classes", summary.other_classes);
  take(json.at("seconds"), "total", summary.seconds);
  take(json.at("seconds"), "read", summary.read_seconds);
  take(json.at("seconds"), "network", summary.network_seconds);
  take(json.at("seconds"), "write", summary.write_seconds);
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

void WriteRunSummary(const std::filesystem::path& path, const RunSummary& summary) {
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

  OrderedJson json{{"format_version", kSummaryVersion},
                   {"frustum_version", kVersion},
                   {"data", summary.data},
                   {"data_path", summary.data_path},
                   {"reading", FormatReading(summary.reading)},
                   {"model", summary.model},
                   {"device", summary.device},
                   {"path", summary.path},
                   {"ranks", summary.ranks},
                   {"box_source", summary.box_source},
                   {"min_score", summary.min_score},
                   {"cameras", summary.cameras},
                   {"scenes", summary.scenes},
                   {"scenes_resumed", summary.scenes_resumed},
                   {"scenes_without_image", summary.scenes_without_image},
                   {"missing_images", summary.missing_images},
                   {"points", summary.points},
                   {"frustum_points", summary.frustum_points},
                   {"object_points", summary.object_points},
                   {"kept", summary.Kept()},
                   {"classes", classes},
                   {"other_classes", summary.other_classes},
                   {"seconds",
                    {{"total", summary.seconds},
                     {"read", summary.read_seconds},
                     {"network", summary.network_seconds},
                     {"write", summary.write_seconds}}},
                   {"skipped_scenes", scenes},
                   {"skipped_boxes", boxes}};
  if (summary.tracking) json["tracking"] = FormatTracking(*summary.tracking);
  WriteFile(path, FormatJson(json, 2) + '\n');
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
