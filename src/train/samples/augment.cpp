#include "train/samples/augment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/road_classes.hpp"
#include "geometry/boxes.hpp"
#include "scan/neighbourhood.hpp"

namespace frustum {
namespace {

// A 2D box in units of the object's du and dv, and the points inside it.
struct Crop {
  Box2d box;
  std::vector<std::uint32_t> indices;

  double CenterU() const { return (box.left + box.right) / 2; }
  double CenterV() const { return (box.top + box.bottom) / 2; }
};

bool HoldsObject(const TrainingObject& object, std::span<const std::uint32_t> indices) {
  return std::ranges::any_of(indices, [&](std::uint32_t i) { return object.foreground[i] == 1; });
}

// Appends the points from `first` on that are within `margin` of the crop's box.
void Select(const TrainingObject& object, std::size_t first, double margin, Crop& crop) {
  const Box2d reach = Grown(crop.box, margin);
  crop.indices.reserve(object.points.size());
  for (auto i = static_cast<std::uint32_t>(first); i < object.points.size(); ++i) {
    if (reach.Contains(object.points[i][kDu], object.points[i][kDv])) crop.indices.push_back(i);
  }
}

Crop DrawCrop(const TrainingObject& object, const AugmentOptions& options, double margin,
              Random& random) {
  Crop crop;
  if (options.box_shift > 0 || options.box_scale > 0) {
    const double share = options.box_taper > 0 ? std::pow(random.Uniform(), options.box_taper) : 1;
    const double u = 2 * random.Symmetric(share * options.box_shift);
    const double v = 2 * random.Symmetric(share * options.box_shift);
    const double half_width = 1 + random.Symmetric(share * options.box_scale);
    const double half_height = 1 + random.Symmetric(share * options.box_scale);
    crop.box = Intersection({u - half_width, v - half_height, u + half_width, v + half_height},
                            object.record.image_bounds);
    Select(object, 0, margin, crop);
  }
  // Keep the true box where the moved one has lost the object.
  if (!HoldsObject(object, crop.indices)) {
    crop.box = {-1, -1, 1, 1};
    crop.indices.resize(object.record.inside_count);
    std::iota(crop.indices.begin(), crop.indices.end(), 0);
    if (margin > 0) Select(object, object.record.inside_count, margin, crop);
  }
  return crop;
}

// Stores do not know a point's beam. Across one frustum a beam is a band of elevations, so this
// keeps one band in every two, three or four, unless that loses the object.
void DropBeams(const TrainingObject& object, Random& random, std::vector<std::uint32_t>& indices) {
  constexpr float kBeamSpacing = 0.0066F;  // Radians: 0.38 degrees, as in a 64-beam LiDAR.
  constexpr std::array<float, 4> kStrides{2, 2, 3, 4};
  const float stride = kStrides[random.Index(kStrides.size())];
  const auto phase = static_cast<float>(random.Uniform());
  std::vector<std::uint32_t> kept = indices;
  std::erase_if(kept, [&](std::uint32_t i) {
    const FrustumPoint& point = object.points[i];
    const float slope = point[kY] / std::sqrt(point[kX] * point[kX] + point[kZ] * point[kZ]);
    const float cycles = slope / (kBeamSpacing * stride) + phase;
    return (cycles - std::floor(cycles)) * stride >= 1;
  });
  if (HoldsObject(object, kept)) indices = std::move(kept);
}

// The crop's points with their neighbourhoods, each at its place in the object. Inference describes
// all points of a frustum, so this comes before a few are drawn.
std::vector<FrustumPoint> DescribeCrop(const TrainingObject& object, const Crop& crop) {
  std::vector<FrustumPoint> points;
  points.reserve(crop.indices.size());
  for (const std::uint32_t i : crop.indices) {
    FrustumPoint& point = points.emplace_back(object.points[i]);
    point[kDu] = static_cast<float>((point[kDu] - crop.CenterU()) * 2 / crop.box.Width());
    point[kDv] = static_cast<float>((point[kDv] - crop.CenterV()) * 2 / crop.box.Height());
  }
  DescribeNeighbourhoods(points);
  std::vector<FrustumPoint> placed(object.points.size());
  for (std::size_t k = 0; k < points.size(); ++k) placed[crop.indices[k]] = points[k];
  return placed;
}

void Resample(std::vector<std::uint32_t>& indices, std::size_t count, Random& random) {
  const std::size_t available = indices.size();
  // Fisher and Yates, stopped early.
  for (std::size_t i = 0; i < std::min(count, available); ++i) {
    std::swap(indices[i], indices[i + random.Index(available - i)]);
  }
  indices.resize(count);
  for (std::size_t i = available; i < count; ++i) indices[i] = indices[i - available];
}

// Draws one change of space, applies it to `box`, and returns it for the points.
Eigen::Affine3d DrawMotion(const AugmentOptions& options, double ray_turn, bool mirror,
                           Random& random, KittiBox& box) {
  const Eigen::Vector3d old_base = box.bottom_center;
  const double turn = random.Symmetric(options.turn);
  const double scale = 1 + random.Symmetric(options.scale);

  box = Turned(box, -ray_turn);
  box.heading += turn;
  box.length *= scale;
  box.width *= scale;
  box.height *= scale;
  box.bottom_center.x() += random.Symmetric(options.side_shift);
  box.bottom_center.y() += random.Symmetric(options.side_shift);
  box.bottom_center.z() *= 1 + random.Symmetric(options.depth_shift);

  Eigen::Affine3d motion = Eigen::Affine3d::Identity();
  motion.linear() = scale * TurnAboutY(turn - ray_turn);
  if (mirror) {
    motion.linear().row(0) *= -1;
    box.bottom_center.x() *= -1;
    box.heading = kPi - box.heading;
  }
  box.heading = WrapAngle(box.heading);
  motion.translation() = box.bottom_center - motion.linear() * old_base;
  return motion;
}

// The factors for intensity, red, green and blue.
std::array<float, 4> DrawGains(const AugmentOptions& options, Random& random) {
  const bool drop_intensity = random.Chance(options.drop_intensity);
  const bool drop_color = random.Chance(options.drop_color);
  std::array<float, 4> gains{};
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const auto gain = static_cast<float>(1 + random.Symmetric(options.gain));
    gains[i] = (i == 0 ? drop_intensity : drop_color) ? 0 : gain;
  }
  return gains;
}

// The camera moves with the points, so each keeps its pixel.
BoxWindow MoveWindow(const ObjectRecord& record, const Box2d& crop, const Eigen::Affine3d& motion,
                     bool mirror) {
  BoxWindow window{
      OffsetsFromPixels(crop) * record.window.offsets_from_frustum * motion.inverse().matrix(),
      record.window.is_cut};
  if (mirror) {
    window.offsets_from_frustum.row(0) *= -1;
    std::swap(window.is_cut[0], window.is_cut[2]);
  }
  return window;
}

}  // namespace

