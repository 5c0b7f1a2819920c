#include "propose/onnx/onnx_detector.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "io/files.hpp"
#include "propose/onnx/class_names.hpp"
#include "propose/onnx/detector_form.hpp"
#include "propose/onnx/detr_settings.hpp"
#include "propose/onnx/external_data.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

// From the canvas's pixels to the image's, and clipped to the image.
Box2d ToImagePixels(const Box2d& box, const Box2d& image_on_canvas, const Image& image) {
  const auto x = [&](double u) {
    return std::clamp((u - image_on_canvas.left) / image_on_canvas.Width(), 0.0, 1.0) * image.width;
  };
  const auto y = [&](double v) {
    return std::clamp((v - image_on_canvas.top) / image_on_canvas.Height(), 0.0, 1.0) *
           image.height;
  };
  return {x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

class OnnxDetector : public ImageModel {
 public:
  OnnxDetector(std::unique_ptr<OnnxSession> session, const OnnxSettings& settings,
               Reporter& reporter)
      : session_(std::move(session)),
        form_(RecognizeForm(*session_, settings, reporter)),
        categories_(NameClasses(session_->Signature(), form_, settings.class_names, reporter)) {}

  const std::vector<Category>& Categories() const override { return categories_; }
  bool HasMasks() const override { return false; }

  std::vector<ImageObject> Find(const Image& image, bool /*with_masks*/) const override {
    if (image.IsEmpty()) throw Error("a detector needs an image, and this one is empty");
    const OnnxSignature& model = session_->Signature();
    const Placement placement = Place({image.width, image.height}, form_.preprocessing.placement);
    const std::vector<OnnxTensor> outputs =
        session_->Run(MakeInputs(model, image, form_.preprocessing, placement), form_.outputs);
    const PixelSize span = form_.boxes_span_padding ? placement.canvas : placement.scaled;

    std::vector<ImageObject> objects;
    for (const ImageObject& found : DecodeOutputs(outputs, form_.decoding, span, model.file)) {
      const auto category = std::ranges::find(categories_, found.category, &Category::id);
      const Box2d box = ToImagePixels(found.box, placement.nominal, image);
      if (category == categories_.end() || box.IsEmpty()) continue;
      objects.push_back({.category = static_cast<int>(category - categories_.begin()),
                         .box = box,
                         .score = found.score,
                         .area = box.Area()});
    }
    return objects;
  }

 private:
  std::unique_ptr<OnnxSession> session_;
  DetectorForm form_;
  std::vector<Category> categories_;
};

void WarnOfFixedBatch(const OnnxSignature& model, Reporter& reporter) {
  const std::int64_t batch = ImagePortOf(model).shape[0];
  if (batch < 2) return;
  reporter.Warn(
      fmt::format("{} takes {} images at once, so each image is run {} times. Export it "
                  "with a batch of 1 to save that time",
                  model.file.string(), batch, batch));
}

}  // namespace

std::unique_ptr<ImageModel> LoadOnnxDetector(const std::filesystem::path& file,
                                             const ImageModelOptions& options, int threads,
                                             Reporter& reporter) {
  const OnnxSettings settings = OnnxSettings::From(options);
  std::map<std::string, std::string> data;
  for (const std::string& location : ListExternalData(file))
    data[location] = ReadFile(file.parent_path() / location, SIZE_MAX);
  std::unique_ptr<OnnxSession> session =
      LoadExtension<OnnxRuntime>().open(file, std::move(data), std::max(threads, 1));
  WarnOfFixedBatch(session->Signature(), reporter);
  return std::make_unique<OnnxDetector>(std::move(session), settings, reporter);
}

std::vector<std::filesystem::path> FilesOfOnnxDetector(const std::filesystem::path& file) {
  std::vector<std::filesystem::path> files{file};
  for (const std::string& location : ListExternalData(file))
    files.push_back(file.parent_path() / location);
  const ConfigFiles configs = ConfigFiles::Near(file);
  if (configs.model) files.push_back(*configs.model);
  if (configs.preprocessor) files.push_back(*configs.preprocessor);
  return files;
}

}  // namespace frustum
