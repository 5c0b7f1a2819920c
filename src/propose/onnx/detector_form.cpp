#include "propose/onnx/detector_form.hpp"

#include <algorithm>
#include <cmath>

#include "core/options.hpp"
#include "io/settings.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

void ApplySettings(const OnnxSettings& settings, const OnnxSignature& model, DetectorForm& form) {
  Decoding& decoding = form.decoding;
  decoding.min_score = settings.min_score;
  if (settings.max_boxes) decoding.max_boxes = settings.max_boxes;
  if (settings.normalize) form.preprocessing.normalizes = *settings.normalize;
  if (settings.boxes_span_padding) form.boxes_span_padding = *settings.boxes_span_padding;
  if (settings.nms_iou) {
    RequireOption(decoding.nms_iou.has_value(), "detect.nms", *settings.nms_iou,
                  fmt::format("left out, since {} chooses its boxes itself", model.file.string()));
    decoding.nms_iou = settings.nms_iou;
  }
  if (settings.class_count) {
    RequireOption(decoding.class_count == 0 || decoding.class_count == *settings.class_count,
                  "class_count", *settings.class_count,
                  fmt::format("{} for {}", decoding.class_count, model.file.string()));
    decoding.class_count = *settings.class_count;
  }
  if (decoding.class_count == 0)
    decoding.class_count = static_cast<int>(settings.class_names.size());
}

}  // namespace

OnnxSettings OnnxSettings::From(const ImageModelOptions& options) {
  OnnxSettings settings{.size = options.size, .class_names = options.class_names};
  for (const std::string& assignment : options.assignments) {
    ApplyAssignment(assignment, {{"family", &settings.family},
                                 {"detect.min_score", &settings.min_score},
                                 {"detect.nms", &settings.nms_iou},
                                 {"detect.max_objects", &settings.max_boxes},
                                 {"class_count", &settings.class_count},
                                 {"normalize", &settings.normalize},
                                 {"boxes_span_padding", &settings.boxes_span_padding}});
  }
  return Checked(std::move(settings));
}

void OnnxSettings::Check() const {
  RequireInRange("detect.min_score", min_score, 0, 1);
  if (nms_iou) RequireInRange("detect.nms", *nms_iou, 0, 1);
  if (max_boxes) RequireInRange("detect.max_objects", *max_boxes, 1, 100'000);
  if (class_count) RequireInRange("class_count", *class_count, 1, kMaxCategories);
  if (size) RequireInRange("--detector-size", *size, 32, kMaxInputSide);
}

DetectorForm RecognizeForm(const OnnxSession& session, const OnnxSettings& settings,
                           Reporter& reporter) {
  const OnnxSignature& model = session.Signature();
  ImagePortOf(model);  // Refuses other inputs before the outputs are looked at.
  std::optional<DetectorForm> form = RecognizeDetr(session, settings, reporter);
  if (!form) form = RecognizeUltralytics(session, settings, reporter);
  if (!form) throw Refusal(model, "is neither an Ultralytics detector nor one of the DETR family");
  ApplySettings(settings, model, *form);
  return *form;
}

void SettleSize(PlacementRule& rule, const OnnxSignature& model, std::optional<int> size) {
  if (const std::optional<PixelSize> fixed = FixedSizeOf(ImagePortOf(model))) {
    if (size && *size != std::max(fixed->width, fixed->height)) {
      throw OptionError(fmt::format(
          "--detector-size is {}, but the input of {} is fixed at {} x {} pixels: leave the option "
          "out, or export the model at that size or with a dynamic one",
          *size, model.file.string(), fixed->width, fixed->height));
    }
    const bool is_padded_so = rule.fit == Fit::kWithin && rule.padded == *fixed;
    if (rule.fit == Fit::kLetterbox) {
      rule.size = *fixed;
      rule.stride = 0;
    } else if (!is_padded_so) {
      rule = {.fit = Fit::kStretch, .size = *fixed};
    }
  } else if (size) {
    rule.SetLongestSide(*size);
  }
}

OnnxSignature WithRealShapes(const OnnxSession& session, const DetectorForm& form) {
  OnnxSignature model = session.Signature();
  const auto is_declared = [&](const std::string& name) {
    const std::vector<std::int64_t>& shape = FindPort(model.outputs, name)->shape;
    return !shape.empty() && std::none_of(shape.begin() + 1, shape.end(),
                                          [](std::int64_t length) { return length < 0; });
  };
  if (std::ranges::all_of(form.outputs, is_declared)) return model;
  const Image blank{1, 1, {128, 128, 128}};
  const Placement placement = Place({blank.width, blank.height}, form.preprocessing.placement);
  const std::vector<FloatTensor> outputs =
      session.Run(MakeInputs(model, blank, form.preprocessing, placement), form.outputs);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    std::ranges::find(model.outputs, form.outputs[k], &OnnxPort::name)->shape = outputs[k].shape;
  }
  return model;
}

}  // namespace frustum
