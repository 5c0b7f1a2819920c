#include "engine/model_spec.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/road_classes.hpp"
#include "core/version.hpp"
#include "formats/weights/file_kinds.hpp"
#include "formats/weights/spec_checks.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

constexpr int kFormatVersion = 3;
// Version 1 has neither a margin nor a refiner.
constexpr std::array<std::string_view, 4> kKeysSinceVersion2{"margin", "refine_passes",
                                                             "refine_points", "refine_dense"};
constexpr std::array<std::string_view, 5> kKeysSinceVersion3{"channel_gains", "neighbourhood",
                                                             "side_gaps", "any_size", "verifies"};
constexpr double kMaxMargin = 0.2;  // What stores hold.
constexpr std::string_view kSection = "model.";
constexpr std::size_t kMaxLayers = 16;
constexpr int kMaxWidth = 4096;

void CheckWidths(std::string_view name, const std::vector<int>& widths) {
  const auto fits = [](int width) { return width >= 1 && width <= kMaxWidth; };
  RequireOption(!widths.empty() && widths.size() <= kMaxLayers && std::ranges::all_of(widths, fits),
                name, widths,
                fmt::format("1 to {} widths between 1 and {}", kMaxLayers, kMaxWidth));
}

// An architecture has only settings that are plain JSON values.
template <typename Use>
void VisitValue(const Setting& setting, const Use& use) {
  std::visit(
      [&]<typename Value>(Value* value) {
        if constexpr (std::is_arithmetic_v<Value> || std::ranges::range<Value>) use(*value);
      },
      setting.target);
}

OrderedJson ToJson(Architecture architecture) {
  OrderedJson json;
  for (const Setting& setting : architecture.Bind()) {
    VisitValue(setting, [&](auto& value) { json[setting.key.substr(kSection.size())] = value; });
  }
  return json;
}

Architecture ParseArchitecture(const nlohmann::json& json, int version) {
  Architecture architecture;
  for (const Setting& setting : architecture.Bind()) {
    const std::string key = setting.key.substr(kSection.size());
    if (version < 2 && std::ranges::count(kKeysSinceVersion2, key) > 0) continue;
    if (version < 3 && std::ranges::count(kKeysSinceVersion3, key) > 0) continue;
    VisitValue(setting, [&](auto& value) { json.at(key).get_to(value); });
  }
  return architecture;
}

}  // namespace

Settings Architecture::Bind() {
  return {{"model.channels", &channels},
          {"model.channel_gains", &channel_gains},
          {"model.center", &center},
          {"model.local", &local},
          {"model.global", &global},
          {"model.head", &head},
          {"model.class_input", &class_input},
          {"model.batch_norm", &batch_norm},
          {"model.dropout", &dropout},
          {"model.tnet_points", &tnet_points},
          {"model.tnet_dense", &tnet_dense},
          {"model.box_points", &box_points},
          {"model.box_dense", &box_dense},
          {"model.margin", &margin},
          {"model.refine_passes", &refine_passes},
          {"model.refine_points", &refine_points},
          {"model.refine_dense", &refine_dense},
          {"model.neighbourhood", &neighbourhood},
          {"model.side_gaps", &side_gaps},
          {"model.any_size", &any_size},
          {"model.verifies", &verifies}};
}

