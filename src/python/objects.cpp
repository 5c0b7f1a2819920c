#include "python/objects.hpp"

#include <algorithm>

#include "core/colors.hpp"
#include "python/arrays.hpp"

namespace frustum::python {
namespace {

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
                const std::vector<SightingRow>& sightings, std::optional<int> track) {
  new (place) FrameObject{std::move(class_name), score, {center, size, axes}, status, {}, track};
  for (const auto& [view, index, box, id] : sightings) {
    place->sightings.push_back({view, index, {box[0], box[1], box[2], box[3]}, id});
  }
}

}  // namespace

ListedObjects::ListedObjects(FrameObjects found, const Upright& upright)
    : point_instances(found.point_instances.size()),
      point_probabilities(std::move(found.point_probabilities)) {
  const auto is_kept = [](const FrameObject& object) {
    return object.status == ObjectStatus::kKept;
  };
  std::vector<std::int32_t> numbers{0};
  std::int32_t kept = 0;
  for (const FrameObject& object : found.objects) numbers.push_back(is_kept(object) ? ++kept : 0);
  std::ranges::transform(found.point_instances, point_instances.begin(),
                         [&](std::uint16_t instance) { return numbers[instance]; });
  objects = std::move(found.objects);
  std::ranges::stable_partition(objects, is_kept);
  for (const FrameObject& object : objects) yaws.push_back(upright.YawOf(object.box));
}

nb::tuple ListedObjects::Take() {
  const std::size_t instances = point_instances.size();
  const std::size_t probabilities = point_probabilities.size();
  return nb::make_tuple(std::move(objects), std::move(yaws),
                        ToNumpy(std::move(point_instances), {instances}),
                        ToNumpy(std::move(point_probabilities), {probabilities}));
}

void BindObjects(nb::module_& module) {
  nb::enum_<ObjectStatus>(module, "Status")
      .value("kept", ObjectStatus::kKept)
      .value("duplicate", ObjectStatus::kDuplicate)
      .value("weak", ObjectStatus::kWeak);
  nb::class_<FrameObject>(module, "Object")
      .def("__init__", MakeObject, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def_ro("class_name", &FrameObject::class_name)
      .def_ro("score", &FrameObject::score)
      .def_ro("status", &FrameObject::status)
      .def_ro("track", &FrameObject::track)
      .def_ro("is_filled", &FrameObject::is_filled)
      .def_prop_ro("center", [](const FrameObject& self) { return self.box.center; })
      .def_prop_ro("size", [](const FrameObject& self) { return self.box.size; })
      .def_prop_ro("axes", [](const FrameObject& self) { return self.box.axes; })
      .def_prop_ro("velocity", [](const FrameObject& self) { return self.velocity; })
      .def_prop_ro("sightings", SightingsOf);
  module.def("instance_color", InstanceColor);
}

}  // namespace frustum::python
