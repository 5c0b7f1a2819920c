#include "results/scene_outcome.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "io/json.hpp"
#include "results/summary_json.hpp"

namespace frustum {
namespace {

constexpr int kJournalVersion = 2;

// Calls `visit(key, value)` for each member that every line has as it is.
void ForEachOutcomeMember(auto& outcome, const auto& visit) {
  visit("scene", outcome.id);
  visit("made_from", outcome.made_from);
  visit("files", outcome.files);
  visit("has_image", outcome.has_image);
  visit("points", outcome.points);
  visit("frustum_points", outcome.frustum_points);
  visit("object_points", outcome.object_points);
  visit("instances", outcome.instances);
  visit("kept", outcome.kept);
  visit("missing_images", outcome.missing_images);
  visit("other_classes", outcome.other_classes);
}

SceneOutcome Parse(const nlohmann::json& line) {
  SceneOutcome outcome;
  ForEachOutcomeMember(outcome, [&](const char* key, auto& value) { line.at(key).get_to(value); });
  if (line.contains("fault")) outcome.fault = line.at("fault").get<std::string>();
  outcome.has_returns = line.value("has_returns", true);
  outcome.broken_images = line.value("broken_images", outcome.broken_images);
  outcome.filled = line.value("filled", std::size_t{0});
  for (const nlohmann::json& entry : line.at("empty_boxes")) {
    outcome.empty_boxes.push_back(ParseSkippedBox(outcome.id, entry));
  }
  return outcome;
}

}  // namespace

void SceneOutcome::Count(const FrameObjects& found, std::span<const std::string> classes) {
  instances.assign(classes.size(), 0);
  kept.assign(classes.size(), 0);
  filled = 0;
  for (const FrameObject& object : found.objects) {
    const int k = FindClass(classes, object.class_name).value_or(0);
    ++instances[k];
    if (object.status != ObjectStatus::kKept) continue;
    ++kept[k];
    if (object.is_filled) ++filled;
  }
  object_points = found.point_instances.size() - std::ranges::count(found.point_instances, 0);
}

void SceneOutcome::AddTo(RunSummary& summary) const {
  if (fault) {
    summary.skipped_scenes.push_back({id, *fault});
    return;
  }
  ++summary.scenes;
  if (!has_image) ++summary.scenes_without_image;
  if (!has_returns) summary.scenes_without_returns.push_back(id);
  std::ranges::copy(broken_images, std::back_inserter(summary.skipped_images));
  summary.points += points;
  summary.frustum_points += frustum_points;
  summary.object_points += object_points;
  for (std::size_t k = 0; k < std::min(instances.size(), summary.instances.size()); ++k) {
    summary.instances[k] += instances[k];
  }
  for (std::size_t k = 0; k < std::min(kept.size(), summary.kept.size()); ++k)
    summary.kept[k] += kept[k];
  for (const std::string& camera : missing_images) ++summary.missing_images[camera];
  for (const std::string& name : other_classes) ++summary.other_classes[name];
  summary.skipped_boxes.insert(summary.skipped_boxes.end(), empty_boxes.begin(), empty_boxes.end());
}

std::string SceneOutcome::Format() const {
  OrderedJson boxes = OrderedJson::array();
  for (const SkippedBox& box : empty_boxes) boxes.push_back(FormatSkippedBox(box));
  OrderedJson line{{"version", kJournalVersion}, {"empty_boxes", boxes}};
  ForEachOutcomeMember(*this, [&](const char* key, const auto& value) { line[key] = value; });
  if (!has_returns) line["has_returns"] = false;
  if (!broken_images.empty()) line["broken_images"] = broken_images;
  if (filled > 0) line["filled"] = filled;
  if (fault) line["fault"] = *fault;
  return FormatJson(line) + '\n';
}

std::vector<SceneOutcome> ParseOutcomes(std::string_view lines) {
  std::vector<SceneOutcome> outcomes;
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
       lines.remove_prefix(end + 1)) {
    try {
      const nlohmann::json line = ParseJson(lines.substr(0, end), {});
      if (line.at("version") == kJournalVersion) outcomes.push_back(Parse(line));
    } catch (const InputError&) {
      continue;
    } catch (const nlohmann::json::exception&) {
      continue;
    }
  }
  return outcomes;
}

}  // namespace frustum