void Architecture::Check() const {
  const std::vector<std::int64_t> indices = ChannelIndices();
  const std::set<std::int64_t> distinct(indices.begin(), indices.end());
  RequireOption(
      !indices.empty() && distinct.size() == indices.size() && !distinct.contains(kNumChannels),
      "model.channels", channels,
      fmt::format("distinct names out of {}", fmt::join(kChannelNames, ", ")));
  RequireOption(channel_gains.empty() || channel_gains.size() == channels.size(),
                "model.channel_gains", channel_gains, "empty, or a number for each channel");
  for (const double gain : channel_gains)
    RequireInRange("a value of model.channel_gains", gain, 1e-3, 1e3);
  CheckWidths("model.local", local);
  CheckWidths("model.global", global);
  CheckWidths("model.head", head);
  RequireInRange("model.dropout", dropout, 0, 0.95);
  CheckWidths("model.tnet_points", tnet_points);
  CheckWidths("model.tnet_dense", tnet_dense);
  CheckWidths("model.box_points", box_points);
  CheckWidths("model.box_dense", box_dense);
  RequireInRange("model.margin", margin, 0, kMaxMargin);
  RequireInRange("model.refine_passes", refine_passes, 0, 8);
  RequireOption(!verifies || refine_passes > 0, "model.refine_passes", refine_passes,
                "at least 1 with model.verifies");
  if (refine_passes == 0) return;
  CheckWidths("model.refine_points", refine_points);
  CheckWidths("model.refine_dense", refine_dense);
}

std::vector<std::int64_t> Architecture::ChannelIndices() const {
  std::vector<std::int64_t> indices;
  indices.reserve(channels.size());
  for (const std::string& name : channels) {
    indices.push_back(std::ranges::find(kChannelNames, name) - kChannelNames.begin());
  }
  return indices;
}

std::optional<int> ModelSpec::AnyClass() const {
  const bool has_it =
      architecture.verifies && classes.size() > 1 && SameClass(classes.back(), kAnyClass);
  return has_it ? std::optional(static_cast<int>(classes.size()) - 1) : std::nullopt;
}

std::vector<std::string> ModelSpec::NamedClasses() const {
  return {classes.begin(), AnyClass() ? classes.end() - 1 : classes.end()};
}

void ModelSpec::Check() const {
  architecture.Check();
  CheckClasses(classes);
  RequireOption(size_templates.size() == classes.size(), "the number of size templates",
                size_templates.size(), "that of the classes");
  for (const std::array<double, 3>& size : size_templates) {
    for (const double side : size) RequireInRange("a side of a size template", side, 1e-3, 1e4);
  }
  RequireInRange("the near clip", near_clip, 0, 100);
}

Metadata DescribeModel(const ModelSpec& spec) {
  return {{"format", "pt"},  // What Python's safetensors users expect of PyTorch weights.
          {"kind", kPointNetKind},
          {"format_version", std::to_string(kFormatVersion)},
          {"frustum_version", kVersion},
          {"architecture", FormatJson(ToJson(spec.architecture))},
          {"classes", FormatJson(spec.classes)},
          {"size_templates", FormatJson(spec.size_templates)},
          {"near_clip", FormatJson(spec.near_clip)},
          {"input_mean", FormatJson(spec.input_mean)},
          {"input_deviation", FormatJson(spec.input_deviation)},
          {"steps_trained", FormatJson(spec.steps_trained)}};
}

bool DescribesModel(const Metadata& metadata) {
  return metadata.contains("kind") && metadata.at("kind") == kPointNetKind;
}

ModelSpec ParseModelSpec(const Metadata& metadata, const std::filesystem::path& origin) {
  RefuseOtherKinds(metadata, kPointNetKind, origin);
  if (!DescribesModel(metadata)) {
    throw InputError(origin,
                     "is not a Frustum-PointNet model of frustum's. A bare state dict can "
                     "start one: pass it to train_frustum --init");
  }
  const auto text = [&](const std::string& key) { return MetadataText(metadata, key, origin); };
  const int version = FormatVersionOf(metadata, kFormatVersion, origin);
  const auto field = [&](const std::string& key) { return ParseJson(text(key), origin); };
  return ParseCheckedSpec(origin, [&] {
    ModelSpec spec{.architecture = ParseArchitecture(field("architecture"), version)};
    field("classes").get_to(spec.classes);
    field("size_templates").get_to(spec.size_templates);
    field("near_clip").get_to(spec.near_clip);
    field("input_mean").get_to(spec.input_mean);
    field("input_deviation").get_to(spec.input_deviation);
    field("steps_trained").get_to(spec.steps_trained);
    return spec;
  });
}

}  // namespace frustum
