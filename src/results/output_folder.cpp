#include "results/output_folder.hpp"

#include <algorithm>
#include <climits>
#include <map>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "formats/cloud/labelled_cloud.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "sources/export_folders.hpp"
#include "sources/view_labels.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// One for each instance.
std::vector<std::uint16_t> ClassIds(const FrameObjects& found,
                                    std::span<const std::string> classes) {
  const std::vector<std::uint16_t> ids_of_classes = SemanticIds(classes);
  std::vector<std::uint16_t> ids;
  for (const FrameObject& object : found.objects) {
    const std::optional<int> class_index = FindClass(classes, object.class_name);
    if (!class_index) {
      throw Error("an instance has the unknown class " + object.class_name);
    }
    ids.push_back(ids_of_classes[*class_index]);
  }
  return ids;
}

// SemanticKITTI's form.
void WritePointLabels(const fs::path& path, const FrameObjects& found,
                      std::span<const std::uint16_t> class_ids) {
  std::vector<std::uint32_t> labels(found.point_instances.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::uint32_t instance = found.point_instances[i];
    if (instance != 0) labels[i] = instance << 16 | class_ids[instance - 1];
  }
  WriteFile(path, BytesOf(labels));
}

// Named by number alone, since a class's name may be any text.
void WriteObjectClouds(const fs::path& folder, std::span<const LabelledPoint> points,
                       std::string_view extension) {
  std::map<std::uint16_t, std::vector<LabelledPoint>> objects;
  for (const LabelledPoint& point : points) {
    if (point.instance != 0) objects[point.instance].push_back(point);
  }
  for (const auto& [instance, own] : objects) {
    WriteLabelledCloud(folder / fmt::format("{:04}{}", instance, extension), own);
  }
}

void RemoveObjectClouds(const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::path& path : ListFolder(folder)) {
    const bool is_cloud = path.extension() == ".pcd" || path.extension() == ".ply";
    if (is_cloud && IsDigits(path.stem().native())) RemoveFile(path);
  }
  RemoveTemporaries(folder);
  if (fs::is_empty(folder)) RemoveFile(folder);
}

}  // namespace

Exports Exports::Parse(std::span<const std::string> names) {
  const auto count = [&](const char* name) { return std::ranges::count(names, name); };
  RequireOption(count("pcd") + count("ply") + count("json") + count("objects") + count("none") ==
                    std::ssize(names),
                "--export", names, "among pcd, ply, json and objects, or none");
  return {count("pcd") > 0, count("ply") > 0, count("objects") > 0};
}

std::vector<fs::path> OutputFolder::ExportFolders() const {
  return {root_ / kExportFolders[0], root_ / kExportFolders[1], root_ / kExportFolders[2]};
}

fs::path OutputFolder::LidarBoxesPath(const std::string& id) const {
  return root_ / kExportFolders[1] / (id + ".json");
}

std::array<fs::path, 6> OutputFolder::PathsOf(const std::string& id) const {
  const std::vector<fs::path> folders = ExportFolders();
  return {
      BoxesPath(id),      PointsPath(id), folders[0] / (id + ".pcd"), folders[0] / (id + ".ply"),
      LidarBoxesPath(id), folders[2] / id};
}

// It starts with the checksum of the boxes, which outlasts a copy.
std::string OutputFolder::StampOf(const std::string& id) const {
  const fs::path boxes = LidarBoxesPath(id);
  std::string stamps =
      exists(boxes) ? fmt::format("{:08x} ", Checksum(ReadFile(boxes, kMaxLabelBytes))) : "";
  for (const fs::path& path : PathsOf(id)) stamps += FileStamp(path) + ' ';
  return stamps;
}

bool OutputFolder::WasEdited(const std::string& id, std::string_view stamp) const {
  return stamp.find(' ') == 8 && exists(LidarBoxesPath(id)) &&
         !StampOf(id).starts_with(stamp.substr(0, 8));
}

void OutputFolder::Mark() const {
  if (IsMarked()) return;
  CreateFolder(root_);
  std::ignore = AppendToFile(MarkPath(), "");
}

void OutputFolder::Unmark() const { RemoveFile(MarkPath()); }

void OutputFolder::CheckName(const std::string& id) {
  constexpr std::size_t kMaxNameBytes = NAME_MAX - std::string_view(".label").size();
  if (fs::path(id).filename().native().size() <= kMaxNameBytes) return;
  throw InputError(id, fmt::format("its name is longer than the limit of {} bytes", kMaxNameBytes));
}

void OutputFolder::Write(const Frame& frame, const FrameObjects& found,
                         const WriteOptions& options) const {
  const auto [boxes, points, pcd, ply, json, objects] = PathsOf(frame.id);
  const Exports& exports = options.exports;
  const bool has_kitti_lines = frame.views.size() == 1;
  // First, so that HasRun() knows the folder even if this is cut short.
  has_kitti_lines ? CreateFolder(BoxesFolder()) : Mark();
  const std::vector<std::uint16_t> class_ids = ClassIds(found, options.classes);
  if (options.points) WritePointLabels(points, found, class_ids);
  WriteLidarBoxes(json, frame, found);
  if (exports.NeedPoints()) {
    const std::vector<LabelledPoint> cloud = LabelPoints(frame.cloud, found, class_ids);
    if (exports.pcd) WriteLabelledCloud(pcd, cloud);
    if (exports.ply) WriteLabelledCloud(ply, cloud);
    if (exports.objects) {
      WriteObjectClouds(objects, cloud, exports.ply && !exports.pcd ? ".ply" : ".pcd");
    }
  }
  if (!has_kitti_lines) return;
  // Last, so that a frame with this file is a finished one.
  std::vector<KittiLabel> lines;
  lines.reserve(found.objects.size());
  for (const FrameObject& object : found.objects) lines.push_back(ToKittiLine(object, frame, 0));
  WriteKittiLabels(boxes, lines, WithScores::kYes);
}

void OutputFolder::Remove(const std::string& id) const {
  const std::array paths = PathsOf(id);
  for (const fs::path& path : std::span(paths).first(paths.size() - 1)) RemoveFile(path);
  RemoveObjectClouds(paths.back());
}

KittiLabel ToKittiLine(const FrameObject& object, const Frame& frame, std::size_t view) {
  const auto sighting = std::ranges::find(object.sightings, view, &Sighting::view);
  const KittiBox box = ToCameraFrame(object.box, frame.views.at(view).calibration);
  Box2d outline = sighting == object.sightings.end() ? Box2d() : sighting->box;
  if (object.is_filled) outline = OutlineIn(frame.views[view], object.box);
  return {.detection = {object.class_name, outline, object.score, object.track},
          .alpha = ObservationAngle(box),
          .box = box};
}

}  // namespace frustum
