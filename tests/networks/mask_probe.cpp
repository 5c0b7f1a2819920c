// mask_probe MODEL ANNOTATIONS OUT [KEY=VALUE...]
//
// Writes what a Mask R-CNN computes for all images of a COCO file as one batch, for comparison with
// torchvision: the features, the proposals, RoIAlign of those and its gradient, and in training the
// losses and the gradients.

#include <iostream>

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include "train/models/rcnn/mask_rcnn.hpp"
#include "train/samples/image_data.hpp"

namespace frustum {
namespace {

void ProbeInference(const MaskRcnn& net, std::span<const ImageSample> samples, NamedTensors& out) {
  const ImageBatch batch = LoadImages(samples, net.Spec().categories.size(), net.GetWeights());
  std::vector<at::Tensor> levels = net.Features(batch, Mode::kInfer).Levels();
  for (at::Tensor& level : levels) level = level.detach().requires_grad_();
  const Pyramid features(levels);
  const std::vector<at::Tensor> proposals = net.Propose(features, batch);
  std::vector<at::Tensor> owners;
  for (std::int64_t i = 0; i < std::ssize(proposals); ++i) {
    out["proposals" + std::to_string(i)] = proposals[i];
    owners.push_back(at::full({proposals[i].size(0)}, i, at::kLong));
  }
  // Grown, so that they reach past the image and spread over the levels.
  const at::Tensor boxes = at::cat(proposals) * 3 - 40;
  out["aligned"] = features.Align({boxes, at::cat(owners)}, 7);
  out["aligned"].square().sum().backward();
  for (std::size_t k = 0; k < levels.size(); ++k) {
    out["features" + std::to_string(k)] = levels[k];
    out["align_gradient" + std::to_string(k)] = levels[k].grad();
  }
}

void Probe(std::span<char*> arguments) {
  StateDict dict = ReadStateDict(arguments[0]);
  MaskSampling sampling;
  Settings settings = dict.spec.settings.Bind();
  std::ranges::copy(sampling.Bind(), std::back_inserter(settings));
  for (const char* assignment : arguments.subspan(3)) ApplyAssignment(assignment, settings);
  MaskRcnn net(dict.spec, Device(), 0);
  net.Import(dict);

  Reporter silent;
  const ImageData data = LoadImageData({.train = {arguments[1]}}, silent);
  std::vector<ImageSample> samples;
  for (std::size_t i = 0; i < data.train.Size(); ++i) {
    const auto [image, objects] = data.train.Read(i);
    samples.push_back(MakeImageSample(image, objects, dict.spec.settings.min_size,
                                      dict.spec.settings.max_size, /*mirror=*/false));
  }
  NamedTensors out;
  ProbeInference(net, samples, out);
  const std::vector<LossTerm> terms = net.Loss(samples, sampling);
  SumOf(terms).backward();
  for (const auto& [name, value] : terms) out["loss/" + std::string(name)] = value;
  for (const auto& [name, tensor] : net.GetWeights().Tensors()) {
    if (tensor.grad().defined()) out["gradient/" + name] = tensor.grad();
  }
  WriteSafetensors(arguments[2], {Export(out), {}});
}

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) try {
  if (argc < 4) return 2;
  frustum::Probe({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
