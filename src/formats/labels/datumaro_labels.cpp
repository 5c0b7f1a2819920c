#include "formats/labels/datumaro_labels.hpp"

#include <cmath>

#include <fmt/format.h>

#include "formats/calibration/calibration_values.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/labels/euler_angles.hpp"
#include "formats/labels/label_forms.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "io/zip_archive.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

Eigen::Vector3d CuboidValues(const nlohmann::json& cuboid, const char* key) {
  const std::vector<double> numbers = NumbersOf(cuboid.at(key), key);
  if (numbers.size() != 3) throw Error(fmt::format("a cuboid's {} must be three numbers", key));
  return Eigen::Vector3d(numbers.data());
}

std::vector<FrameObject> ParseCuboids(const nlohmann::json& item,
                                      std::span<const std::string> classes) {
  std::vector<FrameObject> labels;
  for (const nlohmann::json& cuboid : item.value("annotations", nlohmann::json::array())) {
    const nlohmann::json attributes = cuboid.value("attributes", nlohmann::json::object());
    if (cuboid.at("type") != "cuboid_3d" || attributes.value("outside", nlohmann::json()) == true)
      continue;
    const std::vector<double> ids = NumbersOf(cuboid.at("label_id"), "label_id");
    const double label = ids.size() == 1 ? ids[0] : -1;
    if (label < 0 || label >= static_cast<double>(classes.size()) || label != std::floor(label)) {
      throw Error(fmt::format("a cuboid's label_id is {:.40}, but there are {} labels",
                              cuboid.at("label_id").dump(), classes.size()));
    }
    labels.push_back(
        {.class_name = classes[static_cast<std::size_t>(label)],
         .box = {CuboidValues(cuboid, "position"), BoxSize(CuboidValues(cuboid, "scale")),
                 FromEulerXyz(CuboidValues(cuboid, "rotation"))},
         .track = ParseTrackId(attributes, "track_id")});
  }
  if (labels.size() > kMaxObjectsPerScene) {
    throw Error(fmt::format("it has more objects than the limit of {}", kMaxObjectsPerScene));
  }
  return labels;
}

void AddDatumaroFile(std::string bytes, const fs::path& origin, LabelsByFrame& frames) {
  nlohmann::json file = ParseJson(NormalizeText(std::move(bytes), origin, SIZE_MAX), origin);
  const nlohmann::json::json_pointer names("/categories/label/labels");
  if (!file.contains("items") || !file.contains(names)) {
    throw InputError(
        origin, "needs the items and the label categories of CVAT's format Datumaro 3D, but has " +
                    ListMembers(file));
  }
  std::vector<std::string> classes;
  ForEachEntry(file[names], "labels", origin,
               [&](const nlohmann::json& label) { classes.push_back(label.at("name")); });
  ForEachEntry(file["items"], "items", origin, [&](const nlohmann::json& item) {
    const std::string id = item.at("id");
    const std::string name = id.substr(id.find_last_of('/') + 1);
    if (!frames.emplace(name, ParseCuboids(item, classes)).second) {
      throw Error("an earlier item is for the same frame, " + Quoted(name));
    }
  });
}

// The JSON files or the zip file.
std::vector<fs::path> FindDatumaroFiles(const fs::path& path) {
  if (fs::is_regular_file(path)) return {path};
  std::vector<fs::path> files;
  if (fs::is_directory(path / "annotations")) {
    for (const fs::path& file : ListFolder(path / "annotations")) {
      if (LowerExtension(file) == ".json") files.push_back(file);
    }
  }
  for (const char* name : {"default.json", "annotations.zip"}) {
    if (files.empty() && fs::is_regular_file(path / name)) files.push_back(path / name);
  }
  return files;
}

}  // namespace

std::optional<LabelsByFrame> ReadDatumaroLabels(const fs::path& path) {
  const std::vector<fs::path> files = FindDatumaroFiles(path);
  if (files.empty()) return std::nullopt;
  LabelsByFrame frames;
  for (const fs::path& file : files) {
    if (LowerExtension(file) != ".zip") {
      AddDatumaroFile(ReadFile(file, kMaxDatumaroBytes), file, frames);
      continue;
    }
    auto entries =
        LoadExtension<ZipArchives>().read(file, "*annotations/[!.]*.json", kMaxDatumaroBytes);
    if (entries.empty()) {
      throw InputError(file, "has no annotations/*.json: in CVAT, export the task as Datumaro 3D");
    }
    for (auto& [name, bytes] : entries)
      AddDatumaroFile(std::move(bytes), file.string() + '/' + name, frames);
  }
  return frames;
}

}  // namespace frustum
