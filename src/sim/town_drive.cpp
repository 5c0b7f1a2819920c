#include "sim/town_drive.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "sim/furnish.hpp"
#include "sim/landscape.hpp"
#include "sim/models.hpp"
#include "sim/town_rig.hpp"

namespace frustum::sim {
namespace {

// In metres a second and radians a second. Nothing goes backwards.
struct Gait {
  double speed = 0;
  double acceleration = 0;
  double turn_rate = 0;
};

// A footprint for each frame, or one for a thing that stays.
using Route = std::vector<KittiBox>;

bool Collide(const Route& a, const Route& b) {
  for (std::size_t k = 0; k < std::max(a.size(), b.size()); ++k) {
    const KittiBox& one = a[std::min(k, a.size() - 1)];
    const KittiBox& other = b[std::min(k, b.size() - 1)];
    const Vector apart = (one.bottom_center - other.bottom_center).cwiseAbs();
    const double reach = (one.length + one.width + other.length + other.width) / 2;
    if (apart.x() < reach && apart.z() < reach && IouBirdsEye(one, other) > 0) return true;
  }
  return false;
}

class TownDrive {
 public:
  explicit TownDrive(Random& random)
      : random_(random), rig_(random.Chance(0.3) ? Radians(42) : kPi, random) {
    // A street's plan is the first thing that is drawn for it.
    Random for_plan = random;
    plan_ = DrawStreetPlan(for_plan);
    world_ = MakeStreet(rig_.Main(), random, WorldKind::kTown);
    ChoosePace();
    std::optional<Body> own = rig_.Fit(random);
    PlanRoutes();
    if (!own) return;
    own->Move(Vector(0, -world_.GroundHeight(0, start_), start_), 0);
    world_.bodies.push_back(std::move(*own));
    routes_.push_back(rig_route_);
  }

  std::vector<TownFrame> Record() {
    const Transform street_from_world(Eigen::Matrix3d{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}});
    const Landscape landscape(random_);
    const Eigen::Isometry3d parked = world_.world_from_camera;
    const std::uint64_t paints = random_.Bits();
    std::vector<TownFrame> frames;
    for (std::size_t k = 0; k < frames_; ++k) {
      if (k > 0) MoveBodies(k);
      world_.world_from_camera =
          Eigen::Translation3d(rig_route_[k].bottom_center) * parked *
          Eigen::AngleAxisd(random_.Normal(0, traffic_speed_ / 4000), Vector::UnitX());
      LabelledScan scan = rig_.Scan(world_, random_);
      for (const FrameObject& object : scan.objects) {
        Random paint({paints, static_cast<std::uint64_t>(object.track.value_or(0))});
        Darken(object.box, paint, scan.points);
      }
      const Transform straight = street_from_world * Transform(world_.world_from_camera.affine()) *
                                 rig_.Main().GetCalibration().camera_from_lidar;
      const Transform bent = landscape.Carried(straight);
      Carry(straight, scan);
      landscape.Apply(scan);
      Carry(bent.inverse(), scan);
      frames.push_back({std::move(scan), {period_ * static_cast<double>(k), bent}});
    }
    return frames;
  }

 private:
  static void Carry(const Transform& target_from_source, LabelledScan& scan) {
    const Eigen::Affine3f move = target_from_source.cast<float>();
    for (Eigen::Vector3f& point : scan.points) point = move * point;
    for (FrameObject& object : scan.objects) object.box = Moved(object.box, target_from_source);
  }

  // The rig stays within the furnished stretch.
  void ChoosePace() {
    constexpr double kLongestWay = 60;
    constexpr double kLongestTime = 9;
    constexpr std::array kPeriods{0.05, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2, 0.3, 0.4, 0.5, 0.5};
    period_ = kPeriods.at(random_.Index(kPeriods.size()));
    frames_ =
        static_cast<std::size_t>(std::min(LogUniform(random_, 3, 40), kLongestTime / period_));
    const double seconds = period_ * static_cast<double>(frames_ - 1);
    traffic_speed_ = std::min(LogUniform(random_, 3, 20), kLongestWay / seconds);
    const double speed = rig_.IsOnMast() || random_.Chance(0.12) ? 0 : traffic_speed_;
    start_ = -speed * seconds / 4;
    rig_route_ = Follow({.bottom_center = {0, 0, start_},
                         .length = 6,
                         .width = 2.2,
                         .height = 1,
                         .heading = kAhead},
                        {speed});
    // A sweep takes a tenth of a second.
    world_.travel = Vector(0, 0, rig_.Main().quirks.is_deskewed ? 0 : speed / 10);
  }

