#include "formats/labels/lidar_labels.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "formats/calibration/calibration_values.hpp"
#include "formats/cloud/scan_file.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/labels/label_forms.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr int kLabelsVersion = 1;
// Tools that add angles leave a yaw beyond one turn, but not beyond four.
constexpr double kMostYaw = 25;
constexpr const char* kYawInDegrees = "the yaw seems to be in degrees, but must be in radians";

// In ObjectStatus's order.
constexpr std::array<std::string_view, 3> kStatusNames{"kept", "duplicate", "weak"};
// In FoundBy's order.
constexpr std::array<std::string_view, 3> kFinderNames{"camera", "scan", "boxes_3d"};

std::vector<double> Numbers(const nlohmann::json& object, const char* key, std::size_t count) {
  if (!object.contains(key)) throw Error(fmt::format("it has no {}", key));
  std::vector<double> numbers = NumbersOf(object[key], key);
  if (numbers.size() != count) throw Error(fmt::format("its {} must be {} numbers", key, count));
  return numbers;
}

Box2d ParseSides(const nlohmann::json& object, const char* key) {
  const std::vector<double> sides = Numbers(object, key, 4);
  return {sides[0], sides[1], sides[2], sides[3]};
}

// Labels from other tools may use these keys for something else, so what does not fit is ignored.
StoredObject WithOutcome(const nlohmann::json& object, FrameObject label) {
  const auto number = [&](const char* key) -> std::optional<double> {
    const auto found = object.find(key);
    if (found == object.end() || !found->is_number()) return std::nullopt;
    return found->get<double>();
  };
  label.score = number("score").value_or(1);
  if (const auto chance = number("confidence"); chance >= 0 && chance <= 1)
    label.confidence = chance;
  label.has_given_class = object.value("class_given", nlohmann::json()) == true;
  // In a file with no status, only the lack of points shows that a result was not kept.
  if (number("points") == 0) label.status = ObjectStatus::kWeak;
  if (const auto status = object.find("status"); status != object.end() && status->is_string()) {
    const auto* name =
        std::ranges::find(kStatusNames, Lowered(Trimmed(status->get<std::string>())));
    if (name != kStatusNames.end())
      label.status = static_cast<ObjectStatus>(name - kStatusNames.begin());
  }
  StoredObject stored{.object = std::move(label), .points = number("points")};
  if (const double instance = number("instance").value_or(0); instance >= 1 && instance < 65'536) {
    stored.instance = static_cast<int>(instance);
  }
  return stored;
}

void ParseMotion(const nlohmann::json& object, FrameObject& label) {
  label.track = ParseTrackId(object, "track");
  label.is_filled = object.value("filled", nlohmann::json()) == true;
  const auto velocity = object.find("velocity");
  if (velocity != object.end() && velocity->is_array() && velocity->size() <= 3 &&
      std::ranges::all_of(*velocity, &nlohmann::json::is_number)) {
    Eigen::Vector3d& values = label.velocity.emplace(Eigen::Vector3d::Zero());
    std::ranges::copy(*velocity, values.begin());
  }
}

// A `box2d` names no camera, so it counts only where there is one. Where a label's own `cameras` is
// a list of names, it says nothing of boxes.
void ParseSightings(const nlohmann::json& object, std::span<const View> views, FrameObject& label) {
  const auto cameras = object.find("cameras");
  const auto ids = object.find("input_tracks");
  for (std::size_t view = 0; view < views.size(); ++view) {
    const std::string& name = views[view].camera;
    const bool is_unnamed = views.size() == 1 && object.contains("box2d");
    if (!is_unnamed && (cameras == object.end() || !cameras->contains(name))) continue;
    label.sightings.push_back(
        {view, 0, is_unnamed ? ParseSides(object, "box2d") : ParseSides(*cameras, name.c_str()),
         ids != object.end() && ids->is_object() ? ParseTrackId(*ids, name) : std::nullopt});
  }
}

void ParseEvidence(const nlohmann::json& object, FrameObject& label) {
  const nlohmann::json finder = object.value("found_by", nlohmann::json());
  const auto* name =
      std::ranges::find(kFinderNames, finder.is_string() ? finder.get<std::string>() : "");
  if (name != kFinderNames.end())
    label.found_by = static_cast<FoundBy>(name - kFinderNames.begin());
  if (const nlohmann::json backed = object.value("backed", nlohmann::json()); backed.is_boolean())
    label.is_backed = backed.get<bool>();
}

