#include "sim/examples.hpp"

#include <algorithm>
#include <array>

#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "core/road_classes.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "sim/detector_boxes.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"
#include "sim/models.hpp"
#include "sim/random_rig.hpp"

namespace frustum {
namespace {

// A fisheye's rays take as long to work out as a scene does.
constexpr std::size_t kScenesPerRig = 4;

struct UsualSize {
  double share;  // Of the false boxes.
  const char* class_name;
  std::array<double, 3> size;
};

constexpr std::array kFalseClasses{
    UsualSize{0.38, "Car", {4.2, 1.75, 1.55}},     UsualSize{0.1, "Truck", {7, 2.3, 2.9}},
    UsualSize{0.04, "Bus", {12, 2.5, 3.2}},        UsualSize{0.24, "Pedestrian", {0.8, 0.65, 1.75}},
    UsualSize{0.07, "Bicycle", {1.75, 0.55, 1.1}}, UsualSize{0.06, "Motorcycle", {2.1, 0.8, 1.3}},
    UsualSize{0.02, "Cyclist", {1.8, 0.6, 1.75}},  UsualSize{0.03, "Cone", {0.4, 0.4, 0.75}},
    UsualSize{0.02, "Barrier", {2, 0.55, 1}},      UsualSize{0.04, "Object", {2, 1.3, 1.6}}};

// The examples of one scene.
class ExampleWriter {
 public:
  ExampleWriter(const sim::World& world, const SimulatedRig& rig, const Frame& frame,
                std::vector<sim::Appearance> appearances, Random random)
      : world_(world),
        rig_(rig),
        cloud_(frame.cloud),
        calibration_(frame.views[0].calibration),
        projector_(calibration_),
        image_{0, 0, static_cast<double>(calibration_.image_width),
               static_cast<double>(calibration_.image_height)},
        appearances_(std::move(appearances)),
        random_(random),
        // Most data sets are labelled more loosely than KITTI.
        slack_(rig.quirks.country == sim::Country::kKitti || random_.Chance(0.2)
                   ? 0
                   : random_.Uniform(0, 0.22)) {}

  std::vector<Example> Write() && {
    for (std::size_t k = 0; k < world_.bodies.size(); ++k) {
      if (world_.bodies[k].ClassName().empty()) {
        MistakeScenery(world_.bodies[k]);
      } else if (appearances_[k].pixels > 0) {
        AddObject(world_.bodies[k], appearances_[k]);
      }
    }
    AddPhantom();
    std::erase_if(examples_, [](const Example& example) {
      return example.detection.box.Width() < 3 || example.detection.box.Height() < 8;
    });
    return std::move(examples_);
  }

 private:
  LidarBox InLidarFrame(const KittiBox& in_rig) const {
    LidarBox box = ToLidarFrame(in_rig, rig_.GetCalibration());
    box.center = rig_.lidar_from_vehicle * box.center;
    box.axes = rig_.lidar_from_vehicle * box.axes;
    return box;
  }

  Box2d Picture(const LidarBox& box) const {
    return Intersection(projector_.Outline(CornersInCamera(box, calibration_)), image_);
  }

  // With room for the LiDAR's noise and the body's tilt, and clear of the ground.
  LidarBox Hull(const sim::Body& body) const {
    constexpr double kGroundGap = 0.12;
    KittiBox box = sim::AsScanned(body.Box(), world_);
    const double room = 0.03 + 0.004 * box.length;
    box.bottom_center.y() -= kGroundGap;
    box.length += 2 * room;
    box.width += 2 * room;
    box.height += room - kGroundGap;
    return InLidarFrame(box);
  }

  KittiBox Loosened(KittiBox box) {
    const double slack = slack_ * std::min(1.0, 0.45 + 0.2 * box.length);
    box.length += slack * random_.Uniform(0.5, 3);
    box.width += slack * random_.Uniform(0.5, 3);
    box.height += slack * random_.Uniform(0, 1.5);
    return box;
  }

  void AddObject(const sim::Body& body, const sim::Appearance& seen) {
    const std::string name =
        FindClass(classes_, body.ClassName()) ? body.ClassName() : std::string(kAnyClass);
    const KittiBox label = sim::DrawBox3d(body, world_, random_);
    const LidarBox hull = Hull(body);
    // Objects of a few points teach little, and are many.
    const std::size_t points = BoxInterior(hull).Select(cloud_.points).size();
    const double worth = points >= 10 ? 1 : points > 0 ? 0.3 : 0.12;
    if (random_.Chance(0.7 * worth)) {
      const LidarBox loose = InLidarFrame(Loosened(label));
      examples_.push_back({{name, Picture(loose)}, loose, hull});
    }
    if (8 * seen.visible_pixels > seen.pixels && random_.Chance(worth)) {
      examples_.push_back(
          {{name, sim::DrawDetectorBox(body, seen, image_, random_)}, InLidarFrame(label), hull});
    }
  }

