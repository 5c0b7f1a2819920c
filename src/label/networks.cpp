#include "label/networks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "core/remarks.hpp"
#include "core/version.hpp"
#include "engine/engine.hpp"
#include "engine/torch_extension.hpp"
#include "io/bundled_models.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

std::string StampOfDevice(const Device& device) {
  return fmt::format("{} {} {}", device.cuda_index.has_value(), device.bf16, device.fused);
}

// Whether only LibTorch can say what the name stands for.
bool MayBeGpu(const std::string& device) {
#ifdef FRUSTUM_WITH_CUDA
  if (device == "auto") return ::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;  // NVIDIA's driver.
#endif
  return device != "cpu" && device != "auto";
}

Device ChooseInferenceDevice(const NetworkOptions& options, bool needs_torch, Reporter& reporter) {
  options.device.Check();
  Device device{.bf16 = options.device.precision == "bf16"};
  if (needs_torch || !options.device.fused || MayBeGpu(options.device.device)) {
    const auto& torch = LoadExtension<TorchInference>();
    if (options.threads) torch.set_threads(*options.threads);
    device = torch.choose_device(options.device, reporter);
  }
  if (device.UsesEngine()) device.bf16 = ChooseEngineKernel(device.bf16, reporter).is_bf16;
  return device;
}

std::unique_ptr<SpecSegmenter> OpenSegmenter(const std::filesystem::path& model,
                                             const Device& device, Reporter& reporter) {
  if (!device.UsesEngine()) {
    return LoadExtension<TorchInference>().load_segmenter(model, device, &reporter);
  }
  return std::make_unique<Engine>(ReadFoldedModel(model), ChooseStripKernel(device.bf16));
}

}  // namespace

std::string_view NetworkOptions::DefaultModel() const {
  const auto is_of_kitti = [](const std::string& name) {
    return FindClass(DefaultClasses(), name).has_value();
  };
  if (is_for_drive || !std::ranges::all_of(classes, is_of_kitti)) return kRoadModel;
  if (!UsesDetector()) return kKittiModel;
  if (!detector || !std::filesystem::exists(*detector)) return kRoadModel;
  Reporter silent;
  return FindImageModel(detector, silent).kind == ImageModelFiles::Kind::kMaskRcnn ? kKittiModel
                                                                                   : kRoadModel;
}

std::filesystem::path ChooseModel(const NetworkOptions& options, Reporter& reporter) {
  const std::optional<std::string>& model = options.model;
  if (model) RefuseDetectorName(*model);
  std::filesystem::path path = model ? FindModel(*model) : BundledModel(options.DefaultModel());
  if (const std::string terms = ModelTerms(path); !terms.empty()) reporter.Note(terms);
  return path;
}

DetectorModel OpenDetectorModel(const NetworkOptions& options, Reporter& reporter) {
  options.device.Check();
  const ImageModelFiles files = FindImageModel(options.detector, reporter);
  const Device device = files.NeedsTorch()
                            ? ChooseInferenceDevice(options, /*needs_torch=*/true, reporter)
                            : Device();
  return {
      OpenImageModel(files, options.detector_options, device, options.threads.value_or(0),
                     reporter),
      files.Stamp(options.detector_options),
      files.kind == ImageModelFiles::Kind::kDetr ? options.detector_options.size : std::nullopt};
}

Networks::Networks(const NetworkOptions& options, Reporter& reporter)
    : wants_all_classes_(options.WantsAllClasses()) {
  Remarks once(&reporter);  // Both networks may say the same of the device.
  device_ = ChooseInferenceDevice(options, /*needs_torch=*/false, once);
  model_path_ = ChooseModel(options, reporter);
  segmenter_ = OpenSegmenter(model_path_, device_, reporter);
  detector_.keeps_all_names = segmenter_->Spec().architecture.verifies;
  const bool is_choice = !options.classes.empty() && !wants_all_classes_;
  if (is_choice && FindClass(options.classes, "person") &&
      FindClass(segmenter_->Classes(), "Pedestrian") &&
      !FindClass(segmenter_->Classes(), "person") && segmenter_->Spec().AnyClass()) {
    reporter.Warn(
        "the model was not trained on the class person. Name Pedestrian instead, which takes the "
        "same 2D boxes and gives better 3D boxes");
  }
  AddClasses(is_choice ? options.classes : options.more_classes);
  if (wants_all_classes_ && !segmenter_->Spec().AnyClass()) {
    reporter.Warn(
        "this model takes only its own classes, even with --classes all: see --model road");
    wants_all_classes_ = false;
  }
  if (options.corrects_classes && segmenter_->Spec().architecture.verifies) {
    AllowCorrections(is_choice ? options.classes : segmenter_->Classes());
  }
  if (options.UsesDetector()) detector_.model = OpenDetectorModel(options, once);
}

void Networks::AddClasses(std::span<const std::string> names) {
  segmenter_->AddClasses(names);
  detector_.wanted = segmenter_->Classes();
}

void Networks::AllowCorrections(std::vector<std::string> names) {
  segmenter_->AllowCorrections(corrections_ = std::move(names));
}

std::string Networks::Stamp() const {
  const std::string classes = segmenter_->Spec().architecture.verifies
                                  ? fmt::format(" {} {}", segmenter_->Classes(), corrections_)
                                  : "";
  return fmt::format("{} {} {}{}", kVersion, Checksum(ReadFile(model_path_, SIZE_MAX)),
                     StampOfDevice(device_), classes);
}

const KeptBoxes& Networks::KeepBoxesIn(const std::filesystem::path& folder) {
  DetectorModel& parts = detector_.model;
  parts.kept = std::make_shared<KeptBoxes>(folder, parts.stamp, parts.model->Categories());
  return *parts.kept;
}

std::unique_ptr<Detector> Networks::OpenDetector(const BoxOptions& boxes, const FrameSource& source,
                                                 std::span<const std::string> ids,
                                                 Reporter& reporter) {
  detector_.stored = boxes;
  if (!detector_.model.model && boxes.AreLabels(source)) AllowCorrections({});
  if (wants_all_classes_) AddClasses(ListClasses(detector_, source, ids));
  return frustum::OpenDetector(detector_, source, ids, reporter);
}

}  // namespace frustum
