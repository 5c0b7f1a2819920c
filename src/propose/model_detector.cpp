#include "propose/model_detector.hpp"

#include "frustum/error.hpp"

namespace frustum {
namespace {

class ModelDetector : public Detector {
 public:
  ModelDetector(DetectorModel parts, const FrameSource& source)
      : parts_(std::move(parts)), source_(source) {}

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    if (std::optional<std::vector<Detection>> known = Known(id, camera, view.image))
      return std::move(*known);
    return Keep(id, camera, view.image, parts_.model->Find(view.image, /*with_masks=*/false));
  }

  FrameDetections DetectAll(const Frame& frame) const override {
    FrameDetections detections(frame.views.size());
    std::vector<std::size_t> cameras;
    std::vector<const Image*> images;
    for (std::size_t camera = 0; camera < frame.views.size(); ++camera) {
      if (auto known = Known(frame.id, camera, frame.views[camera].image)) {
        detections[camera] = std::move(*known);
      } else {
        cameras.push_back(camera);
        images.push_back(&frame.views[camera].image);
      }
    }
    const std::vector<std::vector<ImageObject>> found = parts_.model->FindAll(images);
    for (std::size_t k = 0; k < cameras.size(); ++k) {
      detections[cameras[k]] = Keep(frame.id, cameras[k], *images[k], found[k]);
    }
    return detections;
  }

  std::optional<std::string> Stamp(const std::string& /*id*/) const override {
    return parts_.stamp;
  }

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
    const SourceFacts& facts = source_.Facts();
    return (facts.is_drive ? facts.cameras[camera] + '/' : "") + files.views[camera].image_id;
  }

  std::optional<std::vector<Detection>> Known(const std::string& id, std::size_t camera,
                                              const Image& image) const {
    if (!image.IsEmpty())
      return parts_.kept ? parts_.kept->Read(NameOf(source_.FilesOf(id), camera), image)
                         : std::nullopt;
    if (source_.Facts().is_drive) return std::vector<Detection>();
    throw InputError(source_.FilesOf(id).scan, "has no image for the detector");
  }

  // Gives the boxes as they are read back, so that a later run has the same results to the last
  // bit.
  std::vector<Detection> Keep(const std::string& id, std::size_t camera, const Image& image,
                              std::span<const ImageObject> objects) const {
    if (parts_.kept) parts_.kept->Write(NameOf(source_.FilesOf(id), camera), image, objects);
    return Known(id, camera, image).value_or(NamedDetections(*parts_.model, objects));
  }

  DetectorModel parts_;
  const FrameSource& source_;
};

}  // namespace

std::vector<Detection> NamedDetections(const ImageModel& model,
                                       std::span<const ImageObject> objects) {
  std::vector<Detection> detections;
  for (const ImageObject& object : objects) {
    detections.push_back({model.Categories()[object.category].Title(), object.box, object.score});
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
