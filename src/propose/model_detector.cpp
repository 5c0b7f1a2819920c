#include "propose/model_detector.hpp"

#include <array>
#include <deque>

#include "frustum/error.hpp"
#include "geometry/straightening.hpp"

namespace frustum {
namespace {

// A score of 1 would say that a person drew the box.
constexpr double kMostDetectorScore = 0.999999;

class ModelDetector : public Detector {
 public:
  ModelDetector(DetectorModel parts, const FrameSource& source)
      : parts_(std::move(parts)), source_(source) {}

  ImageNeed Needs() const override { return ImageNeed::kPixels; }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    if (auto known = Known(id, camera, view)) return std::move(*known);
    return Keep(id, camera, view, DetectInViews(*parts_.model, std::array{&view})[0]);
  }

  FrameDetections DetectAll(const Frame& frame) const override {
    FrameDetections detections(frame.views.size());
    std::vector<const View*> unknown;
    for (std::size_t camera = 0; camera < frame.views.size(); ++camera) {
      if (auto known = Known(frame.id, camera, frame.views[camera])) {
        detections[camera] = std::move(*known);
      } else {
        unknown.push_back(&frame.views[camera]);
      }
    }
    const FrameDetections found = DetectInViews(*parts_.model, unknown);
    for (std::size_t k = 0; k < unknown.size(); ++k) {
      const std::size_t camera = unknown[k] - frame.views.data();
      detections[camera] = Keep(frame.id, camera, *unknown[k], found[k]);
    }
    return detections;
  }

  std::string Stamp(const std::string& /*id*/) const override { return parts_.stamp; }

  bool LacksFiles(const std::string& id) const override {
    const FrameFiles files = source_.FilesOf(id);
    for (std::size_t camera = 0; parts_.kept && camera < files.views.size(); ++camera) {
      if (!files.views[camera].image.empty() && parts_.kept->Lacks(NameOf(files, camera)))
        return true;
    }
    return false;
  }

 private:
  // As `--boxes` looks for YOLO's files.
  std::string NameOf(const FrameFiles& files, std::size_t camera) const {
    const std::string& name = source_.Facts().cameras[camera];
    const bool needs_folder = files.views.size() > 1 || name != kUnnamedCamera;
    return (needs_folder ? name + '/' : "") + files.views[camera].image_id;
  }

  std::optional<std::vector<Detection>> Known(const std::string& id, std::size_t camera,
                                              const View& view) const {
    if (!view.image.IsEmpty())
      return parts_.kept ? parts_.kept->Read(NameOf(source_.FilesOf(id), camera), view)
                         : std::nullopt;
    if (!source_.Facts().is_kitti) return std::vector<Detection>();
    throw InputError(source_.FilesOf(id).scan, "has no image for the detector");
  }

  // Gives the boxes as they are read back, so that a later run has the same results to the last
  // bit.
  std::vector<Detection> Keep(const std::string& id, std::size_t camera, const View& view,
                              const std::vector<Detection>& found) const {
    if (parts_.kept) parts_.kept->Write(NameOf(source_.FilesOf(id), camera), view, found);
    return Known(id, camera, view).value_or(found);
  }

  DetectorModel parts_;
  const FrameSource& source_;
};

}  // namespace

FrameDetections DetectInViews(const ImageModel& model, std::span<const View* const> views) {
  std::deque<Image> turned;
  std::vector<const Image*> images;
  for (const View* view : views) {
    const Straightening straightening(*view);
    images.push_back(straightening.IsNone() ? &view->image
                                            : &turned.emplace_back(straightening.Upright(
                                                  view->image, straightening.LevelWindow())));
  }
  FrameDetections detections;
  for (const std::vector<ImageObject>& objects : model.FindAll(images)) {
    const Straightening straightening(*views[detections.size()]);
    const Box2d window = straightening.LevelWindow();
    std::vector<Detection>& of_view = detections.emplace_back();
    for (const ImageObject& object : objects) {
      of_view.push_back({.class_name = model.Categories()[object.category].Title(),
                         .score = std::min(object.score, kMostDetectorScore)});
      const auto [left, top, right, bottom] = object.box;
      straightening.Store(
          {left + window.left, top + window.top, right + window.left, bottom + window.top},
          of_view.back());
      if (straightening.IsOblique() && of_view.back().box.IsEmpty()) of_view.pop_back();
    }
  }
  return detections;
}

std::size_t CountImages(const FrameSource& source, std::span<const std::string> ids,
                        std::size_t limit) {
  std::size_t count = 0;
  for (std::size_t k = 0; k < ids.size() && count < limit; ++k) {
    for (const FrameFiles::OfView& view : source.FilesOf(ids[k]).views)
      count += view.image.empty() ? 0 : 1;
  }
  return std::min(count, limit);
}

std::unique_ptr<Detector> OpenModelDetector(DetectorModel model, const FrameSource& source) {
  return std::make_unique<ModelDetector>(std::move(model), source);
}

}  // namespace frustum
