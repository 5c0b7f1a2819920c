#include "label/assembly.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "scan/ground.hpp"

namespace frustum {
namespace {

// What a duplicate keeps of its score.
constexpr double kDuplicateShare = 0.01;
// Of the smaller mask, above which two candidates have found the same thing.
constexpr double kMostMaskOverlap = 0.5;
// Under this the networks have found no object, as where the LiDAR sees none in a 2D box. It gave
// the best panoptic quality on a simulated drive, with the fewest false objects.
constexpr double kLeastQuality = 0.35;

// The least presence, for a model that verifies. A match adds about as much to panoptic quality as
// a false object and a missed one take away, so an object is worth keeping from a little under even
// odds.
constexpr double kLeastPresence = 0.4;

// The least product of the proposer's score and the box's quality. The two opinions together tell
// more than either. Simulated towns score best a little under this,
// and KITTI's train frames a little over it.
constexpr double kLeastProposedScore = 0.35;

bool IsWeak(const Candidate& one, const AssemblyOptions& options) {
  if (one.found_by == FoundBy::kScan && one.is_backed != true && options.min_score > 0 &&
      one.Score() < kLeastProposedScore)
    return true;
  return one.IsUnfounded(options.min_score) ||
         (options.IsWhole() && options.min_score > 0 &&
          one.Trust() < (one.presence ? kLeastPresence : kLeastQuality));
}

// The places of the candidates, the best first.
std::vector<std::size_t> Ranking(std::span<const Candidate> candidates,
                                 const AssemblyOptions& options) {
  std::vector<std::size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t k) {
    return std::pair(IsWeak(candidates[k], options), -candidates[k].Score());
  });
  return order;
}

std::vector<bool> FindDuplicates(std::span<const Candidate> candidates,
                                 const AssemblyOptions& options) {
  std::vector<bool> is_duplicate(candidates.size());
  if (options.nms_iou >= 1) return is_duplicate;
  std::vector<const Candidate*> winners;
  for (const std::size_t k : Ranking(candidates, options)) {
    const Candidate& one = candidates[k];
    is_duplicate[k] = std::ranges::any_of(winners, [&](const Candidate* better) {
      return better->IsAlike(one) && AreNear(better->box, one.box) &&
             (Iou3d(better->box, one.box) > options.nms_iou ||
              (options.IsWhole() && MaskOverlap(*better, one) > kMostMaskOverlap));
    });
    if (!is_duplicate[k]) winners.push_back(&one);
  }
  return is_duplicate;
}

void ClaimMasks(std::span<const Candidate> candidates, const Scan& cloud,
                const AssemblyOptions& options, FrameObjects& found) {
  std::vector<double> weights(candidates.size());
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    if (found.objects[k].status != ObjectStatus::kKept) continue;
    // Some detectors score below zero, where a product would favour the lower probability.
    weights[k] = (candidates[k].detector_score - std::min(options.min_score, 0.0)) *
                 (options.IsWhole() ? candidates[k].Trust() : candidates[k].presence.value_or(1));
    for (const auto [point, probability] : candidates[k].mask) {
      const std::uint16_t owner = found.point_instances[point];
      if (owner != 0 &&
          probability * weights[k] <= found.point_probabilities[point] * weights[owner - 1])
        continue;
      if (options.IsWhole() && HeightIn(candidates[k].box, cloud.points[point]) < kRoadBand)
        continue;

      found.point_instances[point] = static_cast<std::uint16_t>(k + 1);
      found.point_probabilities[point] = probability;
    }
  }
}

std::vector<std::uint32_t> PointsInBox(const Candidate& one, const Scan& cloud) {
  const BoxInterior interior(one.box);
  if (one.surroundings.empty()) return interior.Select(cloud.points);
  std::vector<std::uint32_t> inside;
  std::ranges::copy_if(one.surroundings, std::back_inserter(inside), [&](std::uint32_t point) {
    return interior.Contains(cloud.points[point].cast<double>());
  });
  return inside;
}

// A detector draws its box around what the camera sees. The networks never judged the object's
// other points, so those in its 3D box are as likely to be on it as that box is to be right.
void ClaimHiddenPoints(std::span<const Candidate> candidates, const Scan& cloud,
                       const AssemblyOptions& options, FrameObjects& found) {
  for (const std::size_t k : Ranking(candidates, options)) {
    const Candidate& one = candidates[k];
    if (found.objects[k].status != ObjectStatus::kKept || one.quality <= kForegroundThreshold)
      continue;
    for (const std::uint32_t point : PointsInBox(one, cloud)) {
      if (HeightIn(one.box, cloud.points[point]) < kUnjudgedRoadBand) continue;
      if (found.point_instances[point] != 0 || std::ranges::binary_search(one.judged, point))
        continue;
      found.point_instances[point] = static_cast<std::uint16_t>(k + 1);
      found.point_probabilities[point] = static_cast<float>(one.quality);
    }
  }
}

}  // namespace

FrameObjects AssembleObjects(std::span<const Candidate> candidates, const Scan& cloud,
                             std::span<const std::string> classes, const AssemblyOptions& options) {
  FrameObjects found{.point_instances = std::vector<std::uint16_t>(cloud.points.size()),
                     .point_probabilities = std::vector<float>(cloud.points.size())};
  const std::vector<bool> is_duplicate = FindDuplicates(candidates, options);
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    const Candidate& one = candidates[k];
    const ObjectStatus status = IsWeak(one, options) ? ObjectStatus::kWeak
                                : is_duplicate[k]    ? ObjectStatus::kDuplicate
                                                     : ObjectStatus::kKept;
    found.objects.push_back(
        {classes[one.class_index],
         Candidate::Discounted(one.Score(), is_duplicate[k] ? kDuplicateShare : 1), one.box, status,
         one.sightings, IsCertain(one.detector_score)});
    found.objects.back().found_by = one.found_by;
    found.objects.back().is_backed = one.is_backed;
  }
  ClaimMasks(candidates, cloud, options, found);
  if (options.IsWhole()) ClaimHiddenPoints(candidates, cloud, options, found);
  return found;
}

}  // namespace frustum