StoredObject ParseObject(const nlohmann::json& object, const Frame& frame) {
  const Upright upright(frame);
  FrameObject label{.class_name = object.at("class"),
                    .box = {Eigen::Vector3d(Numbers(object, "center", 3).data()),
                            BoxSize(Eigen::Vector3d(Numbers(object, "size", 3).data()))}};
  if (object.contains("rotation")) {
    const nlohmann::json& turn = object["rotation"];
    const auto part = [&](const char* key) { return Numbers(turn, key, 1)[0]; };
    const Eigen::Quaterniond rotation(part("w"), part("x"), part("y"), part("z"));
    if (std::abs(rotation.norm() - 1) > 0.02) throw Error("its rotation must be of length 1");
    label.box.axes = rotation.normalized().toRotationMatrix();
    if (object.contains("yaw") &&
        upright.Axes(Numbers(object, "yaw", 1)[0]).col(0).dot(label.box.axes.col(0)) <
            std::cos(0.05)) {
      throw Error("its yaw and its rotation disagree: remove the one that is not meant");
    }
  } else {
    const double yaw = Numbers(object, "yaw", 1)[0];
    if (std::abs(yaw) > kMostYaw) throw Error(kYawInDegrees);
    label.box.axes = upright.Axes(yaw);
  }
  ParseSightings(object, frame.views, label);
  ParseMotion(object, label);
  ParseEvidence(object, label);
  return WithOutcome(object, std::move(label));
}

StoredObject ParseAnyObject(const nlohmann::json& object, const Frame& frame, AngleUnit unit) {
  if (object.contains("class") || object.contains("center")) return ParseObject(object, frame);
  if (std::optional<FrameObject> label = ParseOtherToolsLabel(object, unit))
    return {std::move(*label)};
  throw Error(
      "it needs class, center, size and yaw, or labelCloud's or SUSTechPOINTS' keys, but has " +
      ListMembers(object));
}

StoredObject ParseLine(const TextLine& line, const Upright& upright) {
  if (line.words.size() < 8) line.Fail("expected x, y, z, length, width, height, yaw and a class");
  const LidarBox box{
      {line.Number(0, "x"), line.Number(1, "y"), line.Number(2, "z")},
      Eigen::Vector3d(line.Number(3, "length"), line.Number(4, "width"), line.Number(5, "height"))
          .cwiseAbs(),
      upright.Axes(line.Number(6, "yaw"))};
  if (box.size.minCoeff() <= 0) line.Fail("length, width and height must not be 0");
  if (std::abs(line.Number(6, "yaw")) > kMostYaw) line.Fail(kYawInDegrees);
  return {{.class_name = std::string(line.Span(7, line.words.size() - 1)), .box = box}};
}

// Stands for an entry's box, in whichever way its numbers are spelled.
std::string BoxChecksum(const auto& entry) {
  std::string text;
  for (const char* key : {"center", "size", "yaw"}) {
    if (!entry.contains(key)) continue;
    for (const auto& value : entry[key]) {
      if (value.is_number()) text += fmt::format(" {}", value.template get<double>() + 0.0);
    }
  }
  return fmt::format("{:08x}", Checksum(text));
}

double Rounded(double value) { return std::round(value * 1e6) / 1e6; }

OrderedJson ToJson(const Eigen::Vector3d& vector) {
  return {Rounded(vector.x()), Rounded(vector.y()), Rounded(vector.z())};
}

OrderedJson ToJson(const Box2d& box) { return {box.left, box.top, box.right, box.bottom}; }

void AddBox(const LidarBox& box, const Upright& upright, OrderedJson& entry) {
  const Eigen::Quaterniond turn = Eigen::Quaterniond(box.axes).normalized();
  entry["center"] = ToJson(box.center);
  entry["size"] = ToJson(box.size);
  entry["yaw"] = Rounded(upright.YawOf(box));
  entry["rotation"] = {{"x", Rounded(turn.x())},
                       {"y", Rounded(turn.y())},
                       {"z", Rounded(turn.z())},
                       {"w", Rounded(turn.w())}};
}

void AddMotion(const FrameObject& object, OrderedJson& entry) {
  if (object.track) entry["track"] = *object.track;
  if (object.confidence) entry["confidence"] = Rounded(*object.confidence);
  if (object.velocity) entry["velocity"] = ToJson(*object.velocity);
  if (object.is_filled) entry["filled"] = true;
}

// With an object on each line.
std::string FormatObjects(OrderedJson head, const std::optional<Moment>& moment,
                          std::span<const OrderedJson> objects) {
  if (moment) head["time"] = moment->seconds;
  for (int row = 0; moment && moment->world_from_lidar && row < 3; ++row) {
    const Eigen::RowVector4d values = moment->world_from_lidar->matrix().row(row);
    head["world_from_lidar"].push_back({values[0], values[1], values[2], values[3]});
  }
  std::string text = FormatJson(head);
  text.back() = ',';
  text += R"("objects":[)";
  for (const OrderedJson& object : objects) {
    text += (&object == objects.data() ? "\n" : ",\n") + FormatJson(object);
  }
  return text + "\n]}\n";
}

}  // namespace

