#include "sim/proposal_examples.hpp"

#include <algorithm>

#include "geometry/overlap.hpp"
#include "propose/box_frustums.hpp"
#include "sim/town_scans.hpp"

namespace frustum::sim {
namespace {

// Seen from above. A proposal between these two is neither true nor false.
constexpr double kLeastTrueIou = 0.3;
constexpr double kMostFalseIou = 0.08;

// With room for the mirrors and the LiDAR's noise, and clear of the ground.
LidarBox HullOf(LidarBox label) {
  constexpr double kGroundGap = 0.12;
  label.center.z() += kGroundGap;
  label.size += Vector(0.1, 0.16, -kGroundGap);
  return label;
}

}  // namespace

std::vector<ExampleFrame> ExamplesOfProposals(const LabelledScan& scan,
                                              std::vector<FrameObject> proposals,
                                              const Vector& scale, Random& random) {
  const Frame frame{.cloud = {scan.points}, .up = Vector::UnitZ()};
  const tracking::PointGrid grid(frame.cloud.points, Upright(frame));
  std::vector<ExampleFrame> frames;
  for (FrameObject& proposal : proposals) {
    const auto overlap = [&](const FrameObject& one) { return IouBirdsEye(one.box, proposal.box); };
    const auto best = std::ranges::max_element(scan.objects, {}, overlap);
    const double iou = best == scan.objects.end() ? 0 : overlap(*best);
    if (iou > kMostFalseIou && iou < kLeastTrueIou) continue;
    const bool is_true = iou >= kLeastTrueIou;
    // Plain cars are most of the proposals, and teach least.
    if (is_true && best->class_name == "Car" && proposal.score > 0.9 && random.Chance(0.6))
      continue;
    Example example{{(is_true ? *best : proposal).class_name}, (is_true ? *best : proposal).box};
    if (is_true) example.body = HullOf(best->box);
    example.box.size.array() *= scale.array();
    proposal.box.size.array() *= scale.array();
    BoxView seen = ViewBox(frame, grid, proposal.box);
    example.detection.box = seen.outline;
    frames.push_back({{.cloud = std::move(seen.points), .views = {seen.view}}, {example}});
  }
  return frames;
}

std::vector<ExampleFrame> SimulateProposals(const ScanProposer& proposer, Random random,
                                            const std::optional<LidarModel>& lidar) {
  const LabelledScan town = SimulateTownScan(kPi / 4, Random({random.Bits()}), lidar);
  // Data sets are labelled more or less tightly, and the model is to follow its proposal in that.
  const double slack = random.Uniform(-0.1, 0.08);
  return ExamplesOfProposals(town, proposer.Propose(town),
                             Vector::Ones() + slack * Vector(0.8, 1.6, 1), random);
}

}  // namespace frustum::sim
