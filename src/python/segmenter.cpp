#include <algorithm>
#include <numeric>

#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "label/frame_checks.hpp"
#include "label/networks.hpp"
#include "label/object_finder.hpp"
#include "propose/coco_classes.hpp"
#include "python/arrays.hpp"
#include "python/objects.hpp"

namespace frustum::python {
namespace {

// A box in each row: left, top, right, bottom and score.
using BoxArray = nb::ndarray<const double, nb::shape<-1, 5>, nb::device::cpu>;
using ViewRow =
    std::tuple<Calibration, std::optional<PixelArray>, BoxArray, std::vector<std::string>>;

// A segmenter that never changes the class of a 2D box.
class ClassKeeper : public Segmenter {
 public:
  explicit ClassKeeper(const Segmenter& own) : own_(own) {}

  const std::vector<std::string>& Classes() const override { return own_.Classes(); }
  double NearClip() const override { return own_.NearClip(); }
  double Margin() const override { return own_.Margin(); }
  std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const override {
    std::vector<FrustumEstimate> estimates = own_.Estimate(frustums);
    for (FrustumEstimate& estimate : estimates) estimate.corrected_class.reset();
    return estimates;
  }

 private:
  const Segmenter& own_;
};

// The 2D boxes of one call, as the networks want them.
struct CallBoxes {
  FrameDetections detections;
  std::vector<std::vector<std::size_t>> rows;  // For each detection, its row in the caller's array.
  std::vector<std::string> other_classes;      // One for each box whose class is not wanted.
};

class LoadedModel {
 public:
  LoadedModel(const std::filesystem::path& model, const std::vector<std::string>& classes,
              const std::vector<std::string>& more_classes, const std::string& precision,
              int threads)
      : networks_({.model = model.string(),
                   .classes = classes,
                   .more_classes = more_classes,
                   .device = {"cpu", precision}},
                  reporter_),
        wanted_(classes.empty() ? networks_.GetSegmenter().Classes() : classes),
        arena_(threads > 0 ? threads : tbb::task_arena::automatic) {}

  const std::vector<std::string>& Wanted() const { return wanted_; }
  bool TakesAnyClass() const { return networks_.Spec().AnyClass().has_value(); }
  bool Knows(const std::string& name) const {
    return SameClass(name, kDontCare) || MayBecomeWanted(name, wanted_);
  }
  bool UsesColor() const {
    const Architecture& network = networks_.Spec().architecture;
    const auto is_color = [](const std::string& name) {
      return name == "r" || name == "g" || name == "b";
    };
    return !network.neighbourhood && std::ranges::any_of(network.channels, is_color);
  }

  nb::tuple Segment(const PointArray& points, const std::vector<ViewRow>& views, double min_score,
                    double nms_iou, bool completes, bool keeps_classes) {
    CallBoxes boxes;
    ListedObjects listed = WithoutGil([&] {
      Frame frame{.id = "the frame", .cloud = ToCloud(points)};
      for (const auto& [calibration, pixels, rows, names] : views) {
        frame.views.push_back({"", pixels ? ToImage(*pixels) : Image(), calibration});
        AddBoxes(rows, names, boxes);
      }
      CheckFrame(frame, boxes.detections, /*names_views=*/true);
      const Upright upright(frame.views);
      const ClassKeeper keeper(networks_.GetSegmenter());
      FrameObjects found = arena_.execute([&] {
        return FindObjects(std::move(frame), boxes.detections,
                           keeps_classes ? keeper : networks_.GetSegmenter(),
                           {min_score, nms_iou, completes});
      });
      for (FrameObject& object : found.objects) {
        for (Sighting& seen : object.sightings)
          seen.detection_index = boxes.rows[seen.view][seen.detection_index];
      }
      return ListedObjects(std::move(found), upright);
    });
    std::size_t taken = 0;
    for (const std::vector<std::size_t>& of_view : boxes.rows) taken += of_view.size();
    return nb::make_tuple(listed.Take(), taken, boxes.other_classes);
  }

 private:
  void AddBoxes(const BoxArray& rows, std::span<const std::string> names, CallBoxes& boxes) const {
    RequireOption(names.size() == rows.shape(0), "the number of classes", names.size(),
                  "that of the boxes");
    std::vector<std::size_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t k) { return rows(k, 4); });
    std::vector<Detection> all;
    all.reserve(order.size());
    for (const std::size_t k : order) {
      all.push_back({names[k], {rows(k, 0), rows(k, 1), rows(k, 2), rows(k, 3)}, rows(k, 4)});
    }
    RenameCocoClasses(all, networks_.GetSegmenter().Classes(),
                      networks_.Spec().architecture.verifies);
    boxes.detections.emplace_back();
    boxes.rows.emplace_back();
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (FindClass(wanted_, all[k].class_name)) {
        boxes.detections.back().push_back(std::move(all[k]));
        boxes.rows.back().push_back(order[k]);
      } else if (!all[k].class_name.empty() && !SameClass(all[k].class_name, kDontCare)) {
        boxes.other_classes.push_back(names[order[k]]);
      }
    }
  }

  PythonReporter reporter_;
  Networks networks_;
  std::vector<std::string> wanted_;
  tbb::task_arena arena_;
};

}  // namespace

void BindSegmenter(nb::module_& module) {
  using Names = const std::vector<std::string>&;
  nb::class_<LoadedModel>(module, "Model")
      .def(nb::init<const std::filesystem::path&, Names, Names, const std::string&, int>(),
           nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("classes", &LoadedModel::Wanted)
      .def_prop_ro("takes_any_class", &LoadedModel::TakesAnyClass)
      .def_prop_ro("uses_color", &LoadedModel::UsesColor)
      .def("knows", &LoadedModel::Knows)
      .def("segment", &LoadedModel::Segment);
}

}  // namespace frustum::python