void AugmentOptions::Check() const {
  RequireInRange("augment.box_shift", box_shift, 0, kFrustumMargin);
  RequireInRange("augment.box_scale", box_scale, 0, 2 * kFrustumMargin);
  RequireOption(box_shift + box_scale / 2 <= kFrustumMargin + 1e-9,
                "augment.box_shift plus half of augment.box_scale", box_shift + box_scale / 2,
                fmt::format("at most {}, the margin that is stored", kFrustumMargin));
  RequireInRange("augment.mirror", mirror, 0, 1);
  RequireInRange("augment.depth_shift", depth_shift, 0, 0.9);
  RequireInRange("augment.side_shift", side_shift, 0, 10);
  RequireInRange("augment.turn", turn, 0, 3.2);
  RequireInRange("augment.scale", scale, 0, 0.9);
  RequireInRange("augment.gain", gain, 0, 1);
  RequireInRange("augment.drop_color", drop_color, 0, 1);
  RequireInRange("augment.drop_intensity", drop_intensity, 0, 1);
  RequireInRange("augment.box_taper", box_taper, 0, 100);
  RequireInRange("augment.drop_beams", drop_beams, 0, 1);
  RequireInRange("augment.wrong_class", wrong_class, 0, 1);
  RequireInRange("augment.drop_class", drop_class, 0, 1);
}

int DrawGivenClass(const TrainingObject& object, std::span<const std::string> classes,
                   const AugmentOptions& options, Random& random) {
  const int truth = object.record.class_index;
  // A box that holds no car may well hold some other object.
  if (random.Chance(options.drop_class) && !object.IsEmpty()) {
    return FindClass(classes, kAnyClass).value_or(truth);
  }
  double rest = random.Uniform();
  for (const Mistake& mistake : DetectorMistakes()) {
    if (!SameClass(mistake.truth, classes[truth])) continue;
    rest -= options.wrong_class * mistake.rate;
    if (rest < 0) return FindClass(classes, mistake.name).value_or(truth);
  }
  return truth;
}

KittiBox DrawSample(const TrainingObject& object, const AugmentOptions& options, Random& random,
                    std::span<FrustumPoint> points, std::span<std::int64_t> labels,
                    const FrustumView& view, FrustumSides* sides) {
  const ObjectRecord& record = object.record;
  Crop crop = DrawCrop(object, options, view.margin, random);
  if (options.drop_beams > 0 && random.Chance(options.drop_beams)) {
    DropBeams(object, random, crop.indices);
  }
  const std::vector<FrustumPoint> described =
      view.neighbourhood ? DescribeCrop(object, crop) : std::vector<FrustumPoint>();
  Resample(crop.indices, points.size(), random);

  // The moved box has its own centre ray, and so its own frustum frame.
  const double ray_turn =
      std::atan(std::tan(record.angle) + crop.CenterU() * record.ray_step) - record.angle;
  const bool mirror = random.Chance(options.mirror);
  KittiBox box = record.box;
  const Eigen::Affine3d motion = DrawMotion(options, ray_turn, mirror, random, box);
  const std::array<float, 4> gains = DrawGains(options, random);
  const double du_scale = (mirror ? -2 : 2) / crop.box.Width();
  const double dv_scale = 2 / crop.box.Height();

  for (std::size_t i = 0; i < points.size(); ++i) {
    const FrustumPoint& from = object.points[crop.indices[i]];
    FrustumPoint& to = points[i];
    Eigen::Vector3f::Map(to.data()) =
        (motion * Eigen::Vector3f::Map(from.data()).cast<double>()).cast<float>();
    for (std::size_t k = 0; k < gains.size(); ++k) {
      to[kIntensity + k] = view.neighbourhood ? described[crop.indices[i]][kIntensity + k]
                                              : std::min(from[kIntensity + k] * gains[k], 1.0F);
    }
    to[kDu] = static_cast<float>((from[kDu] - crop.CenterU()) * du_scale);
    to[kDv] = static_cast<float>((from[kDv] - crop.CenterV()) * dv_scale);
    labels[i] = object.foreground[crop.indices[i]];
  }
  if (sides != nullptr) *sides = MoveWindow(record, crop.box, motion, mirror).Sides();
  return box;
}

}  // namespace frustum
