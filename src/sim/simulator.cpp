#include "sim/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "sim/camera.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"

namespace frustum {
namespace {

// The stages of one scene.
class Simulation {
 public:
  Simulation(const SimulationOptions& options, std::size_t index)
      : options_(options), index_(index) {
    Random random = Stream(SimulationStage::kLayout);
    world_ = sim::MakeStreet(options.rig, random, options.world);
  }

  LabeledScene InFull(InstanceMask* mask) const {
    Random random = Stream(SimulationStage::kCamera);
    sim::Photo photo = sim::TakePhoto(world_, options_.rig, random);
    sim::Annotation annotation = Annotate(photo.appearances);
    if (mask != nullptr) *mask = sim::MakeInstanceMask(photo, annotation);
    return {Record(options_.camera_view_only, std::move(photo.image)),
            std::move(annotation.labels)};
  }

  // With colour only under the points within `margin` of a 2D box.
  LabeledScene ForFrustums(double margin) const {
    Random random = Stream(SimulationStage::kCamera);
    sim::Camera camera(world_, options_.rig, random);
    LabeledScene made{Record(true, camera.BlankImage()), Annotate(camera.Survey()).labels};
    std::vector<Box2d> regions;
    for (const KittiLabel& label : made.labels) {
      if (label.box) regions.push_back(Grown(label.detection.box, margin));
    }
    const CameraView view(made.scene.cloud, made.scene.views[0], 0);
    for (const ViewPoint& point : view.Points()) {
      const auto holds = [&](const Box2d& region) { return region.Contains(point.u, point.v); };
      if (std::ranges::any_of(regions, holds)) {
        camera.Paint(static_cast<int>(point.u), static_cast<int>(point.v),
                     made.scene.views[0].image);
      }
    }
    return made;
  }

 private:
  Random Stream(SimulationStage stage) const { return options_.Stream(index_, stage); }

  sim::Annotation Annotate(std::span<const sim::Appearance> appearances) const {
    Random random = Stream(SimulationStage::kLabels);
    return sim::Annotate(world_, options_.rig, appearances, random);
  }

  Frame Record(bool camera_view_only, Image image) const {
    Random random = Stream(SimulationStage::kLidar);
    const auto coverage = camera_view_only ? sim::Coverage::kCameraView : sim::Coverage::kFullTurn;
    return {
        .id = SimulatedSceneId(index_),
        .cloud = sim::CastBeams(world_, options_.rig, coverage, random),
        .views = {{std::string(kUnnamedCamera), std::move(image), options_.rig.GetCalibration()}},
        .protocol = Protocol::kKitti};
  }

  const SimulationOptions& options_;
  std::size_t index_;
  sim::World world_;
};

}  // namespace

std::string SimulatedSceneId(std::size_t index) { return fmt::format("{:06}", index); }

LabeledScene SimulateScene(const SimulationOptions& options, std::size_t index,
                           InstanceMask* mask) {
  return Simulation(options, index).InFull(mask);
}

LabeledScene SimulateForFrustums(const SimulationOptions& options, std::size_t index,
                                 double margin) {
  return Simulation(options, index).ForFrustums(margin);
}

}  // namespace frustum
