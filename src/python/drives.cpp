#include <algorithm>

#include "frustum/error.hpp"
#include "motion/find_motion.hpp"
#include "propose/detectors.hpp"
#include "python/arrays.hpp"
#include "python/objects.hpp"
#include "results/finished_run.hpp"
#include "results/output_folder.hpp"
#include "run/write_results.hpp"
#include "sources/sequences.hpp"

namespace frustum::python {
namespace {

namespace fs = std::filesystem;

// Some frames of a source, in the order of time. Python names a frame by its place among them.
class OpenDrive {
 public:
  OpenDrive(std::unique_ptr<FrameSource> source, SourceOrigin origin,
            const std::vector<std::string>& ids)
      : source_(std::move(source)), origin_(std::move(origin)) {
    source_->Announce(reporter_);
    for (Sequence& sequence : OrderInTime(*source_, ids, reporter_)) {
      for (TimedFrame& frame : sequence.frames) {
        ids_.push_back(std::move(frame.id));
        moments_.push_back(frame.moment);
      }
    }
  }

  void OpenBoxes(const BoxOptions& boxes) {
    detector_ = OpenDetector({boxes}, *source_, ids_, reporter_);
    has_true_boxes_ = boxes.AreLabels(*source_);
  }

  const FrameSource& Source() const { return *source_; }
  const std::string& Id(std::size_t frame) const { return ids_.at(frame); }
  Eigen::Vector3d Up(std::size_t frame) const { return source_->ReadRig(Id(frame)).up; }
  bool HasBoxes() const { return detector_ != nullptr; }
  bool HasTrueBoxes() const { return has_true_boxes_; }

  // For each frame its id, sequence, time and pose.
  nb::list Timeline() const {
    nb::list rows;
    for (std::size_t k = 0; k < ids_.size(); ++k) {
      std::optional<Eigen::Matrix4d> pose;
      if (const auto& known = moments_[k].world_from_lidar) pose = Eigen::Affine3d(*known).matrix();
      rows.append(nb::make_tuple(FileText(ids_[k]), FileText(source_->SequenceName(ids_[k])),
                                 moments_[k].seconds, std::move(pose)));
    }
    return rows;
  }

  NumpyArray<float> ReadPoints(std::size_t frame) const {
    const Scan cloud = WithoutGil([&] { return source_->ReadCloud(Id(frame)); });
    return ToNumpy(RowsOf(cloud), {cloud.points.size(), cloud.intensities.empty() ? 3U : 4U});
  }

  std::optional<NumpyArray<std::uint8_t>> ReadImage(std::size_t frame, std::size_t camera) const {
    Image image = WithoutGil([&] { return source_->ReadView(Id(frame), camera).image; });
    if (image.IsEmpty()) return std::nullopt;
    return ToNumpy(std::move(image.rgb), {static_cast<std::size_t>(image.height),
                                          static_cast<std::size_t>(image.width), 3});
  }

  std::pair<Calibration, ListedBoxes> ReadView(std::size_t frame, std::size_t camera) const {
    const View view =
        source_->ReadView(Id(frame), camera, detector_ ? detector_->Needs() : ImageNeed::kNothing);
    if (!detector_) return {view.calibration, {}};
    return {view.calibration, ListBoxes(detector_->Detect(Id(frame), camera, view))};
  }

  nb::tuple ReadLabels(std::size_t frame) const {
    return WithoutGil([&] {
             return ListedObjects({source_->ReadLidarLabels(Id(frame))}, Upright(Up(frame)));
           })
        .Take();
  }

  // `supply` gives the objects and the points' instances of each of `frames`, by its place there.
  void Write(const std::vector<std::size_t>& frames, const nb::callable& supply,
             const fs::path& out, bool with_report) {
    std::vector<std::string> ids(frames.size());
    std::ranges::transform(frames, ids.begin(), [this](std::size_t frame) { return Id(frame); });
    const auto objects_of = [&](std::size_t k) {
      const nb::gil_scoped_acquire held;
      auto [objects, instances] =
          nb::cast<std::pair<std::vector<FrameObject>, InstanceArray>>(supply(k));
      return FrameObjects{std::move(objects),
                          {instances.data(), instances.data() + instances.size()}};
    };
    WithoutGil(
        [&] { WriteResults(*source_, origin_, ids, objects_of, out, with_report, reporter_); });
  }

