#include "propose/detectors.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/text.hpp"
#include "propose/coco_classes.hpp"
#include "propose/stored_boxes.hpp"
#include "sources/label_source.hpp"

namespace frustum {
namespace {

// The source has mapped its labels' classes already.
class LabelDetector : public Detector {
 public:
  explicit LabelDetector(const FrameSource& source) : source_(source) {}

  ImageNeed Needs() const override { return ImageNeed::kNothing; }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& /*view*/) const override {
    if (!source_.Facts().is_kitti && !source_.HasLabels(id)) return {};
    return source_.ReadTrueBoxes(id, camera);
  }

  std::string Stamp(const std::string& id) const override {
    std::string stamp;
    for (std::size_t camera = 0; camera < source_.Facts().cameras.size(); ++camera) {
      stamp += StampOf(Detect(id, camera, {})) + '\n';
    }
    return stamp;
  }

 private:
  const FrameSource& source_;
};

class MappedDetector : public Detector {
 public:
  MappedDetector(std::unique_ptr<Detector> own, const SourceFacts& facts)
      : own_(std::move(own)),
        class_map_(facts.class_map),
        stamp_(fmt::to_string(facts.class_map)) {}

  ImageNeed Needs() const override { return own_->Needs(); }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    return Mapped(own_->Detect(id, camera, view));
  }

  FrameDetections DetectAll(const Frame& frame) const override {
    FrameDetections detections = own_->DetectAll(frame);
    for (std::vector<Detection>& of_view : detections) of_view = Mapped(std::move(of_view));
    return detections;
  }

  std::string Stamp(const std::string& id) const override { return own_->Stamp(id) + stamp_; }

  bool LacksFiles(const std::string& id) const override { return own_->LacksFiles(id); }

 private:
  std::vector<Detection> Mapped(std::vector<Detection> detections) const {
    for (Detection& detection : detections) class_map_.Rename(detection.class_name);
    return detections;
  }

  std::unique_ptr<Detector> own_;
  ClassMap class_map_;
  std::string stamp_;
};

// In images with a shorter side than this, DETR draws boxes beside the objects, with good scores.
// docs/accuracy.md has the loss.
constexpr int kLeastDetrSide = 300;

void WarnOfSmallSize(int size, const FrameSource& source, const std::string& id,
                     Reporter& reporter) {
  int enough = 0;
  for (std::size_t camera = 0; camera < source.Facts().cameras.size(); ++camera) {
    try {
      const Calibration sized = source.ReadView(id, camera, ImageNeed::kNothing).calibration;
      const auto [shorter, longer] = std::minmax(sized.image_width, sized.image_height);
      if (shorter > 0) enough = std::max(enough, (kLeastDetrSide * longer + shorter - 1) / shorter);
    } catch (const InputError&) {
      continue;  // The run names the file.
    }
  }
  if (size >= enough) return;
  reporter.Warn(fmt::format(
      "--detector-size {} leaves the images' shorter side under {} pixels, where DETR misplaces "
      "its boxes: give at least {}",
      size, kLeastDetrSide, enough));
}

}  // namespace

void RequireWantedClass(const ImageModel& model, const ClassMap& class_map,
                        std::span<const std::string> wanted) {
  for (const Category& category : model.Categories()) {
    std::string name = category.Title();
    class_map.Rename(name);
    if (MayBecomeWanted(name, wanted)) return;
  }
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> named;
  for (const Category& category : model.Categories() | std::views::take(kMostNamed))
    named.push_back(Quoted(category.Title()));
  if (model.Categories().size() > kMostNamed) named.emplace_back("...");
  throw Error(fmt::format(
      "the detector has none of the classes {}, but {}: rename some with --class-map FROM=TO, or "
      "name all {} with --detector-classes",
      fmt::join(wanted, ", "), fmt::join(named, ", "), model.Categories().size()));
}

std::unique_ptr<Detector> OpenDetector(const DetectorOptions& options, const FrameSource& source,
                                       std::span<const std::string> ids, Reporter& reporter) {
  const SourceFacts& facts = source.Facts();
  if (options.model.model) {
    if (options.model.detr_size && !ids.empty())
      WarnOfSmallSize(*options.model.detr_size, source, ids[0], reporter);
    return std::make_unique<MappedDetector>(OpenModelDetector(options.model, source), facts);
  }
  if (!options.stored.AreLabels(source)) {
    return std::make_unique<MappedDetector>(OpenStoredBoxes(options.stored, source, ids, reporter),
                                            facts);
  }
  if (options.stored.format != BoxFormat())
    throw OptionError(
        "the flags that say how to read files of 2D boxes, such as --box-classes, do not apply to "
        "the labels");
  const auto is_unlabelled = [&](const std::string& id) { return !source.HasLabels(id); };
  const std::size_t missing = facts.is_kitti ? 0 : std::ranges::count_if(ids, is_unlabelled);
  if (missing > 0) {
    const std::string text =
        fmt::format("{} of the {} scenes have no labels, and so no boxes", missing, ids.size());
    missing == ids.size() ? reporter.Warn(text) : reporter.Note(text);
  }
  return std::make_unique<LabelDetector>(source);
}

std::vector<std::string> ListClasses(const DetectorOptions& options, const FrameSource& source,
                                     std::span<const std::string> ids) {
  std::set<std::string> names;
  if (const auto& model = options.model.model) {
    for (const Category& category : model->Categories()) {
      std::string name = category.Title();
      ClassMap(source.Facts().class_map).Rename(name);
      names.insert(name);
    }
  } else {
    Reporter silent;
    const std::unique_ptr<Detector> stored = OpenDetector(options, source, ids, silent);
    for (const std::string& id : ids) {
      for (std::size_t camera = 0; camera < source.Facts().cameras.size(); ++camera) {
        try {
          for (const Detection& box :
               stored->Detect(id, camera, source.ReadView(id, camera, ImageNeed::kNothing)))
            names.insert(box.class_name);
        } catch (const InputError&) {
          continue;  // The run names the file.
        }
      }
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace frustum
