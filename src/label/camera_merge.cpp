#include "label/camera_merge.hpp"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <tuple>

#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

// Two solid objects hardly overlap at all, and have no points in common.
constexpr double kLeastIou = 0.1;
constexpr double kLeastShare = 0.5;
// What a score counts for where an image's edge cuts the box. A box that is not cut may still be
// that of a hidden object, whose frustum has found a part of this one.
constexpr double kCutShare = 0.8;

struct Match {
  double affinity = 0;
  std::size_t a = 0;
  std::size_t b = 0;
};

// This tells two halves of an object where the images do not overlap, and so share no point.
double ShareInBox(const Candidate& part, const LidarBox& box, const Scan& cloud) {
  const BoxInterior interior(box);
  const auto inside = std::ranges::count_if(part.mask, [&](const MaskPoint& point) {
    return interior.Contains(cloud.points[point.index].cast<double>());
  });
  return inside == 0 ? 0 : static_cast<double>(inside) / static_cast<double>(part.mask.size());
}

// 0 for different objects.
double Affinity(const Candidate& a, const Candidate& b, const Scan& cloud) {
  const double iou = Iou3d(a.box, b.box);
  const double share =
      std::max({MaskOverlap(a, b), ShareInBox(a, b.box, cloud), ShareInBox(b, a.box, cloud)});
  return iou > kLeastIou || share > kLeastShare ? iou + share : 0;
}

std::vector<Match> FindMatches(std::span<const Candidate> candidates, const Scan& cloud,
                               double min_score) {
  std::vector<Match> matches;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& a = candidates[i];
    for (std::size_t k = i + 1; k < candidates.size(); ++k) {
      const Candidate& b = candidates[k];
      if (a.sightings[0].view == b.sightings[0].view || !a.IsAlike(b) ||
          a.IsUnfounded(min_score) != b.IsUnfounded(min_score) || !AreNear(a.box, b.box)) {
        continue;
      }
      const double affinity = Affinity(a, b, cloud);
      if (affinity > 0) matches.push_back({affinity, i, k});
    }
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::affinity);
  return matches;
}

}  // namespace

std::vector<CandidateGroup> GroupAcrossCameras(std::vector<Candidate> candidates, const Scan& cloud,
                                               double min_score) {
  // From here on, ties are broken by what a candidate is, and not by its camera's place.
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    const double merit = Candidate::Discounted(one.Score(), one.IsCut() ? kCutShare : 1);
    return std::tuple(-merit, one.box.center.x(), one.box.center.y());
  });
  // A group is known by its best member.
  std::vector<std::size_t> leaders(candidates.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t k) {
    while (leaders[k] != k) k = leaders[k];
    return k;
  };
  std::vector<std::bitset<kMaxCameras>> cameras(candidates.size());
  for (std::size_t k = 0; k < cameras.size(); ++k) cameras[k].set(candidates[k].sightings[0].view);
  for (const Match& match : FindMatches(candidates, cloud, min_score)) {
    const auto [better, worse] = std::minmax({leader_of(match.a), leader_of(match.b)});
    if ((cameras[better] & cameras[worse]).any()) continue;
    cameras[better] |= cameras[worse];
    leaders[worse] = better;
  }
  std::vector<CandidateGroup> groups(candidates.size());
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    groups[leader_of(k)].push_back(std::move(candidates[k]));
  }
  std::erase_if(groups, [](const CandidateGroup& group) { return group.empty(); });
  return groups;
}

void Credit(const CandidateGroup& group, Candidate& object) {
  std::vector<Sighting> sightings;
  for (const Candidate& member : group) {
    sightings.push_back(member.sightings[0]);
    if (IsCertain(member.detector_score) && !IsCertain(object.detector_score))
      object.class_index = member.class_index;
    object.detector_score = std::max(object.detector_score, member.detector_score);
  }
  std::ranges::sort(sightings, {}, &Sighting::view);
  object.sightings = std::move(sightings);
}

}  // namespace frustum