 private:
  PythonReporter reporter_;
  std::unique_ptr<FrameSource> source_;
  SourceOrigin origin_;
  std::vector<std::string> ids_;
  std::vector<Moment> moments_;
  std::unique_ptr<Detector> detector_;
  bool has_true_boxes_ = false;
};

std::shared_ptr<OpenDrive> OpenFolder(const fs::path& path, const std::optional<fs::path>& rig,
                                      const std::optional<fs::path>& split,
                                      const std::optional<fs::path>& boxes,
                                      const std::optional<fs::path>& box_classes,
                                      const std::vector<std::string>& class_map,
                                      std::optional<int> point_width,
                                      std::optional<double> intensity_max) {
  const SourceOptions options{
      .scan_format = {point_width, intensity_max}, .rig = rig.value_or(""), .class_map = class_map};
  std::unique_ptr<FrameSource> source =
      OpenFrames(path, options, boxes == "labels" ? Needs::kScansAndLabels : Needs::kScans);
  const SceneChoice choice = source->Choose(source->Ids(), split);
  PythonReporter reporter;
  for (const SkippedScene& scene : choice.unmatched) reporter.WarnSkipped(scene);
  SourceOrigin origin{path, options, DeskewTimedSweeps(*source, choice.ids, reporter)};
  auto drive = std::make_shared<OpenDrive>(std::move(source), std::move(origin), choice.ids);
  if (boxes) drive->OpenBoxes({boxes->string(), {box_classes.value_or("").string()}});
  return drive;
}

class OpenResults {
 public:
  OpenResults(const fs::path& folder, const std::optional<fs::path>& data) : output_(folder) {
    summary_ = ReadFinishedSummary(output_);
    const fs::path stored = summary_.data_path.empty() ? summary_.data : summary_.data_path;
    if (!data && !fs::exists(stored)) {
      throw InputError(
          stored,
          "the results were made from this, but it is not there: name its place with data=");
    }
    const std::vector<std::string> ids = output_.ListIds();
    drive_ = std::make_shared<OpenDrive>(
        OpenFramesOf(output_, summary_, {.data = data}),
        SourceOrigin{data.value_or(stored), summary_.reading, output_.ReadMotion()}, ids);
    output_.SpotCheckScans(drive_->Source(), ids);
  }

  std::shared_ptr<OpenDrive> Drive() const { return drive_; }
  bool AreFromLabels() const { return summary_.box_source == "labels"; }

  nb::tuple Read(std::size_t place, bool with_points) const {
    return WithoutGil([&] {
             const std::string& id = drive_->Id(place);
             Frame frame = drive_->Source().ReadBlankFrame(id);
             if (with_points && !output_.HasPoints(id)) {
               throw InputError(output_.PointsPath(id),
                                "no such file: pass points=False to read the boxes alone");
             }
             frame.cloud = drive_->Source().ReadCloud(id);
             FrameObjects found = output_.Read(frame, summary_.min_score);
             if (!with_points) found.point_instances.clear();
             return ListedObjects(std::move(found), Upright(frame));
           })
        .Take();
  }

 private:
  OutputFolder output_;
  RunSummary summary_;
  std::shared_ptr<OpenDrive> drive_;
};

}  // namespace

void BindDrives(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  const auto optional = nb::arg().none();
  nb::class_<OpenDrive>(module, "Drive")
      .def_prop_ro("cameras", [](const OpenDrive& self) { return self.Source().Facts().cameras; })
      .def_prop_ro("protocol", [](const OpenDrive& self) { return self.Source().Facts().protocol; })
      .def("up", &OpenDrive::Up)
      .def_prop_ro("has_boxes", &OpenDrive::HasBoxes)
      .def_prop_ro("has_true_boxes", &OpenDrive::HasTrueBoxes)
      .def("timeline", &OpenDrive::Timeline)
      .def("points", &OpenDrive::ReadPoints)
      .def("image", &OpenDrive::ReadImage)
      .def("view", &OpenDrive::ReadView, without_gil)
      .def("labels", &OpenDrive::ReadLabels)
      .def("write", &OpenDrive::Write);
  module.def("open_drive", OpenFolder, nb::arg(), optional, optional, optional, optional, nb::arg(),
             optional, optional, without_gil);
  nb::class_<OpenResults>(module, "Results")
      .def(nb::init<const fs::path&, const std::optional<fs::path>&>(), nb::arg(), optional,
           without_gil)
      .def_prop_ro("drive", &OpenResults::Drive)
      .def_prop_ro("are_from_labels", &OpenResults::AreFromLabels)
      .def("read", &OpenResults::Read);
}

}  // namespace frustum::python
