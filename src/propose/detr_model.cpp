#include "propose/detr_model.hpp"

#include <array>
#include <map>
#include <mutex>

#include "core/options.hpp"
#include "engine/layers/bf16_matrices.hpp"
#include "engine/torch_extension.hpp"
#include "geometry/smooth_resize.hpp"
#include "io/settings.hpp"
#include "propose/decoding.hpp"

namespace frustum {
namespace {

// It bounds a GPU's memory. Each image takes about 300 MB.
constexpr std::size_t kMostImagesTogether = 8;

struct DetrSettings {
  Preprocessing preprocessing;
  double min_score = 0.5;

  void Apply(const ImageModelOptions& options) {
    if (options.size) preprocessing.placement.SetLongestSide(*options.size);
    for (const std::string& assignment : options.assignments) {
      ApplyAssignment(assignment, {{"detect.min_score", &min_score}});
    }
    RequireInRange("detect.min_score", min_score, 0, 1);
  }
};

std::unique_ptr<DetrNetwork> LoadDetrNetwork(const DetrFiles& files, const Device& device) {
  if (!device.UsesEngine()) return LoadExtension<TorchInference>().load_detr(files, device);
  return LoadEngineDetr(files, device.bf16 ? PackInBf16 : PackInFp32);
}

class DetrModel : public ImageModel {
 public:
  DetrModel(const DetrFiles& files, const DetrSettings& settings, const Device& device)
      : preprocessing_(settings.preprocessing),
        decoding_{OutputLayout::kSoftmaxLogits, static_cast<int>(files.categories.size()),
                  settings.min_score},
        weights_path_(files.weights_path),
        categories_(files.categories),
        is_on_gpu_(device.cuda_index),
        network_(LoadDetrNetwork(files, device)) {}

  const std::vector<Category>& Categories() const override { return categories_; }
  bool HasMasks() const override { return false; }

  std::vector<ImageObject> Find(const Image& image, bool /*with_masks*/) const override {
    return FindTogether(std::array{&image})[0];
  }

  // A CPU is fastest with an image on each core. Images of different sizes are never padded into
  // one batch, which would change their boxes.
  std::vector<std::vector<ImageObject>> FindAll(
      std::span<const Image* const> images) const override {
    if (!is_on_gpu_) return ImageModel::FindAll(images);
    std::map<std::tuple<int, int, std::size_t>, std::vector<std::size_t>> batches;
    for (std::size_t k = 0; k < images.size(); ++k) {
      batches[{images[k]->width, images[k]->height, k / kMostImagesTogether}].push_back(k);
    }
    std::vector<std::vector<ImageObject>> found(images.size());
    for (const auto& [size, places] : batches) {
      std::vector<const Image*> batch;
      for (const std::size_t k : places) batch.push_back(images[k]);
      std::vector<std::vector<ImageObject>> of_batch = FindTogether(batch);
      for (std::size_t k = 0; k < places.size(); ++k) found[places[k]] = std::move(of_batch[k]);
    }
    return found;
  }

 private:
  std::vector<std::vector<ImageObject>> FindTogether(std::span<const Image* const> images) const {
    const Placement placement =
        Place({images[0]->width, images[0]->height}, preprocessing_.placement);
    const auto [width, height] = placement.scaled;
    std::vector<Image> resized;
    for (const Image* image : images)
      resized.push_back(ResizeSmoothly(*image, width, height, Rounding::kTorchvision));
    std::unique_lock lock(mutex_, std::defer_lock);
    if (is_on_gpu_) lock.lock();
    std::vector<std::vector<ImageObject>> found;
    for (const DetrOutputs& outputs : network_->Run({resized, placement.canvas, preprocessing_})) {
      found.push_back(
          ObjectsInImage(DecodeOutputs(outputs, decoding_, placement.canvas, weights_path_),
                         placement, *images[found.size()], categories_));
    }
    return found;
  }

  Preprocessing preprocessing_;
  Decoding decoding_;
  std::filesystem::path weights_path_;
  std::vector<Category> categories_;
  bool is_on_gpu_;
  std::unique_ptr<DetrNetwork> network_;
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<ImageModel> LoadDetr(const std::filesystem::path& folder,
                                     const ImageModelOptions& options, const Device& device) {
  DetrFiles files = ReadDetrFiles(folder);
  DetrSettings settings{files.preprocessing};
  settings.Apply(options);
  options.Name(files.categories, folder);
  return std::make_unique<DetrModel>(files, settings, device);
}

}  // namespace frustum
