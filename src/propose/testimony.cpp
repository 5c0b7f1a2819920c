#include "propose/testimony.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "core/road_classes.hpp"
#include "geometry/assignment.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "propose/coco_classes.hpp"

namespace frustum {
namespace {

struct Ramp {
  double At(double value) const { return std::clamp((value - zero) / (one - zero), 0.0, 1.0); }

  double zero = 0;
  double one = 1;
};

// What makes a view clear. The height is a share of the image's longer side, since a detector
// scales that to a fixed size. Brightness and contrast are the mean and deviation of 0..255.
constexpr Ramp kByHeight{0.012, 0.03};
constexpr Ramp kByShareInImage{0.5, 0.9};
constexpr Ramp kByShareHidden{0.5, 0.15};
constexpr Ramp kByBrightness{15, 40};
constexpr Ramp kByContrast{5, 12};

// How well a 2D box must fit an outline, and how well if it is of an unrelated class.
constexpr double kLeastFit = 0.35;
constexpr double kLeastFitOfOtherClass = 0.55;
// What a backing of score 1 adds to the logarithm of a proposal's odds, what a clear refutation
// takes, and the most that all of them together do.
constexpr double kBackingWeight = 3;
constexpr double kRefutationWeight = 1.5;
constexpr double kMostEvidence = 4;
// A proposal that scores this much tests a camera, and a 2D box that does names its object.
constexpr double kSureProposal = 0.8;
constexpr double kSureName = 0.9;
// A detector that gives a class a wrong name this often is not believed when it gives that name.
constexpr double kUsualSlipRate = 0.05;

bool AreRelated(std::string_view a, std::string_view b) {
  return MayBeCalled(a, b) || MayBeCalled(b, a);
}

// A detector draws its box around the visible part, which may be much narrower than the outline.
double Fit(const Box2d& outline, const Box2d& box) {
  const Box2d common = Intersection(outline, box);
  if (common.IsEmpty()) return 0;
  const double vertical = common.Height() / (outline.Height() + box.Height() - common.Height());
  return std::max(Iou2d(outline, box), 0.6 * vertical * common.Width() / box.Width());
}

double Match(const FrameObject& proposal, const Outline& outline, const Detection& upright) {
  if (upright.class_name.empty() || outline.box.IsEmpty()) return 0;
  if (AreRelated(proposal.class_name, upright.class_name)) {
    const double fit = Fit(outline.box, upright.box);
    return fit >= kLeastFit ? fit : 0;
  }
  const double iou = Iou2d(outline.box, upright.box);
  return iou >= kLeastFitOfOtherClass ? iou / 2 : 0;
}

// Of the points in the outline, those in front of the object.
double ShareHidden(const CameraView& view, const Scan& cloud, const Calibration& calibration,
                   const LidarBox& box, const Outline& outline) {
  LidarBox roomy = box;
  roomy.size.array() += 0.6;
  const BoxInterior interior(roomy);
  const std::vector<std::uint32_t> places = view.Select(outline.box);
  const auto hides = [&](std::uint32_t place) {
    const Eigen::Vector3d point = cloud.points[view.Points()[place].scan_index].cast<double>();
    return (calibration.camera_from_lidar * point).z() < outline.depth &&
           !interior.Contains(point) &&
           box.axes.col(2).dot(point - box.center) > 0.2 - box.size.z() / 2;
  };
  return static_cast<double>(std::ranges::count_if(places, hides)) /
         std::max(static_cast<double>(places.size()), 1.0);
}

// Without pixels, the detector is taken to have had light.
double Lighting(const Image& image, const Box2d& stored) {
  constexpr int kSide = 12;
  if (image.IsEmpty()) return 1;
  Eigen::Array<double, kSide, kSide> green;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const auto u = static_cast<std::size_t>(std::clamp(
          std::lerp(stored.left, stored.right, (column + 0.5) / kSide), 0.0, image.width - 1.0));
      const auto v = static_cast<std::size_t>(std::clamp(
          std::lerp(stored.top, stored.bottom, (row + 0.5) / kSide), 0.0, image.height - 1.0));
      green(row, column) = image.rgb[3 * (v * image.width + u) + 1];
    }
  }
  return kByBrightness.At(green.mean()) *
         kByContrast.At(std::sqrt((green - green.mean()).square().mean()));
}

