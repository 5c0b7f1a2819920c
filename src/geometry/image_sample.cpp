#include "geometry/image_sample.hpp"

#include "geometry/box_masks.hpp"
#include "geometry/boxes.hpp"

namespace frustum {

ImageSample MakeImageSample(const Image& image, std::span<const ImageObject> objects, int min_size,
                            int max_size, bool mirror) {
  // Of a scaled pixel. The logarithm of a side must stay finite in single precision.
  constexpr double kLeastSide = 0.01;
  ImageSample sample{ScaleImage(image, min_size, max_size, mirror)};
  const double width = sample.image.width;
  const double height = sample.image.height;
  for (const ImageObject& object : objects) {
    Box2d box = Intersection(sample.image.FromOriginal(object.box), {0, 0, width, height});
    if (object.is_crowd || !(box.Width() >= kLeastSide && box.Height() >= kLeastSide)) continue;
    if (mirror) box = {width - box.right, box.top, width - box.left, box.bottom};
    ImageObject& scaled = sample.objects.emplace_back(object.category, box);
    if (object.mask) {
      scaled.mask = ScaleMask(*object.mask, sample.image.width, sample.image.height, mirror);
    }
  }
  return sample;
}

}  // namespace frustum
