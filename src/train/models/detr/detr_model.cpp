#include "train/models/detr/detr_model.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <ATen/Parallel.h>

#include "core/options.hpp"
#include "geometry/boxes.hpp"
#include "geometry/smooth_resize.hpp"
#include "io/settings.hpp"
#include "train/models/detr/detr_net.hpp"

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

class DetrModel : public ImageModel {
 public:
  DetrModel(const DetrFiles& files, const DetrSettings& settings, const Device& device)
      : settings_(settings),
        categories_(files.categories),
        is_on_gpu_(device.cuda_index),
        net_(files, device) {}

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
    at::init_num_threads();  // Applies the process's count to this thread.
    const Placement placement =
        Place({images[0]->width, images[0]->height}, settings_.preprocessing.placement);
    const auto [width, height] = placement.scaled;
    std::vector<Image> resized;
    for (const Image* image : images)
      resized.push_back(ResizeSmoothly(*image, width, height, Rounding::kTorchvision));
    std::unique_lock lock(mutex_, std::defer_lock);
    if (is_on_gpu_) lock.lock();
    const auto [probabilities, boxes] =
        net_.Forward(resized, placement.canvas, settings_.preprocessing);
    if (!AreFinite({{"classes", probabilities}, {"boxes", boxes}}))
      throw Error("the detector's output is not finite");
    std::vector<std::vector<ImageObject>> found;
    for (const Image* image : images) {
      found.push_back(
          Decode(probabilities[std::ssize(found)], boxes[std::ssize(found)], placement, *image));
    }
    return found;
  }

  std::vector<ImageObject> Decode(const at::Tensor& probabilities, const at::Tensor& boxes,
                                  const Placement& placement, const Image& image) const {
    const auto [scores, classes] = probabilities.slice(1, 0, -1).max(1);
    // The canvas's size, in the image's pixels.
    const double width = 1.0 * image.width * placement.canvas.width / placement.scaled.width;
    const double height = 1.0 * image.height * placement.canvas.height / placement.scaled.height;
    std::vector<ImageObject> objects;
    const auto rows = boxes.accessor<float, 2>();
    for (std::int64_t query = 0; query < boxes.size(0); ++query) {
      const double score = scores.const_data_ptr<float>()[query];
      const auto row = rows[query];
      const Box2d box =
          Intersection({(row[0] - row[2] / 2) * width, (row[1] - row[3] / 2) * height,
                        (row[0] + row[2] / 2) * width, (row[1] + row[3] / 2) * height},
                       {0, 0, 1.0 * image.width, 1.0 * image.height});
      if (score <= settings_.min_score || box.IsEmpty()) continue;
      objects.push_back(
          {.category = static_cast<int>(classes.const_data_ptr<std::int64_t>()[query]),
           .box = box,
           .score = score,
           .area = box.Area()});
    }
    std::ranges::stable_sort(objects, std::greater(), &ImageObject::score);
    return objects;
  }

  DetrSettings settings_;
  std::vector<Category> categories_;
  bool is_on_gpu_;
  DetrNet net_;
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
