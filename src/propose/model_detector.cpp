#include "propose/model_detector.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "frustum/error.hpp"
#include "geometry/straightening.hpp"
#include "propose/sky.hpp"

namespace frustum {
namespace {

// A score of 1 would say that a person drew the box.
constexpr double kMostDetectorScore = 0.999999;

// As `--boxes` looks for YOLO's files.
std::string NameOf(const FrameSource& source, const FrameFiles& files, std::size_t camera) {
  const std::string& name = source.Facts().cameras[camera];
  const bool needs_folder = files.views.size() > 1 || name != kUnnamedCamera;
  return (needs_folder ? name + '/' : "") + files.views[camera].image_id;
}

class ModelDetector : public Detector {
 public:
  ModelDetector(DetectorModel parts, const FrameSource& source)
      : parts_(std::move(parts)), source_(source) {}

  ImageNeed Needs() const override { return ImageNeed::kPixels; }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    if (auto known = Known(id, camera, view)) return std::move(*known);
    return Keep(id, camera, view,
                DetectInViews(*parts_.model, std::array{&view}, parts_.skips_sky)[0]);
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
    const FrameDetections found = DetectInViews(*parts_.model, unknown, parts_.skips_sky);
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
      if (!files.views[camera].image.empty() && parts_.kept->Lacks(NameOf(source_, files, camera)))
        return true;
    }
    return false;
  }

 private:
  std::optional<std::vector<Detection>> Known(const std::string& id, std::size_t camera,
                                              const View& view) const {
    if (!view.image.IsEmpty()) {
      const std::string name = NameOf(source_, source_.FilesOf(id), camera);
      if (parts_.kept) return parts_.kept->Read(name, view, FirstRow(view));
      const std::scoped_lock lock(mutex_);
      const auto found = remembered_.find(name);
      return found == remembered_.end() ? std::nullopt : std::optional(found->second);
    }
    if (!source_.Facts().is_kitti) return std::vector<Detection>();
    throw InputError(source_.FilesOf(id).scan, "has no image for the detector");
  }

  // Gives the boxes as they are read back, so that a later run has the same results to the last
  // bit.
  std::vector<Detection> Keep(const std::string& id, std::size_t camera, const View& view,
                              const std::vector<Detection>& found) const {
    const std::string name = NameOf(source_, source_.FilesOf(id), camera);
    if (parts_.kept) parts_.kept->Write(name, view, FirstRow(view), found);
    if (parts_.remembers) {
      const std::scoped_lock lock(mutex_);
      remembered_[name] = found;
    }
    return Known(id, camera, view).value_or(found);
  }

  int FirstRow(const View& view) const { return parts_.skips_sky ? SkyRows(view) : 0; }

  DetectorModel parts_;
  const FrameSource& source_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::vector<Detection>> remembered_;  // By name.
};

}  // namespace

FrameDetections DetectInViews(const ImageModel& model, std::span<const View* const> views,
                              bool skips_sky) {
  std::deque<Image> parts;
  std::vector<const Image*> images;
  std::vector<Box2d> windows;
  for (const View* view : views) {
    const Straightening straightening(*view);
    const Image& image = view->image;
    const int sky = skips_sky ? SkyRows(*view) : 0;
    windows.emplace_back(straightening.LevelWindow()).top += sky;
    if (sky > 0) {
      const auto first = image.rgb.begin() + std::ptrdiff_t{3} * image.width * sky;
      parts.push_back({image.width, image.height - sky, {first, image.rgb.end()}});
    } else if (!straightening.IsNone()) {
      parts.push_back(straightening.Upright(image, windows.back()));
    }
    images.push_back(sky == 0 && straightening.IsNone() ? &image : &parts.back());
  }
  FrameDetections detections;
  for (const std::vector<ImageObject>& objects : model.FindAll(images)) {
    const Straightening straightening(*views[detections.size()]);
    const Box2d window = windows[detections.size()];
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

bool AreSparseKeptBoxes(const std::filesystem::path& folder, const FrameSource& source,
                        std::span<const std::string> ids) {
  if (!KeptBoxes::IsOne(folder)) return false;
  return std::ranges::any_of(ids, [&](const std::string& id) {
    const FrameFiles files = source.FilesOf(id);
    for (std::size_t camera = 0; camera < files.views.size(); ++camera) {
      if (!files.views[camera].image.empty() &&
          !exists(folder / (NameOf(source, files, camera) + ".txt")))
        return true;
    }
    return false;
  });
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
