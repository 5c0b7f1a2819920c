#include "dataset/batch.hpp"

#include <numeric>

#include "frustum/error.hpp"
#include "geometry/heading_code.hpp"

namespace frustum {
namespace {

enum RandomPurpose : std::uint8_t { kOrder = 1, kAugment = 2 };

}  // namespace

SampleOrder::SampleOrder(std::size_t object_count, const BatchOptions& options)
    : seed_(options.seed), batch_size_(options.batch_size), order_(object_count) {
  if (object_count == 0) throw Error("there are no objects to draw batches from");
}

std::vector<std::size_t> SampleOrder::ObjectsOf(std::size_t step) {
  std::vector<std::size_t> objects;
  for (std::size_t sample = step * batch_size_; sample < (step + 1) * batch_size_; ++sample) {
    if (const std::size_t epoch = sample / order_.size(); epoch != epoch_) {
      epoch_ = epoch;
      std::iota(order_.begin(), order_.end(), 0);
      Random({seed_, kOrder, epoch}).Shuffle(order_);
    }
    objects.push_back(order_[sample % order_.size()]);
  }
  return objects;
}

void FillBatch(const ObjectSet& objects, std::span<const std::size_t> indices, std::size_t step,
               const BatchOptions& options, const BatchBuffers& buffers) {
  const std::size_t count = options.points;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const TrainingObject object = objects.Read(indices[i]);
    Random random({options.seed, kAugment, step * options.batch_size + i});
    const Box3d box =
        DrawSample(object, options.augment, random, buffers.points.subspan(i * count, count),
                   buffers.labels.subspan(i * count, count));
    const HeadingCode heading = EncodeHeading(box.heading);
    buffers.classes[i] = object.record.class_index;
    Eigen::Vector3f::Map(&buffers.centers[3 * i]) = box.Center().cast<float>();
    Eigen::Vector3f::Map(&buffers.sizes[3 * i]) = box.Size().cast<float>();
    buffers.heading_bins[i] = heading.bin;
    buffers.heading_residuals[i] = static_cast<float>(heading.residual);
  }
}

}  // namespace frustum
