#include "sources/nuscenes/nuscenes_tables.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "formats/calibration/calibration_values.hpp"
#include "formats/calibration/lens_models.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "formats/nuscenes/nuscenes_names.hpp"
#include "formats/nuscenes/table_rows.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum::nuscenes {
namespace {

namespace fs = std::filesystem;

template <typename Value>
using ByToken = std::unordered_map<std::string, Value>;

// What a row's field refers to.
template <typename Table>
auto& Follow(Table& table, const TableRow& row, std::string_view field) {
  const auto found = table.find(row.Text(field));
  if (found == table.end()) {
    throw Error(fmt::format("its {} {} is in no table", field, Quoted(row.Text(field))));
  }
  return found->second;
}

Eigen::Quaterniond RotationOf(const TableRow& row) {
  const std::span parts = row.Numbers("rotation", 4);
  const Eigen::Quaterniond turn(parts[0], parts[1], parts[2], parts[3]);
  if (!(std::abs(turn.norm() - 1) < 0.02)) throw Error("its rotation must be of length 1");
  return turn.normalized();
}

Transform PoseOf(const TableRow& row) {
  return Eigen::Translation3d(Eigen::Vector3d(row.Numbers("translation", 3).data())) *
         RotationOf(row);
}

ByToken<std::string> ReadNames(const fs::path& path) {
  ByToken<std::string> names;
  ForEachTableRow(path, [&](const TableRow& row) { names[row.Text("token")] = row.Text("name"); });
  return names;
}

// Returns each mount's place.
ByToken<std::size_t> ReadMounts(const fs::path& folder, std::vector<Mount>& mounts) {
  ByToken<Mount> sensors;
  ForEachTableRow(folder / "sensor.json", [&](const TableRow& row) {
    const std::string& modality = row.Text("modality");
    sensors[row.Text("token")] = {row.Text("channel"), modality == "camera", modality == "lidar"};
  });
  ByToken<std::size_t> places;
  ForEachTableRow(folder / "calibrated_sensor.json", [&](const TableRow& row) {
    Mount mount = Follow(sensors, row, "sensor_token");
    mount.ego_from_sensor = PoseOf(row);
    if (mount.is_camera) {
      mount.camera_matrix = ParseCameraMatrix(row.Numbers("camera_intrinsic", 9)).leftCols<3>();
      // Only TIER IV's sets have images with distortion.
      const Optics optics = ParseOptics(LensModel::kPinhole, row.AnyNumbers("camera_distortion"));
      mount.lens = optics.lens;
      mount.camera_matrix *= optics.sensor;
    }
    places[row.Text("token")] = mounts.size();
    mounts.push_back(std::move(mount));
  });
  return places;
}

int ImageSide(const TableRow& row, std::string_view field) {
  const std::span numbers = row.AnyNumbers(field);
  if (numbers.empty()) return 0;
  if (!(numbers[0] >= 0 && numbers[0] <= 65'536)) {
    throw Error(fmt::format("its {} must be between 0 and 65536", field));
  }
  return static_cast<int>(numbers[0]);
}

}  // namespace

Tables ReadTables(const fs::path& folder) {
  Tables tables;
  const ByToken<std::size_t> mounts = ReadMounts(folder, tables.mounts);
  const ByToken<std::string> scenes = ReadNames(folder / "scene.json");
  ForEachTableRow(folder / "sample.json", [&](const TableRow& row) {
    tables.samples[row.Text("token")].scene = Follow(scenes, row, "scene_token");
  });

  // For each pose, the captures that wait for it.
  std::unordered_multimap<std::string, std::pair<Sample*, std::size_t>> waiting;
  ForEachTableRow(folder / "sample_data.json", [&](const TableRow& row) {
    if (row.Number("is_key_frame") == 0) return;
    const std::size_t mount = Follow(mounts, row, "calibrated_sensor_token");
    if (!tables.mounts[mount].is_camera && !tables.mounts[mount].is_lidar) return;
    Sample& sample = Follow(tables.samples, row, "sample_token");
    waiting.insert({row.Text("ego_pose_token"), {&sample, sample.captures.size()}});
    sample.captures.push_back({mount, row.Text("filename"), row.Number("timestamp") / 1e6,
                               ImageSide(row, "width"), ImageSide(row, "height")});
  });
  ForEachTableRow(folder / "ego_pose.json", [&](const TableRow& row) {
    const auto [first, end] = waiting.equal_range(row.Text("token"));
    for (auto entry = first; entry != end; ++entry) {
      entry->second.first->captures[entry->second.second].world_from_ego = PoseOf(row);
    }
    waiting.erase(first, end);
  });
  if (!waiting.empty()) {
    const auto& [token, capture] = *waiting.begin();
    throw InputError(folder / "ego_pose.json",
                     fmt::format("has no pose {}, which {} needs", Quoted(token),
                                 Quoted(capture.first->captures[capture.second].file)));
  }
  return tables;
}

Annotations ReadAnnotations(const fs::path& folder) {
  Annotations annotations;
  // A category's class is at an even place, and its class with a rider at the next.
  ByToken<std::uint32_t> categories;
  for (const auto& [token, name] : ReadNames(folder / "category.json")) {
    categories[token] = static_cast<std::uint32_t>(annotations.classes.size());
    annotations.classes.insert(annotations.classes.end(),
                               {ClassOfCategory(name, false), ClassOfCategory(name, true)});
  }
  std::set<std::string> riders;
  for (const auto& [token, name] : ReadNames(folder / "attribute.json")) {
    if (name.ends_with(".with_rider")) riders.insert(token);
  }
  ByToken<std::pair<std::uint32_t, int>> instances;  // The class and the track of each.
  ForEachTableRow(folder / "instance.json", [&](const TableRow& row) {
    const int track = static_cast<int>(instances.size()) + 1;
    instances[row.Text("token")] = {Follow(categories, row, "category_token"), track};
  });

  ForEachTableRow(folder / "sample_annotation.json", [&](const TableRow& row) {
    const std::span size = row.Numbers("size", 3);  // Width, length and height.
    if (!(std::ranges::min(size) > 0 && std::ranges::max(size) < 1e6)) {
      throw Error("its size must be above 0, and in metres");
    }
    const Eigen::Vector4f turn = RotationOf(row).coeffs().cast<float>();
    const bool has_rider =
        std::ranges::any_of(row.AnyTexts("attribute_tokens"),
                            [&](const auto& token) { return riders.contains(token); });
    std::vector<Annotation>& boxes = annotations.of_sample[row.Text("sample_token")];
    if (boxes.size() == kMaxObjectsPerScene) {
      throw Error(fmt::format("its sample has more objects than the limit of {}", boxes.size()));
    }
    const auto [class_index, track] = Follow(instances, row, "instance_token");
    boxes.push_back(
        {Eigen::Vector3d(row.Numbers("translation", 3).data()),
         {static_cast<float>(size[1]), static_cast<float>(size[0]), static_cast<float>(size[2])},
         {turn[0], turn[1], turn[2], turn[3]},
         class_index + (has_rider ? 1 : 0),
         track});
  });
  return annotations;
}

}  // namespace frustum::nuscenes
