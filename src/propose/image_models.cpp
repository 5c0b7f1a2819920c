#include "propose/image_models.hpp"

#include "core/options.hpp"
#include "engine/device_choice.hpp"
#include "engine/torch_extension.hpp"
#include "formats/weights/model_hub.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/yaml.hpp"
#include "propose/detr_model.hpp"
#include "propose/onnx/onnx_detector.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using Kind = ImageModelFiles::Kind;

std::vector<fs::path> FilesOf(const ImageModelFiles& model) {
  const fs::path& path = model.path;
  if (model.kind == Kind::kMaskRcnn) return {path};
  if (model.kind == Kind::kOnnx) return FilesOfOnnxDetector(path);
  return {path / "config.json", path / "preprocessor_config.json", path / "model.safetensors"};
}

// Piece by piece, since a model's file would otherwise be much of a run's memory.
std::uint32_t ChecksumOfFile(const fs::path& path, std::uint32_t sum) {
  constexpr std::size_t kPieceBytes = 1 << 18;
  InputFile file(path, SIZE_MAX);
  std::string piece;
  for (std::size_t offset = 0; offset < file.Size(); offset += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, file.Size() - offset));
    file.Read(offset, piece);
    sum = Checksum(piece, sum);
  }
  return sum;
}

}  // namespace

Device ImageModelFiles::ChooseDevice(const DeviceOptions& options, Reporter& reporter) const {
  if (kind == Kind::kOnnx) return {};
  return kind == Kind::kDetr ? ChooseDetrDevice(options, reporter)
                             : ChooseInferenceDevice(options, /*needs_torch=*/true, reporter);
}

std::string ImageModelFiles::Stamp(const ImageModelOptions& options, const Device& device) const {
  std::uint32_t sum = Checksum(fmt::format("{} {} {}{}", options.assignments, options.class_names,
                                           options.size.value_or(0), device.bf16 ? " bf16" : ""));
  for (const fs::path& file : FilesOf(*this)) {
    if (fs::exists(file)) sum = ChecksumOfFile(file, sum);
  }
  return fmt::format("{:08x}", sum);
}

void RefuseDetectorName(const std::string& name) {
  if (HasExtension(name, {".onnx"}) || (name == kDefaultDetector && !fs::exists(name)))
    throw InputError(name, "is a 2D detector, which is for --detector");
}

ImageModelFiles FindImageModel(const std::string& name, Reporter& reporter) {
  if (name == kDefaultDetector) return {Kind::kDetr, FetchDetr(reporter)};
  if (HasExtension(name, {".onnx"})) return {Kind::kOnnx, name};
  const fs::path path = FindWeights(name, reporter);
  if (!fs::exists(path)) {
    throw InputError(path, fs::exists(path.parent_path() / "pytorch_model.bin")
                               ? "no such file, and pytorch_model.bin is not read: save the model "
                                 "again with a current save_pretrained()"
                               : "no such file. A detector is detr, a DETR's folder, an .onnx "
                                 "file, or a Mask R-CNN or its run's folder");
  }
  const fs::path folder = fs::absolute(path).parent_path();
  // A training run has config.toml.
  const bool is_pretrained = path.filename() == "model.safetensors" &&
                             fs::exists(folder / "config.json") &&
                             ReadYamlOrJson(folder / "config.json").contains("model_type");
  return is_pretrained ? ImageModelFiles{Kind::kDetr, folder}
                       : ImageModelFiles{Kind::kMaskRcnn, path};
}

std::unique_ptr<ImageModel> OpenImageModel(const ImageModelFiles& files,
                                           const ImageModelOptions& options, const Device& device,
                                           int threads, Reporter& reporter) {
  if (options.size) RequireInRange("the detector's size", *options.size, 32, 8192);
  if (files.kind == Kind::kOnnx) return LoadOnnxDetector(files.path, options, threads, reporter);
  const bool is_detr = files.kind == Kind::kDetr;
  if (threads > 0 && !(is_detr && device.UsesEngine()))
    LoadExtension<TorchInference>().set_threads(threads);
  return is_detr ? LoadDetr(files.path, options, device)
                 : LoadExtension<TorchInference>().load_image_model(files.path, options, device);
}

DetectorModel OpenDetectorModel(const std::string& name, const ImageModelOptions& options,
                                const DeviceOptions& device, Reporter& reporter) {
  device.Check();
  const ImageModelFiles files = FindImageModel(name, reporter);
  const Device chosen = files.ChooseDevice(device, reporter);
  return {OpenImageModel(files, options, chosen, device.threads.value_or(0), reporter),
          files.Stamp(options, chosen), files.kind == Kind::kDetr ? options.size : std::nullopt,
          nullptr, files.kind == Kind::kDetr};
}

}  // namespace frustum
