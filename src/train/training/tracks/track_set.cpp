#include "train/training/tracks/track_set.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/ordered_map.hpp"
#include "core/raw_bytes.hpp"
#include "core/upright.hpp"
#include "formats/weights/safetensors.hpp"
#include "frustum/error.hpp"
#include "geometry/overlap.hpp"
#include "label/labeller.hpp"
#include "sim/town_drive.hpp"
#include "track/gathering.hpp"
#include "track/refine.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using tracking::Track;
using tracking::TrackView;

// A drive's file holds the structs' own bytes. One of another version is simulated again.
constexpr const char* kDriveFileVersion = "1";

// The object that a track follows is the one that most of its observed boxes overlap.
std::optional<int> FindTrueTrack(const Track& track, std::span<const TrackView> views,
                                 std::span<const sim::TownFrame> drive) {
  constexpr double kLeastMeanIou = 0.25;
  std::map<std::optional<int>, double> ious;
  for (const TrackView& view : views) {
    const LidarBox& box = track.states[view.state].box;
    for (const FrameObject& label : drive[track.first_frame + view.state].scan.objects) {
      if (view.is_observed) ious[label.track] += IouBirdsEye(label.box, box);
    }
  }
  const auto best = std::ranges::max_element(ious, {}, [](const auto& one) { return one.second; });
  const auto observed =
      static_cast<double>(std::ranges::count(views, true, &TrackView::is_observed));
  return best != ious.end() && best->second > kLeastMeanIou * observed ? best->first : std::nullopt;
}

LabelledTrack LabelTrack(const Track& track, tracking::TrackSample sample,
                         std::span<const sim::TownFrame> drive) {
  std::erase_if(sample.views, [](const TrackView& view) { return !view.is_pooled; });
  LabelledTrack labelled{std::move(sample)};
  const std::optional<int> followed = FindTrueTrack(track, labelled.sample.views, drive);
  for (const TrackView& view : labelled.sample.views) {
    const std::vector<FrameObject>& labels = drive[track.first_frame + view.state].scan.objects;
    const auto label = std::ranges::find(labels, followed, &FrameObject::track);
    const LidarBox& box = track.states[view.state].box;
    const bool touches = label != labels.end() && IouBirdsEye(label->box, box) > 0;
    labelled.truths.push_back(touches ? tracking::RelativeTo(box, label->box)
                                      : tracking::RelativeBox());
    if (touches) labelled.true_class = tracking::RefinerClass(label->class_name);
  }
  return labelled;
}

// Real poses are a little off, and some drives have none.
void SpoilPoses(Random& random, std::vector<sim::TownFrame>& drive) {
  const bool has_poses = random.Chance(0.85);
  const double sigma = random.Chance(0.5) ? 0.005 : random.Uniform(0.005, 0.05);
  for (sim::TownFrame& frame : drive) {
    std::optional<Transform>& pose = frame.moment.world_from_lidar;
    const Eigen::Vector3d shift{random.Normal(0, sigma), random.Normal(0, sigma),
                                random.Normal(0, sigma)};
    if (pose) pose->translate(shift).rotate(YawAxes(random.Normal(0, sigma / 30)));
    if (!has_poses) pose.reset();
  }
}

std::vector<LabelledTrack> SimulateTracks(std::size_t number, const Labeller& labeller) {
  // The keys differ from those of the scans that the proposer has learnt from.
  Random random({number, 1});
  std::vector<sim::TownFrame> drive = sim::SimulateTownDrive(Random({number, 2}));
  SpoilPoses(random, drive);
  std::vector<tracking::FoundFrame> frames;
  for (sim::TownFrame& made : drive) {
    LabelledFrame labelled = labeller.Label({.cloud = {std::move(made.scan.points)},
                                             .up = Eigen::Vector3d::UnitZ(),
                                             .moment = made.moment},
                                            {});
    frames.push_back({std::move(labelled.frame), std::move(labelled.found)});
  }
  std::mutex mutex;
  std::map<int, LabelledTrack> by_id;
  Reporter silent;
  const tracking::RefinedTracks followed(
      std::array{frames.size()}, [&](std::size_t k, bool /*with_points*/) { return frames[k]; }, {},
      {}, silent,
      [&](const Track& track, tracking::TrackSample sample) {
        if (track.is_fleeting) return;
        const std::scoped_lock lock(mutex);
        by_id[track.id] = LabelTrack(track, std::move(sample), drive);
      });
  std::vector<LabelledTrack> tracks;
  tracks.reserve(by_id.size());
  for (auto& [id, track] : by_id) tracks.push_back(std::move(track));
  return tracks;
}

