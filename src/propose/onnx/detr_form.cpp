#include <algorithm>
#include <array>
#include <string_view>

#include "core/options.hpp"
#include "io/text.hpp"
#include "propose/onnx/class_names.hpp"
#include "propose/onnx/detector_form.hpp"
#include "propose/onnx/detr_settings.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

struct DetrFamily {
  std::string_view name;  // Its `model_type` in a config.json.
  Preprocessing preprocessing;
  Decoding decoding;
};

constexpr Preprocessing kByEdges = Preprocessing::OfDetr();
constexpr Preprocessing kUnrounded{
    .placement = kByEdges.placement, .resize = Resize::kSmoothPyTorch, .normalizes = true};
constexpr Preprocessing kStretched{.placement = {Fit::kStretch, {640, 640}}};
constexpr Decoding kSoftmax{.layout = OutputLayout::kSoftmaxLogits};
constexpr Decoding kSigmoid{.layout = OutputLayout::kSigmoidLogits};
constexpr Decoding kBestHundred{.layout = OutputLayout::kSigmoidLogits, .max_boxes = 100};

constexpr std::array<DetrFamily, 7> kDetrFamilies{{{"detr", kByEdges, kSoftmax},
                                                   {"conditional_detr", kByEdges, kBestHundred},
                                                   {"deformable_detr", kByEdges, kBestHundred},
                                                   {"rt_detr", kStretched, kSigmoid},
                                                   {"rt_detr_v2", kStretched, kSigmoid},
                                                   {"d_fine", kStretched, kSigmoid},
                                                   {"rf_detr", kUnrounded, kSigmoid}}};

std::string DetrFamilyNames() {
  std::vector<std::string_view> names(kDetrFamilies.size());
  std::ranges::transform(kDetrFamilies, names.begin(), &DetrFamily::name);
  return fmt::format("one of {}", fmt::join(names, ", "));
}

const DetrFamily* FindDetrFamily(std::string_view name) {
  const auto* found = std::ranges::find(kDetrFamilies, name, &DetrFamily::name);
  return found == kDetrFamilies.end() ? nullptr : found;
}

// Builds the form of a model from its outputs' names, the files near it and the user's settings.
class DetrReader {
 public:
  DetrReader(const OnnxSession& session, const OnnxSettings& settings, Reporter& reporter)
      : session_(session), model_(session.Signature()), settings_(settings), reporter_(reporter) {}

  std::optional<DetectorForm> Read() {
    if (FindPort(model_.inputs, kSizesPort) != nullptr) {
      if (!TakeOutputs({"labels", "boxes", "scores"})) return std::nullopt;
      ReadDeployForm();
    } else if (TakeOutputs({"dets", "labels"})) {
      ReadRfDetrExport();
    } else if (TakeOutputs({"logits", "pred_boxes"}) ||
               TakeOutputs({"pred_logits", "pred_boxes"})) {
      ReadTransformersExport();
    } else {
      return std::nullopt;
    }
    return form_;
  }

 private:
  bool TakeOutputs(std::vector<std::string> names) {
    form_.outputs = std::move(names);
    return FindPort(model_.outputs, "keypoints") == nullptr &&
           std::ranges::all_of(form_.outputs, [&](const std::string& name) {
             return FindPort(model_.outputs, name) != nullptr;
           });
  }

  void Note(std::string_view text) const {
    reporter_.Note(fmt::format("{} {}", model_.file.string(), text));
  }

  // Null if the user names none.
  const DetrFamily* AskedFamily() const {
    const DetrFamily* family = FindDetrFamily(settings_.family);
    RequireOption(family != nullptr || settings_.family.empty(), "family", settings_.family,
                  fmt::format("{} for {}", DetrFamilyNames(), model_.file.string()));
    return family;
  }

  // The model of the RT-DETR and D-FINE repositories, with its own post-processing.
  void ReadDeployForm() {
    const DetrFamily* family = AskedFamily();
    form_.preprocessing = family != nullptr ? family->preprocessing : kStretched;
    form_.preprocessing.resize = Resize::kPillow;
    form_.decoding.layout = OutputLayout::kChosenLists;
    const ConfigFiles files = ConfigFiles::Near(model_.file);
    if (files.model) form_.names = ReadModelConfig(*files.model).names;
    form_.decoding.class_count = ClassCountOf(form_.names);
    if (family == nullptr && !files.preprocessor && !settings_.normalize.has_value()) {
      Note(
          "is taken for RT-DETR or D-FINE, whose images are stretched and not normalised. "
          "--detector-set normalize=true applies ImageNet's mean and deviation");
    }
    SettlePreprocessing(files);
  }

