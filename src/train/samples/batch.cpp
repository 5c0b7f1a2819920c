#include "train/samples/batch.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "frustum/error.hpp"
#include "geometry/boxes.hpp"
#include "geometry/heading_code.hpp"

namespace frustum {
namespace {

enum RandomPurpose : std::uint8_t { kOrder = 1, kAugment = 2 };

void IgnoreBand(KittiBox box, double band, std::span<const FrustumPoint> points,
                std::span<std::int64_t> labels) {
  box.bottom_center.y() += band;
  for (double* side : {&box.length, &box.width, &box.height}) *side += 2 * band;
  const BoxInterior near(box);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (labels[i] == 0 && near.Contains(Eigen::Vector3f::Map(points[i].data()).cast<double>())) {
      labels[i] = kIgnoreLabel;
    }
  }
}

// What is wrong with the values of a sample, if anything. Stores check the labels and the classes.
std::string_view FaultOf(const KittiBox& box, std::span<const FrustumPoint> points) {
  // Far beyond any sensor, and far below what overflows when it is squared.
  constexpr float kLimit = 1e6;
  const auto values = Eigen::ArrayXf::Map(points[0].data(), std::ssize(points) * kNumChannels);
  if (!(values.abs().maxCoeff<Eigen::PropagateNaN>() < kLimit)) {
    return "a point has a value beyond a million";
  }
  if (!(box.Center().norm() < kLimit && std::isfinite(box.heading))) {
    return "its 3D box is more than a million metres away";
  }
  if (!(box.Size().minCoeff() > 1 / kLimit && box.Size().maxCoeff() < kLimit)) {
    return "a side of its 3D box is not between a millionth of a metre and a million";
  }
  return {};
}

}  // namespace

SampleOrder::SampleOrder(std::span<const WeightedRun> runs, const BatchOptions& options)
    : seed_(options.seed), batch_size_(options.batch_size) {
  std::size_t first = 0;
  for (const WeightedRun& run : runs) {
    if (run.count > 0 && run.weight > 0) {
      sources_.push_back({first, run.weight, std::vector<std::size_t>(run.count)});
    }
    first += run.count;
  }
  if (sources_.empty()) throw Error("there are no objects to draw batches from");
  double later_weights = 0;
  for (Source& source : std::views::reverse(sources_)) {
    later_weights += source.share;
    source.share /= later_weights;
  }
}

std::vector<std::size_t> SampleOrder::ObjectsOf(std::size_t step) {
  std::vector<std::size_t> objects(batch_size_);
  for (std::size_t i = 0; i < batch_size_; ++i) objects[i] = ObjectOf(step * batch_size_ + i);
  return objects;
}

// Bresenham's rule: of n samples a source takes floor(n * share), and passes the others on.
std::size_t SampleOrder::ObjectOf(std::size_t sample) {
  for (Source& source : std::span(sources_).first(sources_.size() - 1)) {
    const auto taken = [&](std::size_t samples) {
      return static_cast<std::size_t>(static_cast<double>(samples) * source.share);
    };
    if (taken(sample + 1) > taken(sample)) return Take(source, taken(sample));
    sample -= taken(sample);
  }
  return Take(sources_.back(), sample);
}

std::size_t SampleOrder::Take(Source& source, std::size_t turn) const {
  if (const std::size_t epoch = turn / source.order.size(); epoch != source.epoch) {
    source.epoch = epoch;
    std::iota(source.order.begin(), source.order.end(), source.first);
    Random({seed_ + source.first, kOrder, epoch}).Shuffle(source.order);
  }
  return source.order[turn % source.order.size()];
}

void FillBatch(const ObjectSet& objects, std::span<const std::size_t> indices, std::size_t step,
               const BatchOptions& options, const BatchBuffers& buffers) {
  const std::size_t count = options.points;
  const auto all = static_cast<int>(indices.size());
  const std::size_t first = options.part.First(all);
  indices = indices.subspan(first, options.part.Size(all));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const TrainingObject object = objects.Read(indices[i]);
    const std::span points = buffers.points.subspan(i * count, count);
    const std::span labels = buffers.labels.subspan(i * count, count);
    Random random({options.seed, kAugment, step * options.batch_size + first + i});
    const KittiBox box = DrawSample(object, options.augment, random, points, labels, options.view,
                                    buffers.sides.empty() ? nullptr : &buffers.sides[i]);
    if (const std::string_view fault = FaultOf(box, points); !fault.empty()) {
      throw InputError(objects.Id(indices[i]), fault);
    }
    if (options.ignore_band > 0) IgnoreBand(box, options.ignore_band, points, labels);
    const HeadingCode heading = EncodeHeading(box.heading);
    buffers.classes[i] = DrawGivenClass(object, objects.Classes(), options.augment, random);
    if (!buffers.true_classes.empty()) buffers.true_classes[i] = object.record.class_index;
    Eigen::Vector3f::Map(&buffers.centers[3 * i]) = box.Center().cast<float>();
    Eigen::Vector3f::Map(&buffers.sizes[3 * i]) = box.Size().cast<float>();
    buffers.heading_bins[i] = heading.bin;
    buffers.heading_residuals[i] = static_cast<float>(heading.residual);
  }
}

}  // namespace frustum
