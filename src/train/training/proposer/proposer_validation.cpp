#include "train/training/proposer/proposer_validation.hpp"

#include <algorithm>
#include <map>

#include "engine/pillars/votes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

constexpr double kValidatedRange = 50;
constexpr std::size_t kLeastValidatedPoints = 10;
constexpr double kLeastMatchIou = 0.25;
constexpr double kEvenOdds = 0.5;

struct BoxTally {
  double objects = 0;
  double matches = 0;
  double ious = 0;
  double false_boxes = 0;
};

bool IsValidated(LidarBox box, const LabelledScan& scan) {
  constexpr double kRoad = 0.15;
  box.center.z() += kRoad / 2;
  box.size.z() -= kRoad;
  return box.center.head<2>().norm() <= kValidatedRange &&
         BoxInterior(box).Select(scan.points).size() >= kLeastValidatedPoints;
}

void TallyScan(const LabelledScan& scan, std::vector<FrameObject> found,
               std::map<std::string, BoxTally>& tallies) {
  std::erase_if(found, [](const FrameObject& one) { return one.score < kEvenOdds; });
  for (const FrameObject& label : scan.objects) {
    const auto overlap = [&](const FrameObject& one) { return IouBirdsEye(one.box, label.box); };
    const auto best = std::ranges::max_element(found, {}, overlap);
    const double iou = best == found.end() ? 0 : overlap(*best);
    if (iou > kLeastMatchIou) found.erase(best);
    if (!IsValidated(label.box, scan)) continue;
    for (const std::string& name : {label.class_name, std::string()}) {
      ++tallies[name].objects;
      if (iou <= kLeastMatchIou) continue;
      ++tallies[name].matches;
      tallies[name].ious += iou;
    }
  }
  for (const FrameObject& one : found) {
    if (IsValidated(one.box, scan)) ++tallies[""].false_boxes;
  }
}

}  // namespace

Validation ValidateProposer(const ScanData& data,
                            const std::function<CellValues(const Pillars&)>& run) {
  std::map<std::string, BoxTally> tallies;  // By class, and of all under no name.
  for (const ScanSource& source : data.val) {
    for (std::size_t k = 0; k < source.Size(); ++k) {
      const LabelledScan scan = source.Read(k, kPi / 4);
      const Pillars pillars = MakePillars(scan.points, kDefaultReach);
      if (!pillars.keys.empty())
        TallyScan(scan, CountVotes(pillars, run(pillars), data.classes), tallies);
      Heartbeat::Beat();
    }
  }
  const auto percent = [](double part, double whole) { return 100 * part / std::max(whole, 1.0); };
  const BoxTally all = tallies[""];
  const double recall = percent(all.matches, all.objects);
  const double precision = percent(all.matches, all.matches + all.false_boxes);
  Validation validation{percent(2 * all.ious, all.objects + all.matches + all.false_boxes)};
  validation.metrics = {
      {"val/quality", validation.score}, {"val/recall", recall}, {"val/precision", precision}};
  validation.text = fmt::format("box quality {:.1f}, recall {:.1f}, precision {:.1f}",
                                validation.score, recall, precision);
  for (const auto& [name, tally] : tallies) {
    if (name.empty()) continue;
    validation.metrics.emplace_back(fmt::format("val/{}/recall", name),
                                    percent(tally.matches, tally.objects));
  }
  return validation;
}

}  // namespace frustum
