#include "results/result_files.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/numbering.hpp"
#include "core/ordered_map.hpp"
#include "formats/cloud/labelled_cloud.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"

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
std::vector<std::uint32_t> PointLabels(const FrameObjects& found,
                                       std::span<const std::uint16_t> class_ids) {
  std::vector<std::uint32_t> labels(found.point_instances.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::uint32_t instance = found.point_instances[i];
    if (instance != 0) labels[i] = instance << 16 | class_ids[instance - 1];
  }
  return labels;
}

std::map<std::uint16_t, std::vector<LabelledPoint>> ByInstance(
    std::span<const LabelledPoint> points) {
  std::map<std::uint16_t, std::vector<LabelledPoint>> objects;
  for (const LabelledPoint& point : points) {
    if (point.instance != 0) objects[point.instance].push_back(point);
  }
  return objects;
}

}  // namespace

std::string ResultFiles::Write(const Frame& frame, const FrameObjects& in_any_order,
                               const WriteOptions& options) {
  const FrameObjects found = WithKeptFirst(in_any_order);
  const auto [boxes, points, pcd, ply, json, objects] = folder_.PathsOf(frame.id);
  const Exports& exports = options.exports;
  const bool has_kitti_lines = frame.views.size() == 1;
  // First, so that HasRun() knows the folder even if this is cut short.
  has_kitti_lines ? CreateFolder(folder_.BoxesFolder()) : folder_.Mark();
  const std::vector<std::uint16_t> class_ids = ClassIds(found, options.classes);
  if (options.points) {
    const std::vector<std::uint32_t> labels = PointLabels(found, class_ids);
    for (const auto& [lidar, own] : SplitByLidar(std::span(labels), frame.cloud)) {
      Put(folder_.PointsPath(frame.id, lidar),
          {reinterpret_cast<const char*>(own.data()), own.size_bytes()});
    }
  }
  Put(json, FormatLidarBoxes(frame, found));
  if (exports.NeedPoints()) {
    const std::vector<LabelledPoint> cloud = LabelPoints(frame.cloud, found, class_ids);
    if (exports.pcd) Put(pcd, FormatLabelledCloud(".pcd", cloud));
    if (exports.ply) Put(ply, FormatLabelledCloud(".ply", cloud));
    if (exports.objects) {
      const std::string_view extension = exports.ply && !exports.pcd ? ".ply" : ".pcd";
      // Named by number alone, since a class's name may be any text.
      for (const auto& [instance, own] : ByInstance(cloud)) {
        Put(objects / fmt::format("{:04}{}", instance, extension),
            FormatLabelledCloud(extension, own));
      }
    }
  }
  if (has_kitti_lines) {
    // Last, so that a frame with this file is a finished one.
    std::vector<KittiLabel> lines;
    lines.reserve(found.objects.size());
    for (const FrameObject& object : found.objects) lines.push_back(ToKittiLine(object, frame, 0));
    Put(boxes, FormatKittiLabels(lines, WithScores::kYes));
  }
  return Stamp(frame.id);
}

void ResultFiles::Replace(const fs::path& file, std::string_view bytes, Reporter& reporter) {
  Discard(file, reporter);
  Put(file, bytes);
}

std::string ResultFiles::Stamp(const std::string& id) const {
  std::string checksums;
  for (const fs::path& file : folder_.ListFiles(id))
    checksums += fmt::format("{} ", ledger_.Recorded(file).value_or(1));
  return fmt::format("{:08x}", Checksum(checksums));
}

std::string ResultFiles::ContentStamp(const std::string& id) const {
  std::string checksums;
  for (const fs::path& file : folder_.ListFiles(id))
    checksums += fmt::format("{} ", ChecksumOfFile(file));
  return checksums;
}

bool ResultFiles::HasEditedBoxes(const std::string& id) const {
  return ledger_.StateOf(folder_.LidarBoxesPath(id)) == FileState::kChanged;
}

