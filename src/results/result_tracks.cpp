#include "results/result_tracks.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/ordered_map.hpp"
#include "io/checksum.hpp"
#include "io/json.hpp"
#include "results/result_files.hpp"
#include "sources/sequences.hpp"

namespace frustum {
namespace {

constexpr int kTrackListVersion = 1;

bool IsOnTrack(const FrameObject& object) {
  return object.track && object.status != ObjectStatus::kDuplicate;
}

void DescribeTrack(std::span<const ResultFrame> frames, ResultTrack& track) {
  constexpr double kMostUnchecked = 0.99;  // 1 would say that a person has checked the track.
  std::map<std::string, std::size_t> votes;
  double scores = 0;
  std::vector<double> confidences;
  for (const ObjectPlace& place : track.places) {
    const FrameObject& object = place.In(frames);
    ++votes[object.class_name];
    scores += object.score;
    if (object.confidence) confidences.push_back(*object.confidence);
    if (object.is_filled) ++track.filled;
  }
  if (confidences.size() < track.places.size()) {
    confidences.push_back(
        std::clamp(scores / static_cast<double>(track.places.size()), 0.0, kMostUnchecked));
  }
  track.confidence = std::ranges::min(confidences);
  track.class_name =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  track.size = track.places[track.places.size() / 2].In(frames).box.size;
}

// With a track on each line.
std::string FormatTrackList(std::span<const ResultFrame> frames,
                            std::span<const ResultTrack> tracks) {
  std::string text = fmt::format(R"({{"format_version":{},"stamp":"{}","tracks":[)",
                                 kTrackListVersion, StampOfTracks(frames));
  for (const ResultTrack& track : tracks) {
    OrderedJson entry{{"track", track.id},
                      {"class", track.class_name},
                      {"status", track.is_kept ? "kept" : "weak"},
                      {"confidence", std::round(track.confidence * 1e6) / 1e6},
                      {"size", {track.size.x(), track.size.y(), track.size.z()}},
                      {"first", frames[track.places.front().frame].id},
                      {"last", frames[track.places.back().frame].id},
                      {"boxes", track.places.size()},
                      {"filled", track.filled}};
    if (!track.sequence.empty()) entry["sequence"] = track.sequence;
    text += (&track == tracks.data() ? "\n" : ",\n") + FormatJson(entry);
  }
  return text + "\n]}\n";
}

}  // namespace

std::vector<ResultFrame> ReadResultFrames(const FrameSource& source, const OutputFolder& results,
                                          const RunSummary& run, WhichObjects which,
                                          Reporter& reporter) {
  std::vector<ResultFrame> frames;
  for (const Sequence& sequence : OrderInTime(source, results.ListIds(), reporter)) {
    for (const auto& [id, moment] : sequence.frames) frames.push_back({id, sequence.name, moment});
  }
  std::size_t done = 0;
  OrderedMap(
      frames.size(),
      [&](std::size_t k) {
        std::vector<FrameObject> objects =
            results.ReadObjects(source.ReadBlankFrame(frames[k].id), run.min_score).objects;
        if (which == WhichObjects::kOnTracks) std::erase_if(objects, std::not_fn(IsOnTrack));
        objects.shrink_to_fit();
        return objects;
      },
      [&](std::vector<FrameObject> objects) { frames[done++].objects = std::move(objects); });
  return frames;
}

std::vector<ResultTrack> ListTracks(std::span<const ResultFrame> frames) {
  std::map<std::pair<std::string_view, int>, ResultTrack> by_id;
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const std::string& sequence = frames[frame].sequence;
    for (std::size_t k = 0; k < frames[frame].objects.size(); ++k) {
      const FrameObject& object = frames[frame].objects[k];
      if (!IsOnTrack(object)) continue;
      const int id = object.track.value_or(0);
      const bool is_kept = object.status == ObjectStatus::kKept;
      ResultTrack& track = by_id[{sequence, id}];
      // A weak object is no part of a track that has kept ones: a person has rejected it.
      if (track.places.empty() || (is_kept && !track.is_kept)) track = {sequence, id, is_kept};
      if (is_kept == track.is_kept) track.places.push_back({frame, k});
    }
  }
  std::vector<ResultTrack> tracks;
  tracks.reserve(by_id.size());
  for (auto& [id, track] : by_id) DescribeTrack(frames, tracks.emplace_back(std::move(track)));
  std::ranges::stable_sort(tracks, {}, [](const ResultTrack& track) {
    return std::pair(!track.is_kept, track.is_kept ? track.confidence : -track.confidence);
  });
  return tracks;
}

std::string StampOfTracks(std::span<const ResultFrame> frames) {
  std::uint32_t checksum = 0;
  for (const ResultFrame& frame : frames) {
    checksum = Checksum(frame.id, checksum);
    for (const FrameObject& object : frame.objects) {
      if (!IsOnTrack(object)) continue;
      const LidarBox& box = object.box;
      checksum =
          Checksum(fmt::format("{} {} {} {} {:.3f} {:.3f} {:.3f}\n", object.track.value_or(0),
                               fmt::underlying(object.status), object.class_name,
                               object.confidence == 1, fmt::join(box.center, " "),
                               fmt::join(box.size, " "), fmt::join(box.axes.col(0), " ")),
                   checksum);
    }
  }
  return fmt::format("{:08x}", checksum);
}

std::size_t WriteTrackList(const FrameSource& source, const OutputFolder& results,
                           const RunSummary& run, Reporter& reporter) {
  Reporter unheard;
  const std::vector<ResultFrame> frames =
      ReadResultFrames(source, results, run, WhichObjects::kOnTracks, unheard);
  const std::vector<ResultTrack> tracks = ListTracks(frames);
  ResultFiles(results).Replace(results.TracksPath(), FormatTrackList(frames, tracks), reporter);
  return std::ranges::count(tracks, true, &ResultTrack::is_kept);
}

}  // namespace frustum
