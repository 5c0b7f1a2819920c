#include <algorithm>
#include <array>
#include <string_view>

#include "core/options.hpp"
#include "io/text.hpp"
#include "io/yaml.hpp"
#include "propose/onnx/class_names.hpp"
#include "propose/onnx/detector_form.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

struct YoloFamily {
  std::string_view name;
  Decoding decoding;  // With the defaults of its package.
};

constexpr YoloFamily kYolov5{
    "yolov5", {.layout = OutputLayout::kObjectnessRows, .nms_iou = 0.45, .max_boxes = 1000}};
constexpr YoloFamily kYolov8{
    "yolov8", {.layout = OutputLayout::kScoreColumns, .nms_iou = 0.7, .max_boxes = 300}};
constexpr YoloFamily kEndToEnd{"yolo_end_to_end",
                               {.layout = OutputLayout::kChosenRows, .max_boxes = 300}};
constexpr YoloFamily kUltralyticsRtDetr{"ultralytics_rtdetr",
                                        {.layout = OutputLayout::kQueryRows, .max_boxes = 300}};
constexpr std::array kYoloFamilies{&kYolov5, &kYolov8, &kEndToEnd, &kUltralyticsRtDetr};

// The first output's two lengths after the batch.
struct HeadShape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t mask_terms = 0;  // A segmentation export has these at the end of each box's numbers.

  // The number of classes, if the output has this layout and its length tells the number.
  std::optional<std::int64_t> ClassCount(OutputLayout layout) const {
    if (layout == OutputLayout::kScoreColumns) return rows - 4 - mask_terms;
    if (layout == OutputLayout::kObjectnessRows) return columns - 5 - mask_terms;
    if (HasClassNumbers()) return std::nullopt;
    return layout == OutputLayout::kQueryRows ? columns - 4 - mask_terms : 0;
  }
  bool HasClassNumbers() const { return columns == 6 + mask_terms; }
};

std::string YoloFamilyNames() {
  std::vector<std::string_view> names(kYoloFamilies.size());
  std::ranges::transform(kYoloFamilies, names.begin(), &YoloFamily::name);
  return fmt::format("one of {}", fmt::join(names, ", "));
}

// The metadata's values are written as Python prints them, which is YAML too.
nlohmann::json ParsedMetadata(const OnnxSignature& model, const std::string& key) {
  return ParseYaml(MetadataOf(model, key), fmt::format("{} (its {})", model.file.string(), key));
}

bool MetadataHas(const OnnxSignature& model, const std::string& key, std::string_view text) {
  return Lowered(MetadataOf(model, key)).find(text) != std::string::npos;
}

int LengthInMetadata(const OnnxSignature& model, const nlohmann::json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const double length = ParseNumber(text).value_or(0);
  if (!(length >= 1 && length <= kMaxInputSide)) {
    throw InputError(model.file, "its metadata has the size or stride " + Quoted(text));
  }
  return static_cast<int>(length);
}

PlacementRule LetterboxOf(const OnnxSignature& model, std::optional<int> size) {
  PlacementRule rule{.fit = Fit::kLetterbox, .stride = 32};
  if (const auto sides = ParsedMetadata(model, "imgsz"); !sides.empty()) {
    rule.size = {LengthInMetadata(model, sides.back()), LengthInMetadata(model, sides.front())};
  }
  if (const auto stride = ParsedMetadata(model, "stride"); !stride.empty()) {
    rule.stride = LengthInMetadata(model, stride);
  }
  SettleSize(rule, model, size);
  if (size && rule.stride > 0) {
    RequireOption(*size % rule.stride == 0, "--detector-size", *size,
                  fmt::format("a multiple of {} for {}", rule.stride, model.file.string()));
  }
  return rule;
}

// Null if the metadata leaves it open.
const YoloFamily* FamilyByMetadata(const OnnxSignature& model, HeadShape head, int class_count) {
  if (MetadataHas(model, "head", "rtdetr")) return &kUltralyticsRtDetr;
  if (head.ClassCount(OutputLayout::kScoreColumns) == class_count && !head.HasClassNumbers()) {
    return &kYolov8;
  }
  if (!model.metadata.contains("task")) {  // Only the yolov5 package leaves it out.
    return head.ClassCount(OutputLayout::kObjectnessRows) == class_count ? &kYolov5 : nullptr;
  }
  if (MetadataHas(model, "description", "rtdetr")) return &kUltralyticsRtDetr;
  if (MetadataHas(model, "end2end", "true") || MetadataHas(model, "args", "'nms': true")) {
    return &kEndToEnd;
  }
  if (head.ClassCount(OutputLayout::kQueryRows) == class_count) return &kUltralyticsRtDetr;
  // Older exports do not say whether they are end to end.
  return head.HasClassNumbers() && MetadataHas(model, "description", "yolo") ? &kEndToEnd : nullptr;
}

