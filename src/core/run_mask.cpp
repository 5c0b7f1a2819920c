#include "core/run_mask.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

// COCO draws an outline on a grid this many times finer than the pixels.
constexpr int kFine = 5;
using FinePoint = std::array<int, 2>;

// Adds, for each column whose middle the edge crosses, the first pixel below it.
void CrossColumns(FinePoint from, FinePoint to, int width, int height,
                  std::vector<std::uint32_t>& crossings) {
  const int along = std::abs(to[0] - from[0]) >= std::abs(to[1] - from[1]) ? 0 : 1;
  if (from[along] > to[along]) std::swap(from, to);
  const int length = to[along] - from[along];
  if (length == 0) return;
  const double slope = static_cast<double>(to[1 - along] - from[1 - along]) / length;
  const auto point_at = [&](int step) {
    FinePoint point{};
    point[along] = from[along] + step;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): COCO rounds so, left of the image too.
    point[1 - along] = static_cast<int>(from[1 - along] + slope * step + 0.5);
    return point;
  };
  for (int step = 0; step < length; ++step) {
    const FinePoint a = point_at(step);
    const FinePoint b = point_at(step + 1);
    const int left = std::min(a[0], b[0]);
    if (a[0] == b[0] || left % kFine != kFine / 2 || left / kFine >= width) continue;
    const double y = std::ceil((std::min(a[1], b[1]) + 0.5) / kFine - 0.5);
    crossings.push_back(left / kFine * height + static_cast<int>(std::clamp<double>(y, 0, height)));
  }
}

}  // namespace

RunMask RunMask::FromCounts(int width, int height, std::span<const std::int64_t> counts) {
  RunMask mask(width, height);
  const std::int64_t pixels = std::int64_t{width} * height;
  std::int64_t next = 0;
  for (std::size_t i = 0; i < counts.size() && next >= 0; ++i) {
    if (counts[i] < 0 || counts[i] > pixels - next) {
      next = -1;
      continue;
    }
    if (i % 2 == 1) {
      mask.Add({static_cast<std::uint32_t>(next), static_cast<std::uint32_t>(next + counts[i])});
    }
    next += counts[i];
  }
  if (next != pixels) {
    throw Error(fmt::format("its run lengths do not add up to {} x {} pixels", width, height));
  }
  return mask;
}

RunMask RunMask::FromPolygons(int width, int height, std::span<const std::vector<double>> parts) {
  std::vector<Run> runs;
  for (const std::vector<double>& part : parts) {
    const auto corner = [&](std::size_t k) {
      const auto fine = [](double value) {
        return static_cast<int>(kFine * value + 0.5);  // NOLINT(bugprone-incorrect-roundings)
      };
      k %= part.size() / 2;
      return FinePoint{fine(part[2 * k]), fine(part[2 * k + 1])};
    };
    std::vector<std::uint32_t> crossings;
    for (std::size_t k = 0; k < part.size() / 2; ++k) {
      CrossColumns(corner(k), corner(k + 1), width, height, crossings);
    }
    std::ranges::sort(crossings);
    for (std::size_t k = 1; k < crossings.size(); k += 2) {
      runs.push_back({crossings[k - 1], crossings[k]});
    }
  }
  std::ranges::sort(runs, {}, &Run::begin);
  RunMask mask(width, height);
  for (const Run& run : runs) mask.Add(run);
  return mask;
}

std::vector<std::int64_t> RunMask::Counts() const {
  std::vector<std::int64_t> counts;
  std::int64_t next = 0;
  for (const auto& [begin, end] : runs_) {
    counts.insert(counts.end(), {begin - next, end - begin});
    next = end;
  }
  if (const std::int64_t rest = std::int64_t{width_} * height_ - next; rest > 0) {
    counts.push_back(rest);
  }
  return counts;
}

void RunMask::Add(Run run) {
  if (run.begin == run.end) return;
  if (runs_.empty() || run.begin > runs_.back().end) {
    runs_.push_back(run);
  } else {
    runs_.back().end = std::max(runs_.back().end, run.end);
  }
}

double RunMask::Area() const {
  double area = 0;
  for (const auto& [begin, end] : runs_) area += end - begin;
  return area;
}

double RunMask::Overlap(const RunMask& other) const {
  double area = 0;
  auto a = runs_.begin();
  auto b = other.runs_.begin();
  while (a != runs_.end() && b != other.runs_.end()) {
    const std::uint32_t begin = std::max(a->begin, b->begin);
    const std::uint32_t end = std::min(a->end, b->end);
    if (begin < end) area += end - begin;
    ++(a->end < b->end ? a : b);
  }
  return area;
}

Box2d RunMask::Bounds() const {
  if (runs_.empty()) return {};
  Box2d box{INFINITY, INFINITY, 0, 0};
  ForEachSpan([&](double x, double top, double bottom) {
    box = {std::min(box.left, x), std::min(box.top, top), x + 1, std::max(box.bottom, bottom)};
  });
  return box;
}

}  // namespace frustum
