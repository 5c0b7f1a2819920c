#include <tbb/task_arena.h>

#include "check/frame_checker.hpp"
#include "core/classes.hpp"
#include "core/options.hpp"
#include "label/frame_checks.hpp"
#include "label/labeller.hpp"
#include "propose/coco_classes.hpp"
#include "python/arrays.hpp"
#include "python/objects.hpp"

namespace frustum::python {
namespace {

// A box in each row: left, top, right, bottom and score, and then the four sides of its upright
// box, which are NaN where that is not known.
using BoxArray = nb::ndarray<const double, nb::shape<-1, 9>, nb::device::cpu>;
using Names = std::vector<std::string>;
using ViewRow = std::tuple<Calibration, std::optional<PixelArray>, BoxArray, Names,
                           std::vector<std::optional<int>>>;

std::vector<Detection> DetectionsOf(const ViewRow& view) {
  const auto& [calibration, pixels, rows, names, tracks] = view;
  RequireOption(names.size() == rows.shape(0) && tracks.size() == names.size(),
                "the number of classes", names.size(), "that of the boxes");
  std::vector<Detection> detections;
  for (std::size_t k = 0; k < names.size(); ++k) {
    detections.push_back(
        {names[k], {rows(k, 0), rows(k, 1), rows(k, 2), rows(k, 3)}, rows(k, 4), tracks[k]});
    if (!std::isnan(rows(k, 5)))
      detections.back().upright_box = {rows(k, 5), rows(k, 6), rows(k, 7), rows(k, 8)};
  }
  return detections;
}

class LoadedModel {
 public:
  LoadedModel(const SegmenterOptions& options, int threads)
      : labeller_(options, reporter_),
        checker_(ReadProfile(ModelFile(options))),
        arena_(threads > 0 ? threads : tbb::task_arena::automatic) {}

  const Names& Wanted() const {
    const ProposerOptions& options = labeller_.GetProposer().Options();
    return options.chosen.empty() ? options.classes : options.chosen;
  }
  bool Knows(const std::string& name) const {
    return SameClass(name, kDontCare) || MayBecomeWanted(name, Wanted());
  }
  bool UsesColor() const { return labeller_.GetSegmenter().UsesColor(); }

  nb::tuple Segment(const PointArray& points, const std::vector<ViewRow>& views,
                    const Eigen::Vector3d& up, Protocol protocol) {
    LabelledFrame labelled;
    bool is_doubted = false;
    ListedObjects listed = WithoutGil([&] {
      Frame frame{.id = "the frame", .cloud = ToCloud(points), .up = up, .protocol = protocol};
      FrameDetections detections;
      for (const ViewRow& view : views) {
        const std::optional<PixelArray>& pixels = std::get<1>(view);
        frame.views.push_back({"", pixels ? ToImage(*pixels) : Image(), std::get<0>(view)});
        detections.push_back(DetectionsOf(view));
      }
      CheckFrame(frame, detections);
      Findings findings;
      arena_.execute([&] {
        labelled = labeller_.Label(std::move(frame), detections);
        findings = checker_.Check(labelled.frame, detections, labelled.found);
      });
      findings.Tell(reporter_);
      is_doubted = !findings.problems.empty();
      return ListedObjects(std::move(labelled.found), Upright(up));
    });
    return nb::make_tuple(listed.Take(), labelled.empty_boxes.size(), labelled.other_classes,
                          is_doubted);
  }

 private:
  PythonReporter reporter_;
  Labeller labeller_;
  FrameChecker checker_;
  tbb::task_arena arena_;
};

}  // namespace

void BindSegmenter(nb::module_& module) {
  nb::enum_<Find>(module, "Find")
      .value("lidar", Find::kLidar)
      .value("cameras", Find::kCameras)
      .value("both", Find::kBoth);
  nb::class_<SegmenterOptions>(module, "Options")
      .def(nb::init())
      .def("set_model", [](SegmenterOptions& self,
                           const std::filesystem::path& model) { self.model = model.string(); })
      .def("set_proposer", [](SegmenterOptions& self,
                              const std::filesystem::path& file) { self.proposer = file.string(); })
      .def_rw("find", &SegmenterOptions::find)
      .def_rw("reach", &SegmenterOptions::reach)
      .def_rw("precision", &SegmenterOptions::precision)
      .def_rw("min_score", &SegmenterOptions::min_score)
      .def_rw("nms_iou", &SegmenterOptions::nms_iou)
      .def_rw("classes", &SegmenterOptions::classes)
      .def_rw("more_classes", &SegmenterOptions::more_classes)
      .def_rw("corrects_classes", &SegmenterOptions::corrects_classes);
  nb::class_<LoadedModel>(module, "Model")
      .def(nb::init<const SegmenterOptions&, int>(), nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("classes", &LoadedModel::Wanted)
      .def_prop_ro("uses_color", &LoadedModel::UsesColor)
      .def("knows", &LoadedModel::Knows)
      .def("segment", &LoadedModel::Segment);
}

}  // namespace frustum::python
