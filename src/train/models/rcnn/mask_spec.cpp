#include "train/models/rcnn/mask_spec.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "core/version.hpp"
#include "formats/weights/file_kinds.hpp"
#include "formats/weights/spec_checks.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

constexpr int kMaskFormatVersion = 1;

bool AreWithin(const std::vector<double>& values, double low, double high) {
  return !values.empty() && values.size() <= 25 &&
         std::ranges::all_of(values, [&](double value) { return value >= low && value <= high; });
}

}  // namespace

Settings MaskSettings::Bind() {
  return {{"model.backbone", &backbone},
          {"model.variant", &variant},
          {"model.frozen_norm", &frozen_norm},
          {"model.norm_epsilon", &norm_epsilon},
          {"model.trainable_stages", &trainable_stages},
          {"model.anchor_sizes", &anchor_sizes},
          {"model.anchor_ratios", &anchor_ratios},
          {"image.min_size", &min_size},
          {"image.max_size", &max_size},
          {"detect.proposals", &proposals},
          {"detect.min_score", &min_score},
          {"detect.nms", &nms},
          {"detect.max_objects", &max_objects}};
}

void MaskSettings::Check() const {
  RequireOption(backbone == "resnet18" || backbone == "resnet34" || backbone == "resnet50",
                "model.backbone", backbone, "resnet18, resnet34 or resnet50");
  RequireOption(variant == "v1" || IsV2(), "model.variant", variant, "v1 or v2");
  RequireInRange("model.norm_epsilon", norm_epsilon, 0, 1);
  RequireInRange("model.trainable_stages", trainable_stages, 0, 5);
  RequireOption(AreWithin(anchor_sizes, 4, 4096) && anchor_sizes.size() % kPyramidLevels == 0,
                "model.anchor_sizes", anchor_sizes,
                "from 4 to 4096, and equally many, up to 5, for each of the 5 levels");
  RequireOption(AreWithin(anchor_ratios, 0.1, 10), "model.anchor_ratios", anchor_ratios,
                "up to 25 numbers from 0.1 to 10");
  RequireInRange("image.min_size", min_size, 32, 4096);
  RequireInRange("image.max_size", max_size, 32, 8192);
  RequireInRange("detect.proposals", proposals, 1, 10'000);
  RequireInRange("detect.min_score", min_score, 0, 1);
  RequireInRange("detect.nms", nms, 0, 1);
  RequireInRange("detect.max_objects", max_objects, 1, 10'000);
}

std::vector<int> MaskSettings::StageBlocks() const {
  return backbone == "resnet18" ? std::vector{2, 2, 2, 2} : std::vector{3, 4, 6, 3};
}

std::int64_t MaskSettings::AnchorsPerCell() const {
  return std::ssize(anchor_sizes) / kPyramidLevels * std::ssize(anchor_ratios);
}

Settings MaskSampling::Bind() {
  return {{"sampling.proposals", &proposals},
          {"sampling.anchors", &anchors},
          {"sampling.regions", &regions}};
}

void MaskSampling::Check() const {
  RequireInRange("sampling.proposals", proposals, 1, 10'000);
  RequireInRange("sampling.anchors", anchors, 2, 100'000);
  RequireInRange("sampling.regions", regions, 4, 10'000);
}

void MaskSpec::Check() const {
  settings.Check();
  RequireInRange("the number of classes", categories.size(), 1, kMaxCategories);
}

std::map<std::string, std::string> DescribeMaskModel(MaskSpec spec) {
  OrderedJson categories = OrderedJson::array();
  for (const auto& [name, id] : spec.categories) categories.push_back({{"id", id}, {"name", name}});
  return {{"format", "pt"},
          {"kind", kMaskRcnnKind},
          {"format_version", std::to_string(kMaskFormatVersion)},
          {"frustum_version", kVersion},
          {"settings", FormatToml(kMaskFormatVersion, spec.settings.Bind())},
          {"categories", FormatJson(categories)},
          {"has_masks", FormatJson(spec.has_masks)},
          {"steps_trained", FormatJson(spec.steps_trained)}};
}

bool DescribesMaskModel(const std::map<std::string, std::string>& metadata) {
  return metadata.contains("kind") && metadata.at("kind") == kMaskRcnnKind;
}

MaskSpec ParseMaskSpec(const std::map<std::string, std::string>& metadata,
                       const std::filesystem::path& origin) {
  RefuseOtherKinds(metadata, kMaskRcnnKind, origin);
  if (!DescribesMaskModel(metadata)) throw InputError(origin, "is not of a Mask R-CNN");
  const auto text = [&](const std::string& key) { return MetadataText(metadata, key, origin); };
  FormatVersionOf(metadata, kMaskFormatVersion, origin);
  return ParseCheckedSpec(origin, [&] {
    MaskSpec spec;
    ApplyToml(text("settings"), origin, kMaskFormatVersion, spec.settings.Bind());
    for (const nlohmann::json& entry : ParseJson(text("categories"), origin)) {
      spec.categories.push_back({entry.at("name"), entry.at("id")});
    }
    ParseJson(text("has_masks"), origin).get_to(spec.has_masks);
    ParseJson(text("steps_trained"), origin).get_to(spec.steps_trained);
    return spec;
  });
}

}  // namespace frustum
