#include "train/training/tracks/labelled_track.hpp"

#include <algorithm>

#include "core/road_classes.hpp"
#include "core/upright.hpp"
#include "eval/drive_scores.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

using tracking::RelativeBox;
using tracking::SamplePoint;
using tracking::TrackView;

constexpr int kFirstSmallClass = 4;  // In RoadClasses(), the vehicles come first.

// Moves everything but the track's own box: by `scale` along each axis, and then by `shift`.
void Displace(const Eigen::Array3f& scale, const Eigen::Array3f& shift, LabelledTrack& track) {
  const auto move = [&](Eigen::Vector3f& place) { place = place.array() * scale + shift; };
  const auto move_box = [&](RelativeBox& box) {
    move(box.center);
    box.size.array() *= scale.abs();
    box.yaw *= scale.x() * scale.y() < 0 ? -1.0F : 1.0F;
    box.yaw += scale.x() < 0 ? static_cast<float>(kPi) : 0;
  };
  track.sample.size.array() *= scale.abs();
  std::ranges::for_each(track.truths, move_box);
  for (TrackView& view : track.sample.views) {
    view.lidar.array() *= scale.head<2>();
    view.velocity.array() *= scale.head<2>();
    move_box(view.observed);
    move(view.low);
    move(view.high);
    std::tie(view.low, view.high) = std::pair<Eigen::Vector3f, Eigen::Vector3f>(
        view.low.cwiseMin(view.high), view.low.cwiseMax(view.high));
    for (SamplePoint& point : view.points) {
      point.millimetres =
          (point.millimetres.cast<float>().array() * scale + 1000 * shift).cast<std::int16_t>();
    }
  }
}

Eigen::Array3f DrawNormal(const Eigen::Array3f& sigmas, Random& random) {
  return sigmas.unaryExpr([&](float sigma) { return static_cast<float>(random.Normal(0, sigma)); });
}

// A model that was tuned to looser or tighter labels gives such boxes, and the refiner is to follow
// it. Most data sets also leave some room around people and small things, which no model foresees.
void Restyle(Random& random, LabelledTrack& track) {
  const Eigen::Array3f style = random.Chance(0.5)
                                   ? DrawNormal({0.05F, 0.07F, 0.03F}, random).exp().eval()
                                   : Eigen::Array3f::Ones();
  const auto room = static_cast<float>(
      track.true_class >= kFirstSmallClass && random.Chance(0.7) ? random.Uniform(0, 0.3) : 0);
  track.sample.size.array() *= style;
  for (TrackView& view : track.sample.views) view.observed.size.array() *= style;
  for (RelativeBox& truth : track.truths) {
    if (!truth.size.isZero(0))
      truth.size = truth.size.array() * style + room * Eigen::Array3f(0.6F, 1, 0.3F);
  }
}

LidarBox ToLidarBox(const RelativeBox& box) {
  return {box.center.cast<double>(), box.size.cast<double>(), YawAxes(box.yaw)};
}

}  // namespace

void Augment(Random& random, LabelledTrack& track) {
  tracking::TrackSample& sample = track.sample;
  const auto sign = [&](double chance) { return random.Chance(chance) ? -1.0F : 1.0F; };
  const float front = sign(0.15);
  const Eigen::Array3f scale =
      Eigen::Array3f(front, sign(0.5), 1) * DrawNormal({0.03F, 0.03F, 0.03F}, random).exp();
  // On real scans, the labeller's boxes are off in the same way in every frame.
  Eigen::Array3f shift = Eigen::Array3f::Zero();
  if (random.Chance(0.4)) shift = DrawNormal(sample.size.array().sqrt() * 0.04F, random);
  Displace(scale, shift, track);
  Restyle(random, track);
  const double loss = random.Chance(0.3) ? random.Uniform(0, 0.5) : 0;
  const bool has_owners = random.Chance(0.9);
  const bool has_class = random.Chance(0.97);
  if (!has_class) sample.class_index = -1;
  for (TrackView& view : sample.views) {
    view.observed.center.array() -= shift;
    if (loss > 0)
      std::erase_if(view.points, [&](const SamplePoint&) { return random.Chance(loss); });
    if (!has_class) view.class_index = -1;
    if (has_owners) continue;
    view.low = view.high;
    for (SamplePoint& point : view.points) point.owner = SamplePoint::Owner::kNone;
  }
}

bool IsCounted(const TrackView& view) {
  constexpr int kLeastCountedPoints = 10;
  return view.points_inside >= kLeastCountedPoints && view.lidar.norm() <= kRangeBands.back();
}

TrackScore ScoreTrack(const LabelledTrack& track, const tracking::Refinement& refined) {
  static const std::vector<std::string> kClasses = RoadClasses();
  TrackScore counted;
  TrackScore all;
  for (std::size_t k = 0; k < track.truths.size(); ++k) {
    const TrackView& view = track.sample.views[k];
    ObjectMatch match;
    if (track.IsObject() && !track.truths[k].size.isZero(0)) {
      const LidarBox truth = ToLidarBox(track.truths[k]);
      match = {.class_name = kClasses[track.true_class],
               .size = truth.size,
               .box_iou = Iou3d(truth, ToLidarBox(refined.boxes[k])),
               .is_backwards = std::cos(track.truths[k].yaw - refined.boxes[k].yaw) < 0};
      match.is_right = NeedsNoCorrection(
          match, kClasses[refined.class_index < 0 ? track.true_class : refined.class_index]);
    }
    for (TrackScore* score : {&all, &counted}) {
      ++score->boxes;
      score->right += match.is_right ? 1 : 0;
      score->backwards += match.is_backwards ? 1 : 0;
      score->ious += match.box_iou;
      if (!IsCounted(view)) break;
    }
  }
  const TrackScore& judged = counted.boxes > 0 ? counted : all;
  counted.is_sound = 5 * judged.right >= 4 * judged.boxes;
  return counted;
}

}  // namespace frustum