StoredBoxes ReadLidarBoxes(const fs::path& path, const Frame& frame, AngleUnit unit) {
  StoredBoxes boxes;
  std::vector<StoredObject>& labels = boxes.entries;
  if (LowerExtension(path) == ".json") {
    nlohmann::json file = ParseJson(ReadText(path, kMaxLabelBytes, SIZE_MAX), path);
    if (file.contains("format_version") && file["format_version"] != kLabelsVersion) {
      throw InputError(path,
                       fmt::format("this release reads format version {} only", kLabelsVersion));
    }
    if (file.contains("scan_checksum") && file["scan_checksum"].is_string())
      boxes.scan_checksum = file["scan_checksum"].get<std::string>();
    std::optional<std::string> written;
    if (file.contains("box_checksums") && file["box_checksums"].is_string())
      written = file["box_checksums"].get<std::string>();
    nlohmann::json& objects =
        file.is_object() ? file[file.contains("objs") ? "objs" : "objects"] : file;
    unit = EvidentAngleUnit(objects).value_or(unit);
    ForEachEntry(objects, "objects", path, [&](const nlohmann::json& object) {
      labels.push_back(ParseAnyObject(object, frame, unit));
      if (!written || written->find(BoxChecksum(object)) != std::string::npos) return;
      labels.back().object.score = 1;  // A person has drawn this box.
      labels.back().object.confidence = 1;
    });
  } else {
    ForEachLineOf(ReadText(path, kMaxLabelBytes), path,
                  [&](const TextLine& line) { labels.push_back(ParseLine(line, Upright(frame))); });
  }
  if (labels.size() > kMaxObjectsPerScene) {
    throw InputError(path,
                     fmt::format("has more objects than the limit of {}", kMaxObjectsPerScene));
  }
  return boxes;
}

std::vector<FrameObject> ReadLidarLabels(const fs::path& path, const Frame& frame, AngleUnit unit) {
  std::vector<FrameObject> labels;
  for (auto& [object, instance, points] : ReadLidarBoxes(path, frame, unit).entries) {
    if (object.status == ObjectStatus::kKept) labels.push_back(std::move(object));
  }
  return labels;
}

std::string FormatLidarBoxes(const Frame& frame, const FrameObjects& found) {
  std::vector<std::size_t> points(found.objects.size() + 1);
  for (const std::uint16_t instance : found.point_instances) ++points[instance];
  const Upright upright(frame);
  std::vector<OrderedJson> entries;
  std::vector<std::string> checksums;
  for (const FrameObject& object : found.objects) {
    const std::size_t instance = entries.size() + 1;
    OrderedJson entry{{"instance", instance},
                      {"class", object.class_name},
                      {"score", Rounded(object.score)},
                      {"status", kStatusNames.at(static_cast<std::size_t>(object.status))},
                      {"points", points[instance]}};
    AddBox(object.box, upright, entry);
    AddMotion(object, entry);
    if (object.has_given_class) entry["class_given"] = true;
    entry["found_by"] = kFinderNames.at(static_cast<std::size_t>(object.found_by));
    if (object.is_backed) entry["backed"] = *object.is_backed;
    entry["cameras"] = OrderedJson::object();
    for (const Sighting& sighting : object.sightings) {
      const std::string& camera = frame.views[sighting.view].camera;
      if (frame.views.size() == 1) entry["box2d"] = ToJson(sighting.box);
      entry["cameras"][camera] = ToJson(sighting.box);
      if (sighting.track) entry["input_tracks"][camera] = *sighting.track;
    }
    checksums.push_back(BoxChecksum(entry));
    entries.push_back(std::move(entry));
  }
  return FormatObjects({{"format_version", kLabelsVersion},
                        {"scene", frame.id},
                        {"scan_checksum", ScanChecksum(frame.cloud)},
                        {"box_checksums", fmt::to_string(fmt::join(checksums, " "))}},
                       frame.moment, entries);
}

void WriteLidarLabels(const fs::path& path, const Frame& frame,
                      std::span<const FrameObject> labels) {
  std::vector<OrderedJson> entries(labels.size());
  for (std::size_t k = 0; k < labels.size(); ++k) {
    entries[k]["class"] = labels[k].class_name;
    AddBox(labels[k].box, Upright(frame), entries[k]);
    AddMotion(labels[k], entries[k]);
  }
  WriteFile(path, FormatObjects({{"format_version", kLabelsVersion}, {"scene", frame.id}},
                                std::nullopt, entries));
}

}  // namespace frustum
