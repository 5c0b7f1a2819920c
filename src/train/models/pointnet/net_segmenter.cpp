#include "train/models/pointnet/net_segmenter.hpp"

#include <fmt/format.h>

#include "engine/engine.hpp"
#include "train/models/pointnet/batch_segmenter.hpp"
#include "train/models/pointnet/plain_segmenter.hpp"

namespace frustum {

std::unique_ptr<SpecSegmenter> MakeSegmenter(std::shared_ptr<const FrustumNet> net,
                                             Reporter* reporter) {
  const Device device = net->GetWeights().GetDevice();
  if (!device.fused) return std::make_unique<PlainSegmenter>(std::move(net));
  FoldedModel model = FoldModel(net->Spec(), net->GetWeights().Export(), "the model");
  if (device.UsesEngine()) {
    return std::make_unique<Engine>(std::move(model), ChooseStripKernel(device.bf16));
  }
  Reporter silent;
  Reporter& listener = reporter != nullptr ? *reporter : silent;
  std::unique_ptr<BatchSegmenter> fused;
  try {
    CheckStages(model, device);
    fused = std::make_unique<BatchSegmenter>(model, device);
  } catch (const Error& error) {
    listener.Warn(fmt::format("{}. Using LibTorch's operations, as --no-fused does", error.what()));
    return std::make_unique<PlainSegmenter>(std::move(net));
  }
  if (!UsesGpuKernels(device)) return fused;
  for (const std::string& chain : fused->Unfused()) {
    listener.Warn(fmt::format("{} has no fused kernel for the layers of {}, so inference is slower",
                              device.Name(), chain));
  }
  return fused;
}

std::unique_ptr<SpecSegmenter> LoadSegmenter(const std::filesystem::path& path,
                                             const Device& device, Reporter* reporter) {
  const TensorFile file = ReadSafetensors(path);
  auto net = std::make_shared<FrustumNet>(ParseModelSpec(file.metadata, path), device, /*seed=*/0);
  net->Import(file, path);
  return MakeSegmenter(std::move(net), reporter);
}

}  // namespace frustum
