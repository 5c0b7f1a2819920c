#pragma once

#include "core/random.hpp"
#include "sim/camera.hpp"

// 2D boxes with a detector's errors. docs/training.md has the measurements that they follow.

namespace frustum::sim {

/// Around what is visible of a body: mostly a little loose or tight, but now and then as poor as a
/// detector's repeats are, or on only a part of it. It is clipped to `image`.
Box2d DrawDetectorBox(const Body& body, const Appearance& seen, const Box2d& image, Random& random);

/// `box` with each side moved by a normal draw, whose deviation is `share` of its size and a pixel.
/// A side on the image's edge mostly stays there.
Box2d Jittered(const Box2d& box, double share, const Box2d& image, Random& random);

}  // namespace frustum::sim
