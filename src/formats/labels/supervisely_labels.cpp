#include "formats/labels/supervisely_labels.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/angles.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/labels/datumaro_labels.hpp"
#include "formats/labels/euler_angles.hpp"
#include "formats/labels/label_forms.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "io/zip_archive.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Each object's class and track, by its key.
using ObjectsByKey = std::map<std::string, FrameObject>;

nlohmann::json ParseSuperviselyFile(std::string bytes, const fs::path& origin) {
  return ParseJson(NormalizeText(std::move(bytes), origin, SIZE_MAX), origin);
}

// CVAT gives an object a new key in each frame, and has its track in a tag.
ObjectsByKey ParseKeyedObjects(nlohmann::json& file, const fs::path& origin) {
  if (!file.is_object()) throw InputError(origin, "needs Supervisely's objects and figures");
  ObjectsByKey objects;
  ForEachEntry(file["objects"], "objects", origin, [&](const nlohmann::json& entry) {
    const std::string key = entry.at("key");
    FrameObject& object = objects[key] = {.class_name = entry.at("classTitle"),
                                          .track = static_cast<int>(Checksum(key) >> 2)};
    for (const nlohmann::json& tag : entry.value("tags", nlohmann::json::array())) {
      if (tag.value("name", "") == "track_id") object.track = ParseTrackId(tag, "value");
    }
  });
  return objects;
}

// The boxes have their sides in the order in which they are stored.
std::vector<FrameObject> ParseFigures(nlohmann::json& figures, const ObjectsByKey& objects,
                                      const fs::path& origin) {
  std::vector<FrameObject> labels;
  ForEachEntry(figures, "figures", origin, [&](const nlohmann::json& figure) {
    if (figure.at("geometryType") != "cuboid_3d") return;
    const auto object = objects.find(figure.at("objectKey").get<std::string>());
    if (object == objects.end()) throw Error("no object has its objectKey");
    const nlohmann::json& box = figure.at("geometry");
    labels.emplace_back(object->second).box = {Triple(box, "position"),
                                               BoxSize(Triple(box, "dimensions")),
                                               FromEulerXyz(Triple(box, "rotation"))};
  });
  if (labels.size() > kMaxObjectsPerScene)
    throw InputError(origin,
                     fmt::format("has more objects than the limit of {}", kMaxObjectsPerScene));
  return labels;
}

void AddFrameFile(std::string bytes, const fs::path& origin, LabelsByFrame& frames) {
  nlohmann::json file = ParseSuperviselyFile(std::move(bytes), origin);
  const ObjectsByKey objects = ParseKeyedObjects(file, origin);
  const fs::path name = origin.stem().stem();
  if (frames.emplace(name, ParseFigures(file["figures"], objects, origin)).second) return;
  throw InputError(origin, "is a second file for the frame " + Quoted(name.native()));
}

LabelsByFrame ReadEpisode(const fs::path& path, const fs::path& map_path) {
  nlohmann::json file = ParseSuperviselyFile(ReadFile(path, kMaxDatumaroBytes), path);
  const nlohmann::json scans = ParseSuperviselyFile(ReadFile(map_path, kMaxTextBytes), map_path);
  if (!scans.is_object() || !std::ranges::all_of(scans, &nlohmann::json::is_string))
    throw InputError(map_path, "needs the name of a scan for each frame's number");
  const auto name_of = [](const nlohmann::json& scan) {
    return fs::path(scan.get<std::string>()).stem();
  };
  LabelsByFrame frames;
  for (const nlohmann::json& scan : scans) frames[name_of(scan)] = {};
  const ObjectsByKey objects = ParseKeyedObjects(file, path);
  ForEachEntry(file["frames"], "frames", path, [&](nlohmann::json frame) {
    frames[name_of(scans.at(frame.at("index").dump()))] =
        ParseFigures(frame["figures"], objects, path);
  });
  return frames;
}

// Supervisely has a box's length along its y. CVAT writes its own boxes unchanged, with the length
// along x. Nothing in the files says who wrote them, but a vehicle is longer than it is wide.
void TurnLengthsToX(LabelsByFrame& frames) {
  double longer_in_x = 0;
  for (const auto& [name, labels] : frames) {
    for (const FrameObject& label : labels) {
      const double excess = label.box.size.x() - label.box.size.y();
      if (std::abs(excess) > 1) longer_in_x += std::copysign(1, excess);
    }
  }
  if (longer_in_x > 0) return;
  for (auto& [name, labels] : frames) {
    for (FrameObject& label : labels) {
      std::swap(label.box.size.x(), label.box.size.y());
      label.box.axes *= FromEulerXyz({0, 0, kPi / 2});
    }
  }
}

bool IsFrameFile(const fs::path& path) {
  return HasExtension(path, {".json"}) && HasExtension(path.stem(), {".pcd", ".bin", ".ply"});
}

}  // namespace

std::optional<LabelsByFrame> ReadSuperviselyLabels(const fs::path& path) {
  LabelsByFrame frames;
  const fs::path map_path = path / "frame_pointcloud_map.json";
  if (!fs::is_directory(path)) {
    if (!HasExtension(path, {".zip"}) || !fs::exists(path)) return std::nullopt;
    for (auto& [name, bytes] :
         LoadExtension<ZipArchives>().read(path, "*ann/[!.]*.json", kMaxDatumaroBytes))
      AddFrameFile(std::move(bytes), path.string() + '/' + name, frames);
  } else if (fs::exists(map_path)) {
    frames = ReadEpisode(path / "annotation.json", map_path);
  } else {
    for (const fs::path& file : ListFolder(path)) {
      if (!IsFrameFile(file)) continue;
      std::string bytes = ReadFile(file, kMaxLabelBytes);
      if (frames.empty() && !ParseSuperviselyFile(bytes, file).contains("figures")) break;
      AddFrameFile(std::move(bytes), file, frames);
    }
  }
  if (frames.empty()) return std::nullopt;
  TurnLengthsToX(frames);
  return frames;
}

}  // namespace frustum