  void ReadRfDetrExport() {
    RequireOption(settings_.family.empty() || settings_.family == "rf_detr", "family",
                  settings_.family, "rf_detr for " + model_.file.string());
    std::swap(form_.outputs[0], form_.outputs[1]);  // Its `labels` are the logits.
    form_.preprocessing = {
        .placement = {Fit::kStretch, {560, 560}}, .resize = Resize::kPyTorch, .normalizes = true};
    form_.decoding = kSigmoid;
    form_.has_spare_class = true;
    const ConfigFiles files = ConfigFiles::Near(model_.file);
    ApplyRfDetrMetadata(model_, form_);
    if (form_.names.empty() && files.model) form_.names = ReadModelConfig(*files.model).names;
    SettleSize(form_.preprocessing.placement, model_, settings_.size);
    CountClasses();
  }

  void ReadTransformersExport() {
    const ConfigFiles files = ConfigFiles::Near(model_.file);
    const ModelConfig config = files.model ? ReadModelConfig(*files.model) : ModelConfig();
    const DetrFamily* family = AskedFamily();
    if (family == nullptr) family = FindDetrFamily(config.model_type);
    if (family == nullptr) family = &FamilyByLogits(config);
    form_.preprocessing = family->preprocessing;
    form_.decoding = family->decoding;
    form_.names = config.names;
    form_.has_spare_class = family->name == "rf_detr";
    if (!files.preprocessor) {
      Note(
          fmt::format("has no preprocessor_config.json beside it, so images are prepared as the "
                      "family {} does by default",
                      family->name));
    }
    SettlePreprocessing(files);
    CountClasses();
  }

  // Only the counts of the two families' COCO models are a hint.
  const DetrFamily& FamilyByLogits(const ModelConfig& config) const {
    const std::string advice = "give --detector-set family=NAME with " + DetrFamilyNames();
    if (!config.model_type.empty()) {
      throw Refusal(model_,
                    fmt::format("its config.json has the unknown model_type {}. If it works "
                                "like a known one, {}",
                                Quoted(config.model_type), advice));
    }
    const std::vector<std::int64_t>& shape = FindPort(model_.outputs, form_.outputs[0])->shape;
    const std::int64_t logits = shape.empty() ? 0 : shape.back();
    const DetrFamily* family = FindDetrFamily(logits == 92   ? "detr"
                                              : logits == 80 ? "rt_detr"
                                                             : "");
    if (family == nullptr) {
      throw Refusal(model_,
                    "does not say whether its logits are for a softmax or a sigmoid: put "
                    "its config.json beside it, or " +
                        advice);
    }
    Note(
        fmt::format("has no config.json beside it. By its {} logits it is taken for the family "
                    "{}, which --detector-set family=NAME changes",
                    logits, family->name));
    return *family;
  }

  void SettlePreprocessing(const ConfigFiles& files) {
    if (files.preprocessor && !ApplyPreprocessorConfig(*files.preprocessor, form_.preprocessing)) {
      reporter_.Warn(files.preprocessor->string() +
                     " asks for no resize or for another filter, but images get a bilinear resize "
                     "all the same");
    }
    PlacementRule& rule = form_.preprocessing.placement;
    const Fit wanted = rule.fit;
    SettleSize(rule, model_, settings_.size);
    if (rule.fit != wanted) {
      Note(
          fmt::format("has a fixed input, so images are stretched to {} x {} pixels. With a "
                      "dynamic export they keep their shape",
                      rule.size.width, rule.size.height));
    }
    const bool pads =
        rule.padded != PixelSize() && (rule.fit != Fit::kStretch || rule.padded != rule.size);
    if (pads && !settings_.boxes_span_padding.has_value()) {
      Note(
          "takes padded images. Its boxes are taken as shares of the padded image, as in training "
          "with transformers. --detector-set boxes_span_padding=false leaves the padding out");
    }
  }

  void CountClasses() {
    const OnnxSignature model = WithRealShapes(session_, form_);
    const OnnxPort& logits = *FindPort(model.outputs, form_.outputs[0]);
    const bool is_softmax = form_.decoding.layout == OutputLayout::kSoftmaxLogits;
    const std::int64_t count =
        logits.shape.size() == 3 ? logits.shape[2] - (is_softmax ? 1 : 0) : 0;
    if (count < 1 || count > std::int64_t{kMaxCategories} ||
        !HasShape(*FindPort(model.outputs, form_.outputs[1]), {kAnyLength, logits.shape[1], 4})) {
      throw Refusal(model, "does not give logits and a box for each query");
    }
    const int named = settings_.class_names.empty() ? ClassCountOf(form_.names) : 0;
    if (named > 0 && named != count && !(form_.has_spare_class && named < count)) {
      throw Refusal(model, fmt::format("has logits for {} classes, but its config.json or its "
                                       "metadata names {}: give --detector-classes",
                                       count, named));
    }
    form_.decoding.class_count = static_cast<int>(count);
  }

  const OnnxSession& session_;
  const OnnxSignature& model_;
  const OnnxSettings& settings_;
  Reporter& reporter_;
  DetectorForm form_;
};

}  // namespace

std::optional<DetectorForm> RecognizeDetr(const OnnxSession& session, const OnnxSettings& settings,
                                          Reporter& reporter) {
  return DetrReader(session, settings, reporter).Read();
}

}  // namespace frustum
