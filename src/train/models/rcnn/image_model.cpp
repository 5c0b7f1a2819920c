#include "train/models/rcnn/image_model.hpp"

#include <mutex>

#include <ATen/Parallel.h>

#include "train/models/rcnn/mask_rcnn.hpp"

namespace frustum {
namespace {

class NetImageModel : public ImageModel {
 public:
  NetImageModel(StateDict dict, const Device& device) : net_(dict.spec, device, /*seed=*/0) {
    net_.Import(std::move(dict));
    net_.Fold();
  }

  const std::vector<Category>& Categories() const override { return net_.Spec().categories; }
  bool HasMasks() const override { return net_.Spec().has_masks; }

  std::vector<ImageObject> Find(const Image& image, bool with_masks) const override {
    at::init_num_threads();  // Applies the process's count to this thread.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (net_.GetWeights().GetDevice().cuda_index) lock.lock();
    return net_.Find(image, with_masks);
  }

 private:
  MaskRcnn net_;
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<ImageModel> LoadImageModel(const std::filesystem::path& path,
                                           const ImageModelOptions& options, const Device& device) {
  StateDict dict = ReadStateDict(path);
  if (dict.is_only_backbone) {
    throw InputError(path, "is only a backbone: train a model from it with train_mask_rcnn --init");
  }
  if (MaskSettings& settings = dict.spec.settings; options.size) {
    settings.min_size = std::max(settings.min_size * *options.size / settings.max_size, 32);
    settings.max_size = *options.size;
  }
  for (const std::string& assignment : options.assignments) {
    ApplyAssignment(assignment, dict.spec.settings.Bind());
  }
  options.Name(dict.spec.categories, path);
  return std::make_unique<NetImageModel>(std::move(dict), device);
}

}  // namespace frustum
