// Prints the objects of one scan.
//
//   segment_frame SCAN [BOXES]

#include <algorithm>
#include <exception>
#include <iostream>

#include <frustum/frustum.hpp>

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::cerr << "usage: segment_frame SCAN [BOXES]\n";
    return 2;
  }
  // 1. Load the model, once.
  const frustum::InstanceSegmenter segmenter;

  // 2. Get a frame and its 2D boxes. Both are plain values, which a program may also fill itself.
  auto [frame, detections] =
      frustum::LoadFrame({.scan = argv[1], .boxes = argc == 3 ? argv[2] : ""});
  if (argc == 2) detections = frustum::BoxDetector().DetectFrame(frame);

  // 3. Find the objects.
  const frustum::FrameObjects found = segmenter.SegmentFrame(frame, detections);

  // 4. Use them. Point i is on object `point_instances[i]`, counted from 1.
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    const frustum::FrameObject& object = found.objects[k];
    const bool is_kept = object.status == frustum::ObjectStatus::kKept;
    std::cout << object.class_name << ' ' << std::ranges::count(found.point_instances, k + 1)
              << " points at " << object.box.center.transpose()
              << (is_kept ? "\n" : " (weak or a duplicate)\n");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
