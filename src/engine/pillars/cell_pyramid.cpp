#include "engine/pillars/cell_pyramid.hpp"

#include <algorithm>

namespace frustum {
namespace {

// Both lists ascend, so one walk along them finds every pair.
TapLinks LinkByOffset(std::span<const CellKey> keys, CellKey offset) {
  TapLinks links;
  links.from.reserve(keys.size());
  links.to.reserve(keys.size());
  std::int32_t from = 0;
  for (std::int32_t to = 0; to < std::ssize(keys); ++to) {
    while (from < std::ssize(keys) && keys[from] < keys[to] + offset) ++from;
    if (from == std::ssize(keys) || keys[from] != keys[to] + offset) continue;
    links.from.push_back(from);
    links.to.push_back(to);
  }
  return links;
}

CellKey ParentOf(CellKey key) {
  return key / kCellKeyRow / 2 * kCellKeyRow + key % kCellKeyRow / 2;
}

CellLevel Coarsen(std::span<const CellKey> finer) {
  CellLevel level{.from_finer = std::vector<TapLinks>(4)};
  for (const CellKey key : finer) level.keys.push_back(ParentOf(key));
  std::ranges::stable_sort(level.keys);
  level.keys.erase(std::ranges::unique(level.keys).begin(), level.keys.end());
  for (std::int32_t from = 0; from < std::ssize(finer); ++from) {
    TapLinks& tap = level.from_finer[finer[from] / kCellKeyRow % 2 * 2 + finer[from] % 2];
    std::int32_t to = tap.to.empty() ? 0 : tap.to.back();
    while (level.keys[to] < ParentOf(finer[from])) ++to;
    tap.from.push_back(from);
    tap.to.push_back(to);
  }
  return level;
}

}  // namespace

std::vector<CellLevel> MakeCellPyramid(std::vector<CellKey> keys, std::size_t levels) {
  std::vector<CellLevel> pyramid;
  pyramid.push_back({std::move(keys)});
  while (pyramid.size() < levels) pyramid.push_back(Coarsen(pyramid.back().keys));
  for (CellLevel& level : pyramid) {
    for (int tap = 0; tap < 9; ++tap)
      level.around.push_back(LinkByOffset(level.keys, (tap / 3 - 1) * kCellKeyRow + tap % 3 - 1));
  }
  return pyramid;
}

}  // namespace frustum