  Route Follow(KittiBox box, Gait gait) const {
    Route route;
    for (std::size_t k = 0; k < frames_; ++k) {
      box.bottom_center.y() = -world_.GroundHeight(box.bottom_center.x(), box.bottom_center.z());
      route.push_back(box);
      gait.speed = std::max(0.0, gait.speed + gait.acceleration * period_);
      const double turn = gait.speed > 0 ? gait.turn_rate * period_ : 0;
      box.bottom_center += TurnAboutY(box.heading + turn / 2).col(0) * gait.speed * period_;
      box.heading += turn;
    }
    return route;
  }

  std::optional<Gait> DrawGait(const Body& body) {
    const std::string& name = body.ClassName();
    const KittiBox box = body.LabelBox();
    const double x = box.bottom_center.x();
    const auto sometimes = [&](double share, double most) {
      return random_.Chance(share) ? random_.Symmetric(most) : 0;
    };
    if (name == "Pedestrian") {
      if (random_.Chance(0.25)) return std::nullopt;
      return Gait{random_.Uniform(0.7, 1.8), sometimes(0.2, 0.5), sometimes(0.4, 0.4)};
    }
    if (name == "Cyclist")
      return Gait{random_.Uniform(2, 7), sometimes(0.3, 1), sometimes(0.3, 0.3)};
    const bool is_on_road = (x < plan_.sides[0].road_edge && -x < plan_.sides[1].road_edge) ||
                            IsInJunction(plan_, box.bottom_center.z());
    if (name.empty() || name == "Bicycle" || name == "Cone" || name == "Barrier" || !is_on_road ||
        random_.Chance(0.1))
      return std::nullopt;
    return Gait{traffic_speed_ * random_.Uniform(0.7, 1.3), sometimes(0.4, 2.5),
                sometimes(0.25, 0.4)};
  }

  // What stays has the first claim on a place. What cannot move freely slows down, waits or goes.
  void PlanRoutes() {
    std::vector<std::pair<Body, Gait>> movers;
    for (Body& body : std::exchange(world_.bodies, {})) {
      if (const std::optional<Gait> gait = DrawGait(body)) {
        movers.emplace_back(std::move(body), *gait);
      } else if (const Route place{body.LabelBox()}; !Collide(place, rig_route_)) {
        world_.bodies.push_back(std::move(body));
        routes_.push_back(place);
      }
    }
    for (auto& [body, gait] : movers) {
      const Route start{body.LabelBox()};
      for (const Route& route :
           {Follow(start[0], gait), Follow(start[0], {gait.speed / 3}), start}) {
        // A tree's crown and a house's yard may be over it from the start.
        const auto is_in_the_way = [&](const Route& other) {
          return Collide(route, other) && !Collide(start, {other[0]});
        };
        if (Collide(route, rig_route_) || std::ranges::any_of(routes_, is_in_the_way)) continue;
        world_.bodies.push_back(std::move(body));
        routes_.push_back(route);
        break;
      }
    }
  }

  void MoveBodies(std::size_t frame) {
    for (std::size_t k = 0; k < routes_.size(); ++k) {
      if (routes_[k].size() == 1) continue;
      const KittiBox& from = routes_[k][frame - 1];
      const KittiBox& to = routes_[k][frame];
      world_.bodies[k].Move(to.bottom_center - from.bottom_center, to.heading - from.heading);
    }
  }

  Random& random_;
  TownRig rig_;
  StreetPlan plan_;
  World world_;
  double period_ = 0;
  std::size_t frames_ = 0;
  double traffic_speed_ = 0;
  double start_ = 0;  // The rig's place along the street.
  Route rig_route_;
  std::vector<Route> routes_;  // For each body.
};

}  // namespace

std::vector<TownFrame> SimulateTownDrive(Random random) { return TownDrive(random).Record(); }

}  // namespace frustum::sim
