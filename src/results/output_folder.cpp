#include "results/output_folder.hpp"

#include <algorithm>
#include <climits>
#include <set>

#include <fmt/format.h>

#include "core/options.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "sources/export_folders.hpp"
#include "sources/view_labels.hpp"

namespace frustum {

namespace fs = std::filesystem;

constexpr int kLidarsVersion = 1;

Exports Exports::Parse(std::span<const std::string> names) {
  const auto count = [&](const char* name) { return std::ranges::count(names, name); };
  RequireOption(count("pcd") + count("ply") + count("json") + count("objects") + count("none") ==
                    std::ssize(names),
                "--export", names, "among pcd, ply, json and objects, or none");
  RequireOption(count("none") == 0 || names.size() == 1, "--export", names,
                "either none, or a list");
  return {count("pcd") > 0, count("ply") > 0, count("objects") > 0};
}

OutputFolder::OutputFolder(const fs::path& root) : root_(root), top_(root) {
  std::error_code ignored;
  const fs::path place = fs::weakly_canonical(root, ignored);
  const OutputFolder outer(place.parent_path(), place.parent_path());
  if (outer.Untracked().Root() == place && outer.IsTracked()) top_ = outer.Root();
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

std::vector<fs::path> OutputFolder::ListFiles(const std::string& id) const {
  const std::array paths = PathsOf(id);
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::path& path : std::span(paths).first(paths.size() - 1)) {
    if (fs::exists(fs::symlink_status(path, ignored))) files.push_back(path);
  }
  for (const std::string& lidar : Lidars()) {
    if (fs::exists(PointsPath(id, lidar), ignored)) files.push_back(PointsPath(id, lidar));
  }
  if (!fs::is_directory(paths.back(), ignored)) return files;
  for (const fs::path& path : ListFolder(paths.back())) {
    if (HasExtension(path, {".pcd", ".ply"}) && IsDigits(path.stem().native()))
      files.push_back(path);
  }
  return files;
}

Motion OutputFolder::ReadMotion() const {
  if (!fs::is_regular_file(MotionPath())) return {};
  return ParseMotion(ReadFile(MotionPath(), kMaxTextBytes), MotionPath());
}

std::vector<std::string> OutputFolder::Lidars() const {
  if (std::error_code ignored; !fs::exists(LidarsPath(), ignored)) return {};
  const nlohmann::json stored = ParseJson(ReadFile(LidarsPath(), kMaxTextBytes), LidarsPath());
  const auto is_name = [](const nlohmann::json& name) {
    return name.is_string() && SuitsFolder(name.get_ref<const std::string&>());
  };
  if (!stored.contains("lidars") || !stored["lidars"].is_array() ||
      stored.value("format_version", nlohmann::json()) != kLidarsVersion ||
      !std::ranges::all_of(stored["lidars"], is_name))
    throw InputError(LidarsPath(), "is damaged, or was written by a newer version of frustum");
  return stored["lidars"];
}

void OutputFolder::AddLidars(std::span<const std::string> names) const {
  if (names.empty()) return;
  const std::vector<std::string> known = Lidars();
  std::set<std::string> all(known.begin(), known.end());
  all.insert(names.begin(), names.end());
  WriteFile(LidarsPath(), FormatJson({{"format_version", kLidarsVersion}, {"lidars", all}}) + '\n',
            Durability::kSynced);
}

void OutputFolder::Mark() const {
  if (IsMarked()) return;
  CreateFolder(root_);
  std::ignore = AppendToFile(MarkPath(), "");
}

void OutputFolder::Unmark() const { RemoveFile(MarkPath()); }

void OutputFolder::MarkCorrected() const {
  WriteFile(CorrectedMarkPath(), "");
  Mark();
}

void OutputFolder::RefuseCorrected() const {
  if (!IsCorrected()) return;
  throw Error(root_.string() +
              " holds corrected results, whose boxes must stay as they are: label and track in "
              "another folder");
}

void OutputFolder::RequireOneRecording() const {
  if (!fs::is_directory(RecordingsFolder()) || HasRun()) return;
  const std::vector<fs::directory_entry> records = ListFolder(RecordingsFolder());
  const fs::path name = records.empty() ? "NAME" : records[0].path().filename();
  throw InputError(root_, "holds the results of several recordings: name one, such as " +
                              (root_ / name).string());
}

void OutputFolder::CheckName(const std::string& id) {
  constexpr std::size_t kMaxNameBytes = NAME_MAX - std::string_view(".label").size();
  if (fs::path(id).filename().native().size() <= kMaxNameBytes) return;
  throw InputError(id, fmt::format("its name is longer than the limit of {} bytes", kMaxNameBytes));
}

KittiLabel ToKittiLine(const FrameObject& object, const Frame& frame, std::size_t view) {
  const auto sighting = std::ranges::find(object.sightings, view, &Sighting::view);
  const KittiBox box = ToCameraFrame(object.box, frame.views.at(view).calibration);
  Box2d outline = sighting == object.sightings.end() ? Box2d() : sighting->box;
  if (object.is_filled || object.sightings.empty())
    outline = OutlineIn(frame.views[view], object.box);
  return {.detection = {object.class_name, outline, object.score, object.track},
          .alpha = ObservationAngle(box),
          .box = box};
}

}  // namespace frustum
