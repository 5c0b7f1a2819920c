#include "sim/detector_boxes.hpp"

#include <array>
#include <cmath>

#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

constexpr std::array kBoxSides{&Box2d::left, &Box2d::top, &Box2d::right, &Box2d::bottom};

}  // namespace

Box2d Jittered(const Box2d& box, double share, const Box2d& image, Random& random) {
  Box2d moved = box;
  for (std::size_t k = 0; k < kBoxSides.size(); ++k) {
    double& side = moved.*kBoxSides.at(k);
    const double size = k % 2 == 0 ? box.Width() : box.Height();
    if (std::abs(side - image.*kBoxSides.at(k)) < 1 && random.Chance(0.9)) continue;
    side += random.Normal(0, share * size + 0.6);
  }
  return Intersection(moved, image);
}

Box2d DrawDetectorBox(const Body& body, const Appearance& seen, const Box2d& image,
                      Random& random) {
  // A detector often guesses at some of what is hidden.
  const double guess = random.Chance(0.55) ? 0 : random.Uniform();
  Box2d box;
  for (const auto side : kBoxSides)
    box.*side = std::lerp(seen.visible_outline.*side, seen.outline.*side, guess);
  const double width = box.Width();
  if (body.ClassName() == "Cyclist" && random.Chance(0.4)) {  // It finds the rider alone.
    box.left += width * random.Uniform(0, 0.3);
    box.right -= width * random.Uniform(0, 0.3);
    box.bottom -= box.Height() * random.Uniform(0, 0.15);
  }
  const double kind = random.Uniform();
  if (kind < 0.04) {
    box.left += width * random.Uniform(0.25, 0.65);
  } else if (kind < 0.08) {
    box.right -= width * random.Uniform(0.25, 0.65);
  }
  const double share = kind > 0.88 ? 0.08 : random.Uniform(0.005, 0.03);
  return Jittered(box, share, image, random);
}

}  // namespace frustum::sim