// Null unless there is one anchor for each cell of the usual grids, or three as in YOLOv5.
const YoloFamily* FamilyByAnchors(HeadShape head, const PlacementRule& rule) {
  const PixelSize canvas = Place({1, 1}, rule).canvas;
  std::int64_t cells = 0;
  for (const int stride : {8, 16, 32, 64}) {
    cells += std::int64_t{canvas.width / stride} * (canvas.height / stride);
    if (stride >= 32 && head.columns == cells) return &kYolov8;
    if (stride >= 32 && head.rows == 3 * cells) return &kYolov5;
  }
  return nullptr;
}

const YoloFamily& ChooseYoloFamily(const OnnxSignature& model, const DetectorForm& form,
                                   HeadShape head, const std::string& asked, Reporter& reporter) {
  if (!asked.empty()) {
    const auto* found = std::ranges::find(kYoloFamilies, asked, &YoloFamily::name);
    RequireOption(found != kYoloFamilies.end(), "family", asked,
                  fmt::format("{} for {}", YoloFamilyNames(), model.file.string()));
    return **found;
  }
  const YoloFamily* family = form.names.empty()
                                 ? FamilyByAnchors(head, form.preprocessing.placement)
                                 : FamilyByMetadata(model, head, ClassCountOf(form.names));
  if (family == nullptr) {
    throw Refusal(model,
                  "is not a detector of a known form. If it is an Ultralytics export, give "
                  "--detector-set family=NAME with " +
                      YoloFamilyNames());
  }
  if (form.names.empty()) {
    reporter.Note(
        fmt::format("{} lacks Ultralytics' metadata. By its shapes it is taken for the "
                    "family {}, which --detector-set family=NAME changes",
                    model.file.string(), family->name));
  }
  return *family;
}

void AdoptYoloFamily(const YoloFamily& family, const OnnxSignature& model, HeadShape head,
                     DetectorForm& form) {
  const int named = ClassCountOf(form.names);
  const std::optional<std::int64_t> count = head.ClassCount(family.decoding.layout);
  if (count &&
      (*count < 1 || *count > std::int64_t{kMaxCategories} || (named > 0 && *count != named))) {
    throw Refusal(model, fmt::format("its output does not fit the family {}{}", family.name,
                                     named > 0 ? fmt::format(" with {} classes", named) : ""));
  }
  form.decoding = family.decoding;
  form.decoding.class_count = static_cast<int>(count.value_or(named));
  PlacementRule& rule = form.preprocessing.placement;
  if (&family == &kUltralyticsRtDetr) rule.fit = Fit::kStretch;
  if (&family == &kYolov5) {
    rule.stride = 0;
    rule.has_fractional_margin = true;
  }
}

}  // namespace

std::optional<DetectorForm> RecognizeUltralytics(const OnnxSession& session,
                                                 const OnnxSettings& settings, Reporter& reporter) {
  const OnnxSignature& declared = session.Signature();
  if (const std::string task = MetadataOf(declared, "task");
      !task.empty() && task != "detect" && task != "segment") {
    throw Refusal(declared, fmt::format("was exported for the task {}, but only 'detect' and "
                                        "'segment' give upright boxes of objects",
                                        Quoted(task)));
  }
  const std::vector<OnnxPort>& outputs = declared.outputs;
  // Old exports of YOLOv5 also give each grid's raw values, with five axes.
  const auto is_grid = [](const OnnxPort& port) { return port.shape.size() == 5; };
  const std::ptrdiff_t used = std::ssize(outputs) - std::ranges::count_if(outputs, is_grid);
  if (declared.inputs.size() != 1 || used < 1 || used > 2) return std::nullopt;

  DetectorForm form{.preprocessing = {.placement = LetterboxOf(declared, settings.size),
                                      .resize = Resize::kOpenCv,
                                      .padding = 114.0F / 255},
                    .names = NamesByNumber(ParsedMetadata(declared, "names"), declared.file)};
  for (std::ptrdiff_t k = 0; k < used; ++k) form.outputs.push_back(outputs[k].name);
  const OnnxSignature model = WithRealShapes(session, form);
  const std::vector<std::int64_t>& shape = model.outputs[0].shape;
  if (shape.size() != 3 || (used == 2 && model.outputs[1].shape.size() != 4)) return std::nullopt;
  const HeadShape head{shape[1], shape[2], used == 2 ? model.outputs[1].shape[1] : 0};
  form.outputs.resize(1);  // The masks are not decoded.

  AdoptYoloFamily(ChooseYoloFamily(model, form, head, settings.family, reporter), model, head,
                  form);
  if (MetadataHas(model, "args", "'nms': true")) {
    reporter.Note(model.file.string() +
                  " was exported with nms=True, so it gives no box that "
                  "scores below the `conf` of that export, which is 0.25 by default");
  }
  return form;
}

}  // namespace frustum
