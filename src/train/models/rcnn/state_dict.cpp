#include "train/models/rcnn/state_dict.hpp"

#include <fmt/format.h>

#include "core/classes.hpp"
#include "formats/weights/file_kinds.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

using Tensors = std::map<std::string, StoredTensor>;

constexpr std::int64_t kCocoSlots = 91;

// Pairs of a start that older releases of torchvision, or wrappers of a model, have, and today's.
std::vector<std::pair<std::string, std::string>> Renamings() {
  std::vector<std::pair<std::string, std::string>> pairs{
      {"module.", ""}, {"_orig_mod.", ""}, {"model.", ""}};
  for (const char* end : {"weight", "bias"}) {
    pairs.emplace_back(fmt::format("rpn.head.conv.{}", end),
                       fmt::format("rpn.head.conv.0.0.{}", end));
    for (int i = 0; i < 4; ++i) {
      for (const char* blocks : {"inner", "layer"}) {
        pairs.emplace_back(fmt::format("backbone.fpn.{}_blocks.{}.{}", blocks, i, end),
                           fmt::format("backbone.fpn.{}_blocks.{}.0.{}", blocks, i, end));
      }
      pairs.emplace_back(fmt::format("roi_heads.mask_head.mask_fcn{}.{}", i + 1, end),
                         fmt::format("roi_heads.mask_head.{}.0.{}", i, end));
    }
  }
  return pairs;
}

Tensors Renamed(Tensors stored) {
  const auto renamings = Renamings();
  Tensors tensors;
  for (auto& [key, tensor] : stored) {
    std::string name = key;
    for (const auto& [old_start, start] : renamings) {
      if (name.starts_with(old_start)) name.replace(0, old_start.size(), start);
    }
    tensors[name] = std::move(tensor);
  }
  return tensors;
}

Tensors AsBackbone(Tensors stored) {
  Tensors tensors;
  for (auto& [name, tensor] : stored) {
    if (!name.starts_with("fc.")) tensors["backbone.body." + name] = std::move(tensor);
  }
  return tensors;
}

std::string BackboneOf(const Tensors& tensors) {
  if (tensors.contains("backbone.body.layer1.0.conv3.weight")) return "resnet50";
  return tensors.contains("backbone.body.layer1.2.conv1.weight") ? "resnet34" : "resnet18";
}

std::vector<Category> CategoriesOf(std::int64_t slots) {
  std::vector<Category> categories;
  const std::vector<std::string> names =
      slots == kCocoSlots ? CocoClassesById() : std::vector<std::string>(slots);
  for (int id = 1; id < slots; ++id) categories.push_back({names[id], id});
  return categories;
}

void ReadHeads(StateDict& dict, bool counts_batches) {
  const auto scores = dict.tensors.find("roi_heads.box_predictor.cls_score.bias");
  if (scores == dict.tensors.end() || scores->second.shape.size() != 1 ||
      scores->second.shape[0] < 2 || scores->second.shape[0] > std::int64_t{kMaxCategories} + 1) {
    throw InputError(dict.origin, "is neither a Mask R-CNN with a ResNet, nor an ImageNet ResNet");
  }
  MaskSettings& settings = dict.spec.settings;
  settings.variant = dict.tensors.contains("rpn.head.conv.1.0.weight") ? "v2" : "v1";
  settings.frozen_norm = !settings.IsV2();
  dict.spec.categories = CategoriesOf(scores->second.shape[0]);
  // The published COCO weights of v1, whose norms are frozen and so count no batches, were trained
  // with no epsilon.
  if (!settings.IsV2() && settings.backbone == "resnet50" && !counts_batches &&
      scores->second.shape[0] == kCocoSlots) {
    settings.norm_epsilon = 0;
  }
}

}  // namespace

StateDict ReadStateDict(const std::filesystem::path& path) {
  if (LowerExtension(path) == ".pth" || LowerExtension(path) == ".pt") {
    throw InputError(path,
                     "is in PyTorch's own format: convert torchvision's weights with "
                     "scripts/convert_pth.py, and a YOLO with yolo export format=onnx");
  }
  TensorFile file = ReadSafetensors(path);
  RefuseOtherKinds(file.metadata, kMaskRcnnKind, path);
  StateDict dict{path, Renamed(std::move(file.tensors))};
  const bool counts_batches = std::erase_if(dict.tensors, [](const Tensors::value_type& entry) {
                                return entry.first.ends_with(".num_batches_tracked");
                              }) > 0;
  dict.is_ours = DescribesMaskModel(file.metadata);
  if (dict.is_ours) {
    dict.spec = ParseMaskSpec(file.metadata, path);
    return dict;
  }
  dict.is_only_backbone = dict.tensors.contains("layer1.0.conv1.weight");
  if (dict.is_only_backbone) dict.tensors = AsBackbone(std::move(dict.tensors));
  dict.spec.settings.backbone = BackboneOf(dict.tensors);
  if (!dict.is_only_backbone) ReadHeads(dict, counts_batches);
  return dict;
}

}  // namespace frustum
