#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "frustum/boxes.hpp"

namespace frustum {

/// A set of an image's pixels. They are numbered column by column, as COCO numbers them.
class RunMask {
 public:
  /// The pixels from `begin` up to `end`.
  struct Run {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    bool operator==(const Run&) const = default;
  };

  RunMask(int width, int height) : width_(width), height_(height) {}
  /// From COCO's counts: of pixels off and on in turn. Throws an Error unless they cover the image.
  static RunMask FromCounts(int width, int height, std::span<const std::int64_t> counts);
  /// From parts of the form x, y, x, y, ..., with the very pixels that COCO's tools give them.
  static RunMask FromPolygons(int width, int height, std::span<const std::vector<double>> parts);

  int Width() const { return width_; }
  int Height() const { return height_; }
  /// In order, with a gap between any two.
  const std::vector<Run>& Runs() const { return runs_; }
  std::vector<std::int64_t> Counts() const;

  /// A run may not begin before the last one does.
  void Add(Run run);
  void AddPixel(int x, int y) {
    const auto pixel = static_cast<std::uint32_t>(x * height_ + y);
    Add({pixel, pixel + 1});
  }

  /// Calls `visit(x, top, bottom)` for each column's part of each run.
  template <typename Visit>
  void ForEachSpan(const Visit& visit) const {
    for (const Run& run : runs_) {
      const auto begin = static_cast<int>(run.begin);
      const auto end = static_cast<int>(run.end);
      for (int x = begin / height_; x * height_ < end; ++x) {
        visit(x, std::max(begin - x * height_, 0), std::min(end - x * height_, height_));
      }
    }
  }

  double Area() const;
  /// How many pixels both have.
  double Overlap(const RunMask& other) const;
  /// Along the pixels' outer edges.
  Box2d Bounds() const;

  bool operator==(const RunMask&) const = default;

 private:
  int width_;
  int height_;
  std::vector<Run> runs_;
};

}  // namespace frustum
