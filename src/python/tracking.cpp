#include <tbb/task_arena.h>

#include "frustum/tracker.hpp"
#include "python/arrays.hpp"
#include "python/objects.hpp"
#include "track/own_poses.hpp"

namespace frustum::python {
namespace {

// A frame's time, pose, up, number of views and objects, and then perhaps its scan and each point's
// instance.
using FrameRow =
    std::tuple<double, std::optional<Eigen::Matrix<double, 3, 4>>, Eigen::Vector3d, std::size_t,
               std::vector<FrameObject>, std::optional<std::pair<PointArray, InstanceArray>>>;

tracking::FoundFrame ToFoundFrame(const FrameRow& row) {
  const auto& [seconds, pose, up, views, objects, points] = row;
  const Moment moment{seconds, pose ? std::optional(Transform(*pose)) : std::nullopt};
  tracking::FoundFrame made{{.views = std::vector<View>(views), .up = up, .moment = moment},
                            {objects}};
  if (!points) return made;
  made.frame.cloud = ToCloud(points->first);
  made.found.point_instances.assign(points->second.data(),
                                    points->second.data() + points->second.size());
  return made;
}

// `supply` is Python's, so it is called on this thread alone.
tracking::RefinedTracks* Refine(const std::vector<std::size_t>& sequence_sizes,
                                const nb::callable& supply, std::optional<double> min_track_score,
                                bool are_ids_shared, std::optional<std::string> refiner) {
  TrackerOptions options{.are_ids_shared = are_ids_shared, .refiner = std::move(refiner)};
  options.min_track_score = min_track_score.value_or(options.min_track_score);
  const auto read = [&](std::size_t frame, bool with_points) {
    const nb::gil_scoped_acquire held;
    return ToFoundFrame(nb::cast<FrameRow>(supply(frame, with_points)));
  };
  return WithoutGil([&] {
    PythonReporter reporter;
    return tbb::task_arena(1).execute([&] {
      return new tracking::RefinedTracks(
          sequence_sizes, tracking::WithOwnPoses(sequence_sizes, read), options, {}, reporter);
    });
  });
}

nb::tuple TrackedObjects(const tracking::RefinedTracks& tracks, std::size_t frame,
                         const FrameRow& row) {
  return WithoutGil([&] {
           const tracking::FoundFrame untracked = ToFoundFrame(row);
           return ListedObjects(tracks.ObjectsOf(frame, untracked), Upright(untracked.frame));
         })
      .Take();
}

using TrackRow = std::pair<std::optional<int>, std::optional<Eigen::Vector3d>>;

// Each object's track and velocity.
std::vector<TrackRow> UpdateLive(Tracker& tracker, const FrameRow& row) {
  return WithoutGil([&] {
    auto [frame, found] = ToFoundFrame(row);
    tracker.Update(frame, found);
    std::vector<TrackRow> rows;
    rows.reserve(found.objects.size());
    for (const FrameObject& one : found.objects) rows.emplace_back(one.track, one.velocity);
    return rows;
  });
}

}  // namespace

void BindTracking(nb::module_& module) {
  nb::class_<Tracker>(module, "Tracker").def(nb::init()).def("update", UpdateLive);
  nb::class_<tracking::RefinedTracks>(module, "Tracks").def("objects", TrackedObjects);
  module.def("refine", Refine, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
             nb::rv_policy::take_ownership);
}

}  // namespace frustum::python
