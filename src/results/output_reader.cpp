// The reading half of OutputFolder.

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/format.h>

#include "formats/kitti/kitti_labels.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "results/output_folder.hpp"
#include "sources/scene_files.hpp"

namespace frustum {

namespace fs = std::filesystem;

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
  std::vector<std::pair<std::string, fs::path>> results;
  for (const SceneFiles& files : lists) {
    for (const std::string& id : files.Ids()) results.emplace_back(id, files.PathOf(id));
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
  const std::size_t count = frame.cloud.points.size();
  FrameObjects found{.point_instances = HasPoints(frame.id) ? ReadPointInstances(frame.id, count)
                                                            : std::vector<std::uint16_t>(count)};
  return ReadObjects(frame, min_score, std::move(found));
}

FrameObjects OutputFolder::ReadObjects(const Frame& frame, double min_score,
                                       FrameObjects found) const {
  if (frame.views.size() != 1 || fs::exists(LidarBoxesPath(frame.id))) {
    ReadLidarObjects(frame, found);
  } else {
    ReadKittiObjects(frame, min_score, found);
  }
  return found;
}

void OutputFolder::ReadLidarObjects(const Frame& frame, FrameObjects& found) const {
  // Where a person has deleted entries, the others keep their numbers but not their places.
  std::vector<std::uint16_t> places(std::size_t{1} << 16);
  for (StoredObject& entry : ReadLidarBoxes(LidarBoxesPath(frame.id), frame)) {
    found.objects.push_back(std::move(entry.object));
    const auto place = static_cast<std::uint16_t>(found.objects.size());
    if (std::exchange(places[entry.instance.value_or(place)], place) != 0) {
      throw InputError(LidarBoxesPath(frame.id),
                       fmt::format("object {} has the `instance` of an earlier one", place));
    }
  }
  for (std::uint16_t& instance : found.point_instances) {
    if (instance != 0 && places[instance] == 0) {
      throw InputError(PointsPath(frame.id),
                       fmt::format("has points of instance {}, which {} does not list", instance,
                                   LidarBoxesPath(frame.id).string()));
    }
    instance = places[instance];
  }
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
                                                            std::size_t point_count) const {
  const fs::path path = PointsPath(id);
  const std::string bytes = ReadFile(path, kMaxPointsPerScan * sizeof(std::uint32_t));
  if (bytes.size() != point_count * sizeof(std::uint32_t)) {
    throw InputError(path, fmt::format("has {} bytes, but needs 4 for each of the scan's {} points",
                                       bytes.size(), point_count));
  }
  std::vector<std::uint16_t> instances(point_count);
  for (std::size_t i = 0; i < point_count; ++i) std::memcpy(&instances[i], &bytes[4 * i + 2], 2);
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
