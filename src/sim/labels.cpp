#include "sim/labels.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

// The share of scenes whose 2D boxes go round what is visible, as many detectors' do.
constexpr double kVisibleBoxShare = 0.12;
constexpr double kLeastHeight = 15;  // In pixels.
// Something of a labelled body is in view, and in tracking labels a 1 would be read as a level.
constexpr double kMostTruncation = 0.99;

double Rounded(double value) { return std::round(100 * value) / 100; }

// KITTI's 2D box is the picture of the 3D box, but for a pedestrian's sides, which are tight.
Box2d DrawBox2d(const Body& body, Box2d picture, const Appearance& seen, Random& random) {
  if (body.ClassName() == "Pedestrian") {
    const double width = seen.outline.Width();
    picture.left = seen.outline.left - width * random.Normal(0.11, 0.09);
    picture.right = seen.outline.right + width * random.Normal(0.11, 0.09);
  }
  for (double* side : {&picture.left, &picture.top, &picture.right, &picture.bottom}) {
    *side += random.Normal(0, 0.4);
  }
  return picture;
}

// Far things must be more in view than near ones to be labelled.
bool IsRecognisable(double visible, double range) { return visible > 0.08 + 0.005 * range; }

}  // namespace

KittiBox AsScanned(KittiBox box, const World& world) {
  const Eigen::Isometry3d camera_from_world = world.world_from_camera.inverse();
  const Vector seen_at = camera_from_world * box.Center();
  const Vector center =
      camera_from_world * (box.Center() - world.TravelAt(std::atan2(-seen_at.x(), seen_at.z())));
  const Vector forward = camera_from_world.linear() * TurnAboutY(box.heading).col(0);
  box.bottom_center = center + Vector(0, box.height / 2, 0);
  box.heading = std::atan2(-forward.z(), forward.x());
  return box;
}

// A box is less exact where points are few.
KittiBox DrawBox3d(const Body& body, const World& world, Random& random) {
  const KittiBox box = AsScanned(body.LabelBox(), world);
  const double range = std::min(box.Center().norm(), 60.0);
  Vector bottom = box.bottom_center;
  bottom.x() += random.Normal(0, 0.012 + 0.0006 * range);
  bottom.y() += random.Normal(0.001 * (range - 17), 0.02 + 0.0005 * range);
  bottom.z() += random.Normal(0, 0.015 + 0.0007 * range);
  // The shorter a thing is, the harder it is to tell where it points.
  const double turn = random.Normal(0, (0.035 + 0.001 * range) / box.length);
  return {bottom.unaryExpr(&Rounded), Rounded(box.length), Rounded(box.width), Rounded(box.height),
          Rounded(WrapAngle(box.heading + turn))};
}

Annotation Annotate(const World& world, const SimulatedRig& rig,
                    std::span<const Appearance> appearances, Random& random) {
  const Projection image_from_camera = rig.GetCalibration().image_from_camera;
  const Box2d image{0, 0, rig.camera.width - 1.0, rig.camera.height - 1.0};
  const bool boxes_visible_part = random.Chance(kVisibleBoxShare);
  Annotation annotation;
  for (int i = 0; i < std::ssize(world.bodies); ++i) {
    const Body& body = world.bodies[i];
    const Appearance& seen = appearances[i];
    if (seen.visible_pixels == 0) continue;

    const KittiBox box = DrawBox3d(body, world, random);
    const Box2d picture = ProjectCorners(Corners(box), image_from_camera);
    const Box2d drawn = Intersection(
        boxes_visible_part ? seen.visible_outline : DrawBox2d(body, picture, seen, random), image);
    const Box2d box2d{Rounded(drawn.left), Rounded(drawn.top), Rounded(drawn.right),
                      Rounded(drawn.bottom)};
    const double visible =
        static_cast<double>(seen.visible_pixels) / static_cast<double>(seen.pixels);
    annotation.bodies.push_back(i);
    if (box2d.Width() < 3 || box2d.Height() < kLeastHeight || picture.IsEmpty() ||
        !IsRecognisable(visible, box.bottom_center.norm())) {
      annotation.labels.push_back({.detection = {std::string(kDontCare), seen.visible_outline}});
      continue;
    }
    const double outside = 1 - Intersection(picture, image).Area() / picture.Area();
    annotation.labels.push_back({.detection = {body.ClassName(), box2d},
                                 .truncation = std::min(Rounded(outside), kMostTruncation),
                                 .occlusion = (visible < 0.9 ? 1 : 0) + (visible < 0.5 ? 1 : 0),
                                 .alpha = Rounded(ObservationAngle(box)),
                                 .box = box});
  }
  return annotation;
}

InstanceMask MakeInstanceMask(const Photo& photo, const Annotation& annotation) {
  // The survey may have missed the few pixels of a body with a class, which then has no label.
  std::vector<std::uint16_t> ids;
  ids.reserve(photo.appearances.size());
  for (const Appearance& seen : photo.appearances) {
    ids.push_back(seen.outline == Box2d{} ? 0 : kIgnoredInstance);
  }
  for (std::size_t k = 0; k < annotation.labels.size(); ++k) {
    ids[annotation.bodies[k]] = InstanceId(annotation.labels[k].detection.class_name, k + 1);
  }
  InstanceMask mask{photo.image.width, photo.image.height};
  mask.ids.reserve(photo.owners.size());
  for (const int owner : photo.owners) mask.ids.push_back(owner == kNoBody ? 0 : ids[owner]);
  return mask;
}

}  // namespace frustum::sim
