#include "python/objects.hpp"

#include <algorithm>

#include "core/colors.hpp"
#include "core/numbering.hpp"
#include "python/arrays.hpp"

namespace frustum::python {
namespace {

constexpr std::size_t kBoxWidth = 15;

using SightingRow = std::tuple<std::size_t, std::size_t, std::array<double, 4>, std::optional<int>>;

std::vector<SightingRow> SightingsOf(const FrameObject& object) {
  std::vector<SightingRow> rows;
  rows.reserve(object.sightings.size());
  for (const auto& [view, index, box, track] : object.sightings) {
    rows.emplace_back(view, index, std::array{box.left, box.top, box.right, box.bottom}, track);
  }
  return rows;
}

void MakeObject(FrameObject* place, std::string class_name, double score,
                const Eigen::Vector3d& center, const Eigen::Vector3d& size,
                const Eigen::Matrix3d& axes, ObjectStatus status,
                const std::vector<SightingRow>& sightings, std::optional<int> track,
                bool has_given_class, FoundBy found_by, std::optional<bool> is_backed,
                const std::optional<Eigen::Vector3d>& velocity, bool is_filled,
                std::optional<double> confidence) {
  new (place) FrameObject{std::move(class_name), score, {center, size, axes}, status, {},
                          has_given_class,       track};
  place->found_by = found_by;
  place->is_backed = is_backed;
  place->velocity = velocity;
  place->is_filled = is_filled;
  place->confidence = confidence;
  for (const auto& [view, index, box, id] : sightings) {
    place->sightings.push_back({view, index, {box[0], box[1], box[2], box[3]}, id});
  }
}

}  // namespace

ListedBoxes ListBoxes(std::span<const Detection> detections) {
  ListedBoxes listed;
  auto& [rows, names, tracks] = listed;
  for (const auto& [name, box, score, track, line, upright_box] : detections) {
    const Box2d upright = upright_box.value_or(Box2d{NAN, NAN, NAN, NAN});
    rows.push_back({box.left, box.top, box.right, box.bottom, score, upright.left, upright.top,
                    upright.right, upright.bottom});
    names.push_back(name);
    tracks.push_back(track);
  }
  return listed;
}

ListedObjects::ListedObjects(FrameObjects found, const Upright& upright) {
  found = WithKeptFirst(std::move(found));
  objects = std::move(found.objects);
  point_probabilities = std::move(found.point_probabilities);
  const auto kept = std::ranges::count(objects, ObjectStatus::kKept, &FrameObject::status);
  point_instances.resize(found.point_instances.size());
  std::ranges::transform(found.point_instances, point_instances.begin(),
                         [kept](std::int32_t instance) { return instance <= kept ? instance : 0; });
  for (const FrameObject& object : objects) {
    const auto& [center, size, axes] = object.box;
    const double yaw = yaws.emplace_back(upright.YawOf(object.box));
    const Eigen::Matrix3d tilt = axes * Eigen::AngleAxisd(-yaw, Eigen::Vector3d::UnitZ()).matrix();
    boxes.resize(boxes.size() + kBoxWidth);
    Eigen::Matrix<double, 3, 5>::Map(&*(boxes.end() - kBoxWidth)) << center, size, tilt.transpose();
  }
}

nb::tuple ListedObjects::Take() {
  const std::size_t instances = point_instances.size();
  const std::size_t probabilities = point_probabilities.size();
  const FrameObjects listed{std::move(objects)};
  nb::list rows;
  for (std::size_t k = 0; k < listed.objects.size(); ++k) {
    const FrameObject& one = listed.objects[k];
    const auto [red, green, blue] = ObjectColor(listed, k);
    rows.append(nb::make_tuple(one.class_name, one.score, yaws[k], one.track, one.velocity,
                               one.status, one.is_filled, SightingsOf(one),
                               std::tuple(red, green, blue), one.has_given_class, one.found_by,
                               one.is_backed, one.confidence));
  }
  return nb::make_tuple(rows, ToNumpy(std::move(boxes), {listed.objects.size(), kBoxWidth}),
                        ToNumpy(std::move(point_instances), {instances}),
                        ToNumpy(std::move(point_probabilities), {probabilities}));
}

void BindObjects(nb::module_& module) {
  nb::enum_<ObjectStatus>(module, "Status")
      .value("kept", ObjectStatus::kKept)
      .value("duplicate", ObjectStatus::kDuplicate)
      .value("weak", ObjectStatus::kWeak);
  nb::enum_<FoundBy>(module, "FoundBy")
      .value("camera", FoundBy::kCamera)
      .value("scan", FoundBy::kScan)
      .value("boxes_3d", FoundBy::kBoxes3d);
  nb::enum_<Protocol>(module, "Protocol")
      .value("whole", Protocol::kWhole)
      .value("kitti", Protocol::kKitti);
  nb::class_<FrameObject>(module, "Object")
      .def("__init__", MakeObject, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg(), nb::arg().none());
}

}  // namespace frustum::python
