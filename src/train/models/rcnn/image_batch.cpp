#include "train/models/rcnn/image_batch.hpp"

#include <algorithm>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include "frustum/error.hpp"

namespace frustum {

ImageBatch LoadImages(std::span<const ImageSample> samples, std::size_t categories,
                      const Weights& weights) {
  const at::Device place = weights.Place();
  ImageBatch batch{.samples = samples};
  std::int64_t width = 0;
  std::int64_t height = 0;
  for (const auto& [image, objects] : samples) {
    width = std::max<std::int64_t>(width, (image.width + 31) / 32 * 32);
    height = std::max<std::int64_t>(height, (image.height + 31) / 32 * 32);
    std::vector<double> edges;
    std::vector<std::int64_t> labels;
    for (const ImageObject& object : objects) {
      if (static_cast<std::size_t>(object.category) >= categories) {
        throw Error(fmt::format("an object is of class {}, but the model has {}",
                                object.category + 1, categories));
      }
      edges.insert(edges.end(),
                   {object.box.left, object.box.top, object.box.right, object.box.bottom});
      labels.push_back(object.category + 1);
    }
    batch.boxes.push_back(at::tensor(edges).view({std::ssize(labels), 4}).to(place, at::kFloat));
    batch.labels.push_back(at::tensor(labels).to(place));
  }
  const at::Tensor pixels = at::zeros({std::ssize(samples), height, width, 3},
                                      at::TensorOptions(at::kFloat).pinned_memory(place.is_cuda()));
  for (std::int64_t k = 0; k < std::ssize(samples); ++k) {
    const ScaledImage& image = samples[k].image;
    for (std::int64_t y = 0; y < image.height; ++y) {
      std::copy_n(&image.values[3 * y * image.width], 3 * image.width,
                  pixels.data_ptr<float>() + 3 * (k * height + y) * width);
    }
  }
  batch.pixels = pixels.to(place, at::kFloat, /*non_blocking=*/true)
                     .to(ActivationType(weights.GetDevice()))
                     .permute({0, 3, 1, 2});
  return batch;
}

}  // namespace frustum
