// The one reader of results.

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/format.h>

#include "core/frame_id.hpp"
#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/ledger.hpp"
#include "io/text.hpp"
#include "results/output_folder.hpp"
#include "sources/scene_files.hpp"

namespace frustum {

namespace {

namespace fs = std::filesystem;

// The results are sound, but are not for this scan.
class OtherScanError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace

bool OutputFolder::HasRun() const {
  try {
    return fs::exists(BoxesFolder()) || fs::exists(MarkPath()) || ReadBoxSource();
  } catch (const InputError&) {
    return false;
  }
}

// A run with one camera always leaves KITTI's lines, and other runs leave the mark.
std::vector<std::pair<std::string, fs::path>> OutputFolder::ListResults() const {
  std::vector lists{SceneFiles(BoxesFolder(), {".txt"})};
  if (fs::exists(MarkPath())) {
    lists.push_back(SceneFiles(LidarBoxesPath("id").parent_path(), {".json"}));
    lists.push_back(SceneFiles(PointsPath("id").parent_path(), {".label"}));
  }
  const std::vector<std::string> lidars = Lidars();
  std::vector<std::pair<std::string, fs::path>> results;
  for (const SceneFiles& files : lists) {
    for (const std::string& id : files.Ids()) {
      const bool is_further =
          files.PathOf(id) == PointsPath(id) && std::ranges::count(lidars, SequenceOf(id)) > 0;
      if (!is_further) results.emplace_back(id, files.PathOf(id));
    }
  }
  return results;
}

std::vector<std::string> OutputFolder::ListIds() const {
  std::set<std::string> ids;
  for (const auto& [id, path] : ListResults()) ids.insert(id);
  return {ids.begin(), ids.end()};
}

Exports OutputFolder::ExportsOf(const std::string& id) const {
  const auto [boxes, points, pcd, ply, json, objects] = PathsOf(id);
  return {fs::exists(pcd), fs::exists(ply), fs::exists(objects)};
}

bool OutputFolder::HasBoxes(const std::string& id) const {
  return fs::exists(BoxesPath(id)) || fs::exists(LidarBoxesPath(id));
}

FrameObjects OutputFolder::Read(const Frame& frame, double min_score) const {
  const bool has_entries = !HasOnlyKittiLines(frame);
  StoredBoxes boxes = has_entries ? ReadLidarBoxes(LidarBoxesPath(frame.id), frame) : StoredBoxes();
  RequireScan(frame, boxes);
  const std::size_t count = frame.cloud.points.size();
  FrameObjects found;
  if (HasPoints(frame.id)) found.point_instances = ReadPointInstances(frame.id, frame.cloud);
  has_entries ? TakeEntries(frame.id, std::move(boxes), found)
              : ReadKittiObjects(frame, min_score, found);
  found.point_instances.resize(count);
  return found;
}

FrameObjects OutputFolder::ReadObjects(const Frame& frame, double min_score) const {
  FrameObjects found;
  HasOnlyKittiLines(frame)
      ? ReadKittiObjects(frame, min_score, found)
      : TakeEntries(frame.id, ReadLidarBoxes(LidarBoxesPath(frame.id), frame), found);
  return found;
}

void OutputFolder::RequireScans(const FrameSource& source, std::span<const std::string> ids) const {
  const auto check = [&](std::size_t k) {
    if (!source.HasScan(ids[k]) || !HasBoxes(ids[k])) return false;
    Frame frame = source.ReadBlankFrame(ids[k]);
    frame.cloud = source.ReadCloud(ids[k]);
    Read(frame, 0);
    return true;
  };
  OrderedMap(ids.size(), check, [](bool /*was_checked*/) {});
}

// One frame's fault is no reason to refuse the others.
void OutputFolder::SpotCheckScans(const FrameSource& source,
                                  std::span<const std::string> ids) const {
  constexpr std::size_t kSampledScans = 3;
  for (const std::string& id : SpreadEvenly(ids, kSampledScans)) {
    try {
      RequireScans(source, {&id, 1});
    } catch (const OtherScanError&) {
      throw;
    } catch (const InputError&) {
      continue;
    }
  }
}

bool OutputFolder::HasOnlyKittiLines(const Frame& frame) const {
  return frame.views.size() == 1 && !fs::exists(LidarBoxesPath(frame.id));
}

// Results with no checksum are told from another scan's only by their number of points.
void OutputFolder::RequireScan(const Frame& frame, const StoredBoxes& boxes) const {
  if (!boxes.scan_checksum || *boxes.scan_checksum == ScanChecksum(frame.cloud)) return;
  throw OtherScanError(
      LidarBoxesPath(frame.id),
      fmt::format("was made from another scan than the data now has for {}: name "
                  "the recording that it was made from, or run frustum infer again",
                  Quoted(frame.id)));
}

// A person may have deleted, added or rejected entries. The others keep their numbers but not their
// places, and only a kept one keeps its points.
void OutputFolder::TakeEntries(const std::string& id, StoredBoxes boxes,
                               FrameObjects& found) const {
  const auto has_points = [](const StoredObject& entry) { return entry.points > 0; };
  if (!found.point_instances.empty() && std::ranges::max(found.point_instances) == 0 &&
      std::ranges::any_of(boxes.entries, has_points)) {
    throw InputError(PointsPath(id), "holds only zeros: frustum infer writes it again");
  }
  const bool are_numbered = std::ranges::any_of(
      boxes.entries, [](const StoredObject& entry) { return entry.instance.has_value(); });
  std::set<int> numbers;
  std::vector<std::uint16_t> places(std::size_t{1} << 16);
  for (StoredObject& entry : boxes.entries) {
    const FrameObject& object = found.objects.emplace_back(std::move(entry.object));
    const auto place = static_cast<std::uint16_t>(found.objects.size());
    if (are_numbered && !entry.instance) continue;
    if (!numbers.insert(entry.instance.value_or(place)).second) {
      throw InputError(LidarBoxesPath(id),
                       fmt::format("object {} has the `instance` of an earlier one", place));
    }
    if (object.status == ObjectStatus::kKept) places[entry.instance.value_or(place)] = place;
  }
  const int last = numbers.empty() ? 0 : *numbers.rbegin();
  if (const int most = found.point_instances.empty() ? 0 : std::ranges::max(found.point_instances);
      most > last && Ledger(Root()).StateOf(LidarBoxesPath(id)) == FileState::kAsWritten) {
    throw InputError(PointsPath(id),
                     fmt::format("has points of instance {}, which {} does not list", most,
                                 LidarBoxesPath(id).string()));
  }
  for (std::uint16_t& instance : found.point_instances) instance = places[instance];
}

void OutputFolder::ReadKittiObjects(const Frame& frame, double min_score,
                                    FrameObjects& found) const {
  std::vector<bool> has_points(std::size_t{1} << 16);
  for (const std::uint16_t instance : found.point_instances) has_points[instance] = true;
  for (const KittiLabel& line : ReadKittiLines(frame.id)) {
    if (!line.box) throw InputError(BoxesPath(frame.id), "has a line with no 3D box");
    const Detection& seen = line.detection;
    const bool is_kept = has_points[found.objects.size() + 1] || seen.score >= min_score;
    found.objects.push_back({seen.class_name,
                             seen.score,
                             ToLidarFrame(*line.box, frame.views[0].calibration),
                             is_kept ? ObjectStatus::kKept : ObjectStatus::kWeak,
                             {{0, 0, seen.box}}});
  }
  const std::size_t most =
      found.point_instances.empty() ? 0 : std::ranges::max(found.point_instances);
  if (most > found.objects.size()) {
    throw InputError(PointsPath(frame.id),
                     fmt::format("has points of instance {}, but there are only {} boxes", most,
                                 found.objects.size()));
  }
}

std::vector<KittiLabel> OutputFolder::ReadKittiLines(const std::string& id) const {
  return ReadKittiLabels(BoxesPath(id));
}

std::vector<std::uint16_t> OutputFolder::ReadPointInstances(const std::string& id,
                                                            const Scan& scan) const {
  std::vector<std::uint16_t> instances(scan.points.size());
  for (const auto& [lidar, own] : SplitByLidar(std::span(instances), scan)) {
    // A run that knew only the main LiDAR has left the others' points as background.
    if (!lidar.empty() && Lidars().empty()) continue;
    const fs::path path = PointsPath(id, lidar);
    const std::string bytes = ReadFile(path, kMaxPointsPerScan * sizeof(std::uint32_t));
    if (bytes.size() != own.size() * sizeof(std::uint32_t)) {
      throw InputError(path,
                       fmt::format("has {} bytes, but needs 4 for each of the scan's {} points",
                                   bytes.size(), own.size()));
    }
    for (std::size_t i = 0; i < own.size(); ++i) std::memcpy(&own[i], &bytes[4 * i + 2], 2);
  }
  return instances;
}

std::optional<std::string> OutputFolder::ReadBoxSource() const {
  if (!fs::is_directory(root_) || !fs::exists(SummaryPath())) return std::nullopt;
  const nlohmann::json summary = ParseJson(ReadFile(SummaryPath(), kMaxTextBytes), SummaryPath());
  const auto source = summary.find("box_source");
  if (source == summary.end() || !source->is_string()) return std::nullopt;
  return source->get<std::string>();
}

}  // namespace frustum
