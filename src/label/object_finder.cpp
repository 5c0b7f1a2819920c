#include "label/object_finder.hpp"

#include <algorithm>

#include "label/whole_frustum.hpp"

namespace frustum {

ObjectFinder::ObjectFinder(Frame frame, const FrameDetections& detections,
                           const Segmenter& segmenter, const AssemblyOptions& options,
                           bool keeps_points)
    : cut_options_{segmenter.Classes(), segmenter.NearClip(), segmenter.Margin(),
                   options.completes},
      options_(options),
      frame_(std::move(frame)),
      point_count_(frame_.cloud.points.size()),
      upright_(frame_.views),
      cut_(CutFrustums(frame_, detections, cut_options_)) {
  for (View& view : frame_.views) view.image = {};
  if (!keeps_points && !options.completes && frame_.views.size() == 1) frame_.cloud = {};
}

void ObjectFinder::Merge(std::span<const FrustumEstimate> estimates) {
  std::vector<Candidate> candidates;
  for (FrustumOrigin& origin : std::exchange(cut_.origins, {})) {
    candidates.emplace_back(std::move(origin), estimates[candidates.size()], cut_options_.classes);
  }
  if (frame_.views.size() > 1) {
    groups_ = GroupAcrossCameras(std::move(candidates), frame_.cloud, upright_, options_.min_score);
  } else {
    for (Candidate& candidate : candidates) groups_.emplace_back().push_back(std::move(candidate));
  }
  // Past the limit, an object keeps what its best camera saw.
  std::size_t points = 0;
  for (std::size_t k = 0; options_.completes && k < groups_.size(); ++k) {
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

FrameObjects ObjectFinder::Assemble(std::span<const FrustumEstimate> estimates) {
  std::vector<Candidate> objects;
  objects.reserve(groups_.size());
  for (const CandidateGroup& group : groups_) objects.push_back(group[0]);
  for (std::size_t k = 0; k < waiting_groups_.size(); ++k) {
    Candidate whole(std::move(cut_.origins[k]), estimates[k], cut_options_.classes);
    Candidate& part = objects[waiting_groups_[k]];
    // A frustum that has grown may have come to hold another object, and mislead the networks.
    if (2 * whole.quality >= part.quality) part = std::move(whole);
  }
  for (std::size_t k = 0; k < objects.size(); ++k) Credit(groups_[k], objects[k]);
  if (frame_.views.size() > 1) {
    // Each camera's level frame may keep a small tilt of its own.
    for (Candidate& object : objects) object.box.axes = upright_.Axes(upright_.YawOf(object.box));
    std::ranges::stable_sort(objects, std::greater(), &Candidate::Score);
  }
  return AssembleObjects(objects, frame_.cloud, point_count_, cut_options_.classes, upright_,
                         options_);
}

FrameObjects FindObjects(Frame frame, const FrameDetections& detections, const Segmenter& segmenter,
                         const AssemblyOptions& options) {
  ObjectFinder finder(std::move(frame), detections, segmenter, options);
  const auto estimate = [&] {
    const std::vector<Frustum> frustums = finder.TakeFrustums();
    return frustums.empty() ? std::vector<FrustumEstimate>() : segmenter.Estimate(frustums);
  };
  finder.Merge(estimate());
  return finder.Assemble(estimate());
}

}  // namespace frustum
