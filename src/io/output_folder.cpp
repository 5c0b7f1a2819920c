#include "io/output_folder.hpp"

#include <cstring>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/kitti_labels.hpp"
#include "io/scan_file.hpp"
#include "io/text.hpp"

namespace frustum {

namespace fs = std::filesystem;

void OutputFolder::WriteBoxes(const std::string& id, std::span<const Instance> instances) const {
  std::vector<ObjectLabel> lines;
  for (const Instance& instance : instances) {
    lines.push_back({.detection = instance.detection,
                     .alpha = ObservationAngle(instance.box),
                     .box = instance.box});
  }
  WriteObjectLabels(BoxesPath(id), lines, WithScores::kYes);
}

void OutputFolder::WritePoints(const std::string& id, const SceneInstances& scene,
                               std::span<const std::string> classes) const {
  const std::vector<std::uint16_t> class_ids = SemanticIds(classes);
  std::vector<std::uint32_t> label_of_instance{0};
  for (const Instance& instance : scene.instances) {
    const auto number = static_cast<std::uint32_t>(label_of_instance.size());
    const std::optional<int> class_index = FindClass(classes, instance.detection.class_name);
    if (!class_index) {
      throw Error("an instance has the unknown class " + instance.detection.class_name);
    }
    label_of_instance.push_back(number << 16 | class_ids[*class_index]);
  }
  std::vector<std::uint32_t> labels(scene.point_instances.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = label_of_instance[scene.point_instances[i]];
  }
  WriteFile(PointsPath(id), BytesOf(labels));
}

void OutputFolder::Remove(const std::string& id) const {
  RemoveFile(BoxesPath(id));
  RemoveFile(PointsPath(id));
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