bool CanName(std::span<const std::string> detector_classes, const std::string& truth) {
  const std::vector<std::string> wanted{SameClass(truth, "Van") ? "Car" : truth};
  return std::ranges::any_of(
      detector_classes, [&](const std::string& name) { return MayBecomeWanted(name, wanted); });
}

View UprightWithNoImage(const View& view) {
  View upright{.calibration = view.calibration};
  const Box2d bounds = ImageBounds(view);
  upright.calibration.image_width = static_cast<int>(bounds.right);
  upright.calibration.image_height = static_cast<int>(bounds.bottom);
  upright.calibration = Straightening(view).Upright(upright.calibration);
  return upright;
}

}  // namespace

std::vector<Outline> OutlinesIn(const View& view, std::span<const FrameObject> objects) {
  const View upright = UprightWithNoImage(view);
  const Box2d bounds = ImageBounds(upright);
  const Projector projector(upright.calibration);
  const Straightening straightening(view);
  std::vector<Outline> outlines;
  for (const FrameObject& object : objects) {
    Outline& outline = outlines.emplace_back();
    outline.depth = (view.calibration.camera_from_lidar * object.box.center).z();
    if (outline.depth <= 0) continue;
    std::array corners = object.box.Corners();
    for (Eigen::Vector3d& corner : corners) corner = upright.calibration.camera_from_lidar * corner;
    const Box2d whole = projector.Outline(corners);
    outline.box = Intersection(whole, bounds);
    if (outline.box.IsEmpty() || std::ranges::count(straightening.SidesOffImage(whole), true) > 0)
      continue;
    outline.clarity = kByShareInImage.At(outline.box.Area() / whole.Area()) *
                      kByHeight.At(outline.box.Height() / std::max(bounds.right, bounds.bottom));
  }
  return outlines;
}

std::vector<Testimony> Testify(const Frame& frame, std::size_t view,
                               std::span<const FrameObject> proposals,
                               std::vector<Detection>& detections,
                               std::span<const std::string> detector_classes,
                               const ProposerOptions& options) {
  const View& stored = frame.views[view];
  const Straightening straightening(stored);
  const std::vector<Outline> outlines = OutlinesIn(stored, proposals);
  const std::vector<Detection> upright =
      UprightDetections(stored, detections, options.classes, options.keeps_all_names);
  std::vector<WeightedPair> pairs;
  std::vector<bool> is_touched(proposals.size());
  for (std::size_t k = 0; k < upright.size(); ++k) {
    detections[k] = AsStored(straightening, detections[k], upright[k]);
    if (!FindClass(options.classes, upright[k].class_name)) continue;
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      const double match = Match(proposals[i], outlines[i], upright[k]);
      is_touched[i] = is_touched[i] || match > 0;
      if (match > 0 && upright[k].score >= kLeastBackingScore)
        pairs.push_back({i, k, match * upright[k].score * (1 + proposals[i].score)});
    }
  }
  std::vector<Testimony> testimonies(proposals.size());
  for (const auto& [i, k, gain] : BestPairs(pairs)) {
    const Detection& box = detections[k];
    testimonies[i] = {Sighting{view, k, box.box, box.track}, box.class_name, box.score, 1};
    detections[k].class_name.clear();
  }
  const CameraView seen(frame.cloud, UprightWithNoImage(stored), options.near_clip);
  for (std::size_t i = 0; i < proposals.size(); ++i) {
    if (is_touched[i] || outlines[i].clarity == 0 ||
        !CanName(detector_classes, proposals[i].class_name))
      continue;
    testimonies[i].class_name = proposals[i].class_name;
    Detection patch;
    straightening.Store(outlines[i].box, patch);
    testimonies[i].clarity = outlines[i].clarity * Lighting(stored.image, patch.box) *
                             kByShareHidden.At(ShareHidden(seen, frame.cloud, stored.calibration,
                                                           proposals[i].box, outlines[i]));
  }
  return testimonies;
}