bool ResultFiles::CanKeep(SceneOutcome& outcome, const FrameSource& source,
                          std::span<const std::string> classes) const {
  const std::string& id = outcome.id;
  if (outcome.files != Stamp(id)) return false;
  const bool is_edited = HasEditedBoxes(id);
  for (const fs::path& file : folder_.ListFiles(id)) {
    if (is_edited && file == folder_.LidarBoxesPath(id)) continue;
    if (ledger_.StateOf(file) != FileState::kAsWritten) return false;
  }
  try {
    Frame frame = source.ReadBlankFrame(id);
    frame.cloud = source.ReadCloud(id);
    const FrameObjects found = folder_.Read(frame, 0);
    if (is_edited) outcome.Count(found, classes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void ResultFiles::RefuseEdits(std::span<const std::string> ids) const {
  std::vector<fs::path> edited;
  OrderedMap(
      ids.size(), [&](std::size_t k) { return EditedFiles(ids[k]); },
      [&](const std::vector<fs::path>& files) {
        edited.insert(edited.end(), files.begin(), files.end());
      });
  if (edited.empty()) return;
  throw Error(fmt::format(
      "{} was edited{}, and this run would have to replace it: choose another --out, or pass "
      "--redo, which moves edited files to {}",
      edited[0].string(),
      edited.size() > 1 ? fmt::format(", like {} more files", edited.size() - 1) : "",
      (folder_.Top() / "set-aside").string()));
}

void ResultFiles::Remove(std::span<const std::string> ids, Reporter& reporter) {
  std::vector<fs::path> files;
  std::set<fs::path> folders{folder_.Root()};
  for (const std::string& id : ids) {
    std::ranges::move(folder_.ListFiles(id), std::back_inserter(files));
    for (const fs::path& path : folder_.PathsOf(id)) folders.insert(path.parent_path());
  }
  for (const fs::path& file : files) folders.insert(file.parent_path());
  ledger_.Discard(files, folder_.Top(), reporter);
  for (const fs::path& folder : folders) RemoveTemporaries(folder);
  for (const std::string& id : ids) {
    const fs::path objects = folder_.PathsOf(id).back();
    RemoveTemporaries(objects);
    std::error_code is_not_empty;
    fs::remove(objects, is_not_empty);
  }
  ledger_.Tidy();
}

void ResultFiles::Discard(const fs::path& file, Reporter& reporter) const {
  ledger_.Discard({&file, 1}, folder_.Top(), reporter);
}

// The file by which a frame is listed goes last, so that a frame that is half moved is found again.
void ResultFiles::MoveTo(const OutputFolder& target, Reporter& reporter) {
  ResultFiles other(target);
  other.ledger_.Tidy();
  const auto move = [&](const fs::path& file) {
    const bool is_taken = fs::exists(target.Root() / file.lexically_relative(folder_.Root()));
    is_taken ? Discard(file, reporter) : ledger_.Move(file, other.ledger_);
  };
  const std::vector<std::string> ids = folder_.ListIds();
  for (const std::string& id : ids)
    std::ranges::for_each(folder_.ListFiles(id) | std::views::reverse, move);
  if (fs::exists(folder_.SummaryPath())) move(folder_.SummaryPath());
  Remove(ids, reporter);
}

void ResultFiles::Put(const fs::path& file, std::string_view bytes) {
  if (ledger_.Write(file, bytes)) return;
  throw Error(file.string() + " is not of this run, and is in the way: move it, and run again");
}

// An empty file beside a zeroed one was emptied by the same power cut.
std::vector<fs::path> ResultFiles::EditedFiles(const std::string& id) const {
  std::vector<fs::path> edited;
  bool is_damaged = false;
  for (const fs::path& file : folder_.ListFiles(id)) {
    const FileState state = ledger_.StateOf(file);
    if (state == FileState::kChanged) edited.push_back(file);
    is_damaged = is_damaged || state == FileState::kZeroed;
  }
  if (is_damaged) std::erase_if(edited, [](const fs::path& file) { return fs::is_empty(file); });
  return edited;
}

}  // namespace frustum
