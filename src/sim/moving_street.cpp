#include "sim/moving_street.hpp"

#include "geometry/boxes.hpp"
#include "sim/furnish.hpp"

namespace frustum::sim {
namespace {

// In metres: the length after which the street repeats, and how far from the rig it is built.
constexpr double kStreetPeriod = 100;
constexpr double kBuiltReach = 90;
constexpr int kMostLanesAside = 8;

}  // namespace

double MovingStreet::Pace::Speed(double seconds) const {
  return mean + swing * std::sin(rate * seconds);
}

double MovingStreet::Pace::Travel(double seconds) const {
  return mean * seconds + swing * (1 - std::cos(rate * seconds)) / rate;
}

MovingStreet::MovingStreet(const SimulationOptions& options) {
  Random random = options.Stream(0, SimulationStage::kLayout);
  // A street's plan is the first thing that is drawn for it.
  Random for_plan = random;
  const StreetPlan plan = DrawStreetPlan(for_plan);
  World street = MakeStreet(options.rig, random, options.world);
  ground_ = {
      .road = street.road, .strips = street.strips, .world_from_camera = street.world_from_camera};
  std::vector<Pace> lanes;
  for (int lane = -kMostLanesAside; lane <= kMostLanesAside; ++lane) {
    const double mean = random.Uniform(4, 12);
    const double swing = random.Uniform(0.1, 0.4) * mean;
    lanes.push_back({mean, swing, random.Uniform(0.3, 0.7)});
  }
  // All traffic is quicker or slower alike.
  const double haste = options.speed ? *options.speed / lanes[kMostLanesAside].mean : 1;
  for (Pace& lane : lanes) {
    lane.mean *= haste;
    lane.swing *= std::min(haste, 1.0);
  }
  rig_pace_ = lanes[kMostLanesAside];
  for (Body& body : street.bodies) Cast(std::move(body), plan, lanes, random);
}

// On the road, only what drives along it stays.
void MovingStreet::Cast(Body body, const StreetPlan& plan, std::span<const Pace> lanes,
                        Random& random) {
  const KittiBox box = body.Box();
  const double x = box.bottom_center.x();
  const double z = box.bottom_center.z();
  if (z < kStreetStart || z >= kStreetStart + kStreetPeriod) return;
  const double ahead = std::cos(box.heading - kAhead);
  const bool is_along = std::abs(ahead) > 0.99 && !body.ClassName().empty();
  const double way = ahead > 0 ? 1 : -1;
  Pace pace;
  if (x < plan.sides[0].road_edge && -x < plan.sides[1].road_edge) {
    const int lane = std::clamp(static_cast<int>(std::lround(x / plan.lane_width)),
                                -kMostLanesAside, kMostLanesAside);
    if (!is_along || box.length < 1.5 ||
        (lane == 0 && (way < 0 || std::abs(z) < 4 + box.length / 2)))
      return;
    pace = lanes[lane + kMostLanesAside];
    pace.mean *= way;
    pace.swing *= way;
  } else if (is_along && body.ClassName() == "Pedestrian") {
    pace.mean = way * random.Uniform(0.9, 1.7);
  }
  body.Place(Vector::Zero(), box.heading);
  Vector start = box.bottom_center - body.Box().bottom_center;
  start.y() = -ground_.GroundHeight(start.x(), start.z());
  actors_.push_back({std::move(body), start, box.heading, pace});
}

Eigen::Isometry3d MovingStreet::WorldFromCamera(double seconds) const {
  constexpr double kWeave = 0.35;  // To each side, in metres.
  constexpr double kWeaveRate = 0.9;
  const double yaw =
      std::atan2(kWeave * kWeaveRate * std::cos(kWeaveRate * seconds), rig_pace_.Speed(seconds));
  Eigen::Isometry3d pose(TurnAboutY(yaw) *
                         Eigen::AngleAxisd(Radians(0.25) * std::sin(4 * seconds), Vector::UnitX()));
  pose.translation() =
      Vector(kWeave * std::sin(kWeaveRate * seconds), ground_.world_from_camera.translation().y(),
             rig_pace_.Travel(seconds));
  return pose;
}

StreetMoment MovingStreet::At(double seconds) const {
  StreetMoment moment{ground_};
  moment.world.world_from_camera = WorldFromCamera(seconds);
  const double rig_z = rig_pace_.Travel(seconds);
  for (std::size_t k = 0; k < actors_.size(); ++k) {
    const Actor& actor = actors_[k];
    const double z = actor.start.z() + actor.pace.Travel(seconds);
    for (auto copy = static_cast<int>(std::ceil((rig_z - kBuiltReach - z) / kStreetPeriod));
         z + copy * kStreetPeriod < rig_z + kBuiltReach; ++copy) {
      moment.world.bodies.emplace_back(actor.body)
          .Place({actor.start.x(), actor.start.y(), z + copy * kStreetPeriod}, actor.heading);
      const std::size_t round = copy < 0 ? -2 * copy - 1 : 2 * copy;
      moment.tracks.push_back(static_cast<int>(round * actors_.size() + k + 1));
      moment.speeds.push_back(actor.pace.Speed(seconds));
    }
  }
  return moment;
}

}  // namespace frustum::sim
