#include "train/models/rcnn/region_heads.hpp"

#include <cmath>

#include <ATen/ops/linear.h>
#include <fmt/format.h>

#include "geometry/box_masks.hpp"
#include "train/models/rcnn/backbone.hpp"

namespace frustum {
namespace {

constexpr std::int64_t kBoxSide = 7;
constexpr std::int64_t kMaskSide = kBoxMaskSide / 2;
constexpr std::int64_t kDenseWidth = 1024;

// With PyTorch's first weights.
Conv::Shape Dense(std::int64_t inputs, std::int64_t outputs) {
  return {inputs, outputs, 0, 1, 1 / std::sqrt(3.0 * static_cast<double>(inputs))};
}

std::vector<const Conv*> FourConvolutions(ConvStore& store, std::string_view head, bool has_norm) {
  std::vector<const Conv*> layers(4);
  for (std::size_t k = 0; k < layers.size(); ++k) {
    layers[k] = store.AddNumbered(fmt::format("roi_heads.{}.{}", head, k),
                                  {kFeatureWidth, kFeatureWidth, 3}, has_norm);
  }
  return layers;
}

at::Tensor Run(const std::vector<const Conv*>& layers, at::Tensor x, Mode mode) {
  for (const Conv* layer : layers) x = layer->Forward(x, mode).relu_();
  return x;
}

}  // namespace

BoxHead::BoxHead(ConvStore& store, const MaskSettings& settings, std::int64_t slots)
    : logits_(store.Add("roi_heads.box_predictor.cls_score", Dense(kDenseWidth, slots))),
      offsets_(store.Add("roi_heads.box_predictor.bbox_pred", Dense(kDenseWidth, 4 * slots))) {
  const Conv::Shape first = Dense(kFeatureWidth * kBoxSide * kBoxSide, kDenseWidth);
  if (settings.IsV2()) {
    convolutions_ = FourConvolutions(store, "box_head", /*has_norm=*/true);
    dense_ = {store.Add("roi_heads.box_head.5", first)};
  } else {
    dense_ = {store.Add("roi_heads.box_head.fc6", first),
              store.Add("roi_heads.box_head.fc7", Dense(kDenseWidth, kDenseWidth))};
  }
}

BoxHead::Outputs BoxHead::Forward(const Pyramid& features, const Regions& regions,
                                  Mode mode) const {
  const at::Tensor patches = Run(convolutions_, features.Align(regions, kBoxSide), mode);
  const at::Tensor hidden = Run(dense_, patches.flatten(1), mode).to(at::kFloat);
  return {logits_->Forward(hidden, mode), offsets_->Forward(hidden, mode).unflatten(1, {-1, 4})};
}

MaskHead::MaskHead(ConvStore& store, const MaskSettings& settings, std::int64_t slots)
    : convolutions_(FourConvolutions(store, "mask_head", settings.IsV2())),
      enlarge_(store.Add("roi_heads.mask_predictor.conv5_mask", {kFeatureWidth, kFeatureWidth, 2})),
      logits_(store.Add("roi_heads.mask_predictor.mask_fcn_logits", {kFeatureWidth, slots, 1})) {}

at::Tensor MaskHead::Forward(const Pyramid& features, const Regions& regions,
                             const at::Tensor& slots, Mode mode) const {
  const at::Tensor cells =
      Run(convolutions_, features.Align(regions, kMaskSide), mode).permute({0, 2, 3, 1});
  // A transposed convolution of 2 x 2 with a stride of 2 maps each cell to four of its own. Its
  // weight is inputs x outputs x 2 x 2.
  const auto [weight, bias] = enlarge_->Affine(cells.scalar_type());
  const at::Tensor hidden =
      at::linear(cells.flatten(0, 2), weight.permute({2, 3, 1, 0}).flatten(0, 2), bias.repeat(4))
          .relu_()
          .view({slots.size(0), -1, kFeatureWidth});
  const auto [rows, offsets] = logits_->Affine(cells.scalar_type());
  const at::Tensor logits =
      hidden.bmm(rows.flatten(1).index_select(0, slots).unsqueeze(2)).to(at::kFloat) +
      offsets.index_select(0, slots).view({-1, 1, 1});
  return logits.view({-1, kMaskSide, kMaskSide, 2, 2})
      .transpose(2, 3)
      .reshape({-1, kBoxMaskSide, kBoxMaskSide});
}

}  // namespace frustum