// Calls `bytes` with the address and the size of each part, and `count` first for each list.
void VisitParts(std::vector<LabelledTrack>& tracks, const auto& count, const auto& bytes) {
  // Through a copy, since a derived struct may use its base's padding.
  const auto visit_base = [&](auto& base) {
    auto copy = base;
    bytes(&copy, sizeof(copy));
    base = copy;
  };
  count(tracks);
  for (auto& [sample, true_class, truths] : tracks) {
    visit_base(static_cast<tracking::TrackFacts&>(sample));
    bytes(&true_class, sizeof(true_class));
    count(truths);
    bytes(truths.data(), std::span(truths).size_bytes());
    count(sample.views);
    for (TrackView& view : sample.views) {
      visit_base(static_cast<tracking::ViewFacts&>(view));
      count(view.points);
      bytes(view.points.data(), std::span(view.points).size_bytes());
    }
  }
}

void WriteDriveFile(const fs::path& path, std::vector<LabelledTrack>& tracks) {
  StoredTensor tensor{"U8"};
  const ByteWriter put{tensor.bytes};
  VisitParts(
      tracks,
      [&](const auto& list) {
        const std::size_t size = list.size();
        put(&size, sizeof(size));
      },
      put);
  tensor.shape = {std::ssize(tensor.bytes)};
  WriteSafetensors(path, {{{"tracks", std::move(tensor)}}, {{"drive_version", kDriveFileVersion}}});
}

std::optional<std::vector<LabelledTrack>> ReadDriveFile(const fs::path& path) {
  if (!fs::exists(path)) return std::nullopt;
  TensorFile file = ReadSafetensors(path);
  if (!file.is_verified || !file.metadata.contains("drive_version"))
    throw InputError(path, "holds no simulated tracks, and is in their way");
  if (file.metadata["drive_version"] != kDriveFileVersion) return std::nullopt;
  std::string_view rest = file.tensors["tracks"].bytes;
  const ByteReader take{rest, path.string()};
  std::vector<LabelledTrack> tracks;
  VisitParts(
      tracks,
      [&](auto& list) {
        std::size_t size = 0;
        take(&size, sizeof(size));
        take.Require(size);
        list.resize(size);
      },
      take);
  return tracks;
}

}  // namespace

std::vector<LabelledTrack> LoadSimulatedTracks(const fs::path& folder, std::size_t first,
                                               std::size_t end, Reporter& reporter) {
  const Labeller labeller({.device = "cpu", .precision = "fp32", .find = Find::kLidar}, reporter);
  const auto load = [&](std::size_t k) {
    const fs::path path = folder / fmt::format("drive-{:06}.safetensors", first + k);
    if (auto kept = ReadDriveFile(path)) return std::move(*kept);
    std::vector<LabelledTrack> tracks =
        tbb::this_task_arena::isolate([&] { return SimulateTracks(first + k, labeller); });
    WriteDriveFile(path, tracks);
    return tracks;
  };
  std::vector<LabelledTrack> all;
  OrderedMap("Simulating drives", reporter, end - first, load,
             [&](std::vector<LabelledTrack> tracks) {
               std::ranges::move(tracks, std::back_inserter(all));
               Heartbeat::Beat();
             });
  return all;
}

}  // namespace frustum