  // Unless the 2D box could pass for that of a true object.
  void AddFalseBox(const UsualSize& kind, KittiBox place, const Box2d& picture) {
    if (picture.IsEmpty()) return;
    const Box2d box = sim::Jittered(picture, 0.05, image_, random_);
    for (std::size_t k = 0; k < appearances_.size(); ++k) {
      if (appearances_[k].visible_pixels == 0) continue;
      const Box2d& other = appearances_[k].visible_outline;
      const bool is_alike = kind.class_name == kAnyClass ||
                            MayBeCalled(world_.bodies[k].ClassName(), kind.class_name);
      if (Iou2d(box, other) > (is_alike ? 0.2 : 0.45)) return;
      if (is_alike && 2 * Intersection(box, other).Area() > box.Area()) return;
    }
    // A store's mean sizes count this box too.
    place.length = kind.size[0];
    place.width = kind.size[1];
    place.height = kind.size[2];
    examples_.push_back({{kind.class_name, box}, InLidarFrame(place)});
  }

  // A bush, a bin or a post.
  void MistakeScenery(const sim::Body& body) {
    const KittiBox box = sim::AsScanned(body.Box(), world_);
    if (box.height > 3.5 || box.length > 8 || box.bottom_center.norm() > 50 ||
        !random_.Chance(0.08))
      return;
    const auto& kind = sim::DrawByShare<UsualSize>(kFalseClasses, random_);
    const bool could_be_it = kind.class_name == kAnyClass || kind.size[2] <= 1;
    if (!could_be_it) AddFalseBox(kind, box, Picture(InLidarFrame(box)));
  }

  // On whatever lies behind an empty place.
  void AddPhantom() {
    const auto& kind = sim::DrawByShare<UsualSize>(kFalseClasses, random_);
    const double azimuth = random_.Symmetric(rig_.quirks.half_view);
    const Eigen::Vector3d below(0, rig_.lidar.height + rig_.camera.position[2], 0);
    const KittiBox box{TurnAboutY(azimuth).col(2) * sim::LogUniform(random_, 6, 60) + below,
                       kind.size[0], kind.size[1], kind.size[2], random_.Symmetric(kPi)};
    AddFalseBox(kind, box, Picture(InLidarFrame(box)));
  }

  const sim::World& world_;
  const SimulatedRig& rig_;
  const Scan& cloud_;
  const Calibration& calibration_;
  Projector projector_;
  Box2d image_;
  std::vector<sim::Appearance> appearances_;
  Random random_;
  double slack_;  // About how far a label's faces are from its object, in metres.
  std::vector<std::string> classes_ = RoadClasses();
  std::vector<Example> examples_;
};

}  // namespace

ExampleSimulator::ExampleSimulator(SimulationOptions options, bool draws_rigs,
                                   std::optional<LidarModel> lidar)
    : options_(std::move(options)), draws_rigs_(draws_rigs), lidar_(std::move(lidar)) {
  options_.rig = sim::WithMountedCamera(options_.rig);
}

const SimulatedRig& ExampleSimulator::RigOf(std::size_t index) const {
  if (!draws_rigs_) return options_.rig;
  const std::size_t number = index / kScenesPerRig;
  DrawnRig& latest = latest_.local();
  if (latest.number != number) {
    Random random = options_.Stream(number, SimulationStage::kRig);
    // Isolated, so that this thread takes up no other scene while it waits.
    latest = {number, tbb::this_task_arena::isolate([&] { return sim::DrawRig(random, lidar_); })};
  }
  return latest.rig;
}

ExampleFrame ExampleSimulator::Simulate(std::size_t index) const {
  const SimulatedRig& rig = RigOf(index);
  const MountedCamera& mounted = rig.cameras[index % rig.cameras.size()];
  Random layout = options_.Stream(index, SimulationStage::kLayout);
  const sim::World world = sim::MakeStreet(rig, layout, options_.world);
  Random beams = options_.Stream(index, SimulationStage::kLidar);
  Frame frame{SimulatedSceneId(index),
              sim::CastBeams(world, rig, sim::Coverage::kHalfView, beams),
              {{.camera = mounted.name, .calibration = mounted.calibration}}};
  for (Eigen::Vector3f& point : frame.cloud.points)
    point = rig.lidar_from_vehicle.cast<float>() * point;
  Random light = options_.Stream(index, SimulationStage::kCamera);
  std::vector<Example> examples =
      ExampleWriter(world, rig, frame, sim::Camera(world, rig, mounted, light).Survey(),
                    options_.Stream(index, SimulationStage::kLabels))
          .Write();
  return {std::move(frame), std::move(examples)};
}

}  // namespace frustum
