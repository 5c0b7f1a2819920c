#include "core/numbering.hpp"

#include <algorithm>

namespace frustum {

FrameObjects WithKeptFirst(FrameObjects found) {
  const auto is_kept = [](const FrameObject& one) { return one.status == ObjectStatus::kKept; };
  if (std::ranges::is_partitioned(found.objects, is_kept)) return found;
  std::uint16_t kept = 0;
  auto other = static_cast<std::uint16_t>(std::ranges::count_if(found.objects, is_kept));
  std::vector<std::uint16_t> numbers{0};
  for (const FrameObject& one : found.objects) numbers.push_back(is_kept(one) ? ++kept : ++other);
  for (std::uint16_t& instance : found.point_instances) instance = numbers.at(instance);
  std::ranges::stable_partition(found.objects, is_kept);
  return found;
}

}  // namespace frustum
