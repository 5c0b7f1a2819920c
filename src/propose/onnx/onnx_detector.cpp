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
    const std::vector<FloatTensor> outputs =
        session_->Run(MakeInputs(model, image, form_.preprocessing, placement), form_.outputs);
    const PixelSize span = form_.boxes_span_padding ? placement.canvas : placement.scaled;
    return ObjectsInImage(DecodeOutputs(outputs, form_.decoding, span, model.file), placement,
                          image, categories_);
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
