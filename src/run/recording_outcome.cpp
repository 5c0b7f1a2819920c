#include "run/recording_outcome.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

constexpr int kRecordingsVersion = 1;

RecordingOutcome ParseRecordingOutcome(const nlohmann::json& entry) {
  RecordingOutcome one{.name = entry.at("name"),
                       .frames = entry.at("frames"),
                       .skipped = entry.at("skipped"),
                       .objects = entry.at("objects"),
                       .doubtful_tracks = entry.value("doubtful_tracks", 0U),
                       .seconds = entry.at("seconds"),
                       .warnings = entry.at("warnings")};
  if (entry.contains("error")) one.error = entry["error"].get<std::string>();
  if (entry.contains("tracks")) one.tracks = entry["tracks"].get<std::size_t>();
  return one;
}

}  // namespace

std::string FormatRecordingOutcomes(std::span<const RecordingOutcome> outcomes) {
  OrderedJson entries = OrderedJson::array();
  for (const RecordingOutcome& one : outcomes) {
    OrderedJson& entry = entries.emplace_back(OrderedJson{{"name", one.name}});
    if (one.error) entry["error"] = *one.error;
    entry.update({{"frames", one.frames}, {"skipped", one.skipped}, {"objects", one.objects}});
    if (one.tracks)
      entry.update({{"tracks", *one.tracks}, {"doubtful_tracks", one.doubtful_tracks}});
    entry.update({{"seconds", one.seconds}, {"warnings", one.warnings}});
  }
  return FormatJson({{"format_version", kRecordingsVersion}, {"recordings", entries}}, 2) + '\n';
}

std::vector<RecordingOutcome> ParseRecordingOutcomes(std::string_view text,
                                                     const std::filesystem::path& origin) {
  const nlohmann::json stored = ParseJson(text, origin);
  try {
    if (stored.at("format_version") != kRecordingsVersion)
      throw InputError(origin, "was written by a newer version of frustum");
    std::vector<RecordingOutcome> outcomes;
    for (const nlohmann::json& entry : stored.at("recordings"))
      outcomes.push_back(ParseRecordingOutcome(entry));
    return outcomes;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(origin, fmt::format("is damaged: {}", error.what()));
  }
}

}  // namespace frustum