void Credibility::Hear(const FrameObject& proposal, const Testimony& testimony) {
  if (proposal.score >= kSureProposal)
    (testimony.sighting ? backed_ : missed_) += testimony.clarity;
}

void Verdict::Hear(const Testimony& testimony, bool may_refute) {
  backing_ += testimony.score;
  if (testimony.score == 0 && testimony.clarity > 0 && may_refute)
    refutations_[testimony.class_name] += testimony.clarity;
  if (testimony.score > best_.score) best_ = testimony;
}

void Verdict::Apply(FrameObject& proposal) const {
  // That a thing is no person does not say that it is no cone.
  double refutation = 0;
  for (const auto& [name, clarity] : refutations_)
    refutation += AreRelated(name, proposal.class_name) ? clarity : 0;
  const double evidence = kBackingWeight * backing_ - kRefutationWeight * refutation;
  if (backing_ > 0 || refutation >= 0.5) proposal.is_backed = evidence > 0;
  if (evidence == 0 || proposal.score <= 0 || proposal.score >= 1) return;
  const double odds = proposal.score / (1 - proposal.score) *
                      std::exp(std::clamp(evidence, -kMostEvidence, kMostEvidence));
  proposal.score = std::min(odds / (1 + odds), std::max(proposal.score, 0.999));
  // The points tell a van from a car, and a rider from a walker, better than a detector does.
  const bool is_usual_slip = std::ranges::any_of(DetectorMistakes(), [&](const Mistake& mistake) {
    return mistake.rate >= kUsualSlipRate && SameClass(mistake.truth, proposal.class_name) &&
           SameClass(mistake.name, best_.class_name);
  });
  if (best_.score >= kSureName && !is_usual_slip && proposal.found_by == FoundBy::kScan)
    proposal.class_name = best_.class_name;
}

void RestoreSightings(std::span<const FrameObject> proposals, FrameDetections& detections) {
  for (const FrameObject& proposal : proposals) {
    for (const auto& [view, index, box, track] : proposal.sightings) {
      std::vector<Detection>& of_view = detections.at(view);
      of_view.resize(std::max(of_view.size(), index + 1));
      of_view[index] = {proposal.class_name,       box, proposal.score, track, 0,
                        of_view[index].upright_box};
    }
  }
}

void JudgeByCameras(const Frame& frame, std::span<FrameObject> proposals,
                    FrameDetections& detections, const ProposerOptions& options) {
  std::vector<std::string> classes;
  for (const std::vector<Detection>& of_view : detections) {
    for (const Detection& box : of_view) classes.push_back(box.class_name);
  }
  std::vector<Verdict> verdicts(proposals.size());
  for (std::size_t view = 0; view < frame.views.size(); ++view) {
    if (detections.at(view).empty()) continue;
    const std::vector<Testimony> testimonies =
        Testify(frame, view, proposals, detections[view], classes, options);
    Credibility credibility;
    for (std::size_t k = 0; k < proposals.size(); ++k)
      credibility.Hear(proposals[k], testimonies[k]);
    for (std::size_t k = 0; k < proposals.size(); ++k) {
      verdicts[k].Hear(testimonies[k], credibility.MayRefute());
      if (const auto& sighting = testimonies[k].sighting)
        proposals[k].sightings.push_back(*sighting);
    }
  }
  for (std::size_t k = 0; k < proposals.size(); ++k) verdicts[k].Apply(proposals[k]);
}

}  // namespace frustum
