#include <algorithm>

#include "core/options.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "python/arrays.hpp"
#include "python/cameras.hpp"
#include "python/objects.hpp"
#include "track/link_count.hpp"
#include "track/sequence_tracks.hpp"

namespace frustum::python {
namespace {

using InstanceArray = nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Cameras = std::vector<Calibration>;
// A frame's scan, its cameras, its objects and each point's instance.
using FrameRow = std::tuple<PointArray, Cameras, std::vector<FrameObject>, InstanceArray>;

// SequenceTracks for frames that Python hands over one at a time.
class PythonTracks {
 public:
  explicit PythonTracks(bool are_ids_shared) : tracks_(are_ids_shared) {}

  void Observe(double seconds, const std::optional<Eigen::Matrix<double, 3, 4>>& pose,
               const Cameras& cameras, std::vector<FrameObject> objects) {
    RequireInRange("the number of objects", objects.size(), 0, kMaxObjectsPerScene);
    Moment moment{seconds};
    if (pose) moment.world_from_lidar = Transform(*pose);
    tracks_.Observe(moment, UprightOf(cameras), {std::move(objects)}, classes_);
  }

  // Both return the next id that is free.
  int SettleIds(int next_id) {
    PythonReporter reporter;
    tracks_.SettleIds(next_id, reporter);
    return next_id;
  }
  int Find(std::optional<double> min_track_score, int next_id) {
    tracks_.Find(
        {min_track_score.value_or(tracking::kDefaultTrackScore), /*guesses_beyond_ends=*/true},
        next_id);
    return next_id;
  }

  void Look(std::size_t frame, const FrameRow& row) {
    tracks_.Record(tracks_.Look(frame, Untracked(frame, row)));
  }
  void Finish(tracking::LinkCount& links) {
    tracks_.Finish();
    links.Add(tracks_.Tracks());
  }

  nb::tuple ObjectsOf(std::size_t frame, const FrameRow& row) const {
    return WithoutGil([&] {
             const tracking::UntrackedFrame untracked = Untracked(frame, row);
             return ListedObjects(tracks_.ObjectsOf(frame, untracked, classes_), untracked.upright);
           })
        .Take();
  }

 private:
  tracking::UntrackedFrame Untracked(std::size_t frame, const FrameRow& row) const {
    const auto& [points, cameras, objects, instances] = row;
    const std::span numbers(instances.data(), instances.size());
    const auto is_listed = [count = std::ssize(objects)](std::int32_t k) {
      return k >= 0 && k <= count;
    };
    tracking::UntrackedFrame untracked{
        ToCloud(points), UprightOf(cameras), {objects, {numbers.begin(), numbers.end()}}};
    if (numbers.size() != points.shape(0) || !std::ranges::all_of(numbers, is_listed) ||
        !tracks_.Fits(frame, untracked.found)) {
      throw OptionError(
          "point_instances must have a number for each point, from 0 to the number of objects");
    }
    return untracked;
  }

  tracking::SequenceTracks tracks_;
  std::vector<std::string> classes_;
};

}  // namespace

void BindTracking(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<tracking::LinkCount>(module, "LinkCount")
      .def(nb::init())
      .def("warn_if_few",
           [](const tracking::LinkCount& self, std::size_t kept, std::size_t frames) {
             PythonReporter reporter;
             self.WarnIfFew(kept, frames, reporter);
           });
  nb::class_<PythonTracks>(module, "Tracks")
      .def(nb::init<bool>())
      .def("observe", &PythonTracks::Observe, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("settle_ids", &PythonTracks::SettleIds)
      .def("find", &PythonTracks::Find, nb::arg().none(), nb::arg(), without_gil)
      .def("look", &PythonTracks::Look, without_gil)
      .def("finish", &PythonTracks::Finish, without_gil)
      .def("objects", &PythonTracks::ObjectsOf);
}

}  // namespace frustum::python
