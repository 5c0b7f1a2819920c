#include "label/object_finder.hpp"

#include <algorithm>

#include "core/numbering.hpp"
#include "core/upright.hpp"
#include "geometry/overlap.hpp"
#include "label/whole_frustum.hpp"

namespace frustum {

ObjectFinder::ObjectFinder(Frame frame, Proposals cut, const ProposerOptions& cut_options,
                           const AssemblyOptions& options)
    : cut_options_(cut_options), options_(options), frame_(std::move(frame)), cut_(std::move(cut)) {
  for (View& view : frame_.views) view.image = {};
}

void ObjectFinder::Merge(std::span<const FrustumEstimate> estimates) {
  std::vector<Candidate> candidates;
  for (FrustumOrigin& origin : std::exchange(cut_.origins, {})) {
    const bool is_imagined = origin.proposal.has_value();
    Candidate one(std::move(origin), estimates[candidates.size() + imagined_.size()],
                  cut_options_.classes);
    StandUp(one);
    (is_imagined ? imagined_ : candidates).push_back(std::move(one));
  }
  if (frame_.views.size() > 1) {
    groups_ = GroupAcrossCameras(std::move(candidates), frame_.cloud, options_.min_score);
  } else {
    for (Candidate& candidate : candidates) groups_.emplace_back().push_back(std::move(candidate));
  }
  // Past the limit, an object keeps what its best camera saw.
  std::size_t points = 0;
  for (std::size_t k = 0; options_.IsWhole() && k < groups_.size(); ++k) {
    const Candidate& best = groups_[k][0];
    if (!best.IsCut() || best.IsUnfounded(options_.min_score)) continue;
    if (auto whole = CutWholeFrustum(groups_[k], frame_.cloud, cut_.colors, cut_options_)) {
      points += whole->frustum.points.size();
      if (points > kMaxFrustumPointsPerScene) break;
      cut_.frustums.push_back(std::move(whole->frustum));
      cut_.origins.push_back(std::move(whole->origin));
      waiting_groups_.push_back(k);
    }
  }
  cut_.colors = {};
}

LabelledFrame ObjectFinder::Assemble(std::span<const FrustumEstimate> estimates) {
  std::vector<Candidate> objects;
  objects.reserve(groups_.size());
  for (const CandidateGroup& group : groups_) objects.push_back(group[0]);
  for (std::size_t k = 0; k < waiting_groups_.size(); ++k) {
    Candidate whole(std::move(cut_.origins[k]), estimates[k], cut_options_.classes);
    StandUp(whole);
    Candidate& part = objects[waiting_groups_[k]];
    // A frustum that has grown may have come to hold another object, and mislead the networks.
    if (2 * whole.quality >= part.quality) part = std::move(whole);
  }
  for (std::size_t k = 0; k < objects.size(); ++k) Credit(groups_[k], objects[k]);
  JoinImagined(objects);
  if (options_.IsWhole()) std::ranges::stable_sort(objects, std::greater(), &Candidate::Score);
  FrameObjects found =
      WithKeptFirst(AssembleObjects(objects, frame_.cloud, cut_options_.classes, options_));
  return {std::move(frame_), std::move(found), std::move(cut_.empty_boxes),
          std::move(cut_.other_classes)};
}

// A proposal that a camera backs has been through the networks twice, and the better estimate
// stands for both. KITTI's protocol defines an object by its 2D box.
void ObjectFinder::JoinImagined(std::vector<Candidate>& objects) {
  const auto seen_end = std::ssize(objects);
  for (Candidate& imagined : imagined_) {
    const auto is_same = [&](const Candidate& seen) {
      const auto place = [](const Sighting& one) {
        return std::pair(one.view, one.detection_index);
      };
      return std::ranges::find_first_of(seen.sightings, imagined.sightings, {}, place, place) !=
             seen.sightings.end();
    };
    const auto same = std::find_if(objects.begin(), objects.begin() + seen_end, is_same);
    if (same == objects.begin() + seen_end) {
      objects.push_back(std::move(imagined));
      continue;
    }
    same->found_by = imagined.found_by;
    // A real frustum also holds what is in front of the object, and may have settled on that.
    const bool is_astray = IouBirdsEye(same->box, imagined.box) == 0;
    if (!is_astray && (!options_.IsWhole() || same->quality >= imagined.quality)) continue;
    imagined.sightings = std::move(same->sightings);
    *same = std::move(imagined);
  }
}

// Each camera's level frame may keep a small tilt of its own.
void ObjectFinder::StandUp(Candidate& candidate) const {
  const Upright upright(frame_);
  candidate.box.axes = upright.Axes(upright.YawOf(candidate.box));
}

}  // namespace frustum
