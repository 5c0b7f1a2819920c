#include "witness/rig_diagnosis.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include "core/angles.hpp"
#include "sources/camera_clock.hpp"
#include "witness/camera_fit.hpp"

namespace frustum::witness {
namespace {

// The delays that are tried, in seconds, to either side of 0.
constexpr double kDelayStep = 0.02;
constexpr int kDelaySteps = 27;
// Less than these is within the error of the measurement, and costs little.
constexpr double kLeastTurn = Radians(0.6);
constexpr int kLeastDelaySteps = 4;
// What a turn or a delay must gain to be believed: so many boxes that lie on a proposal, and this
// share of those that do afterwards.
constexpr double kLeastGain = 2.5;
constexpr double kLeastGainShare = 0.15;
// Where two cameras are turned, a third is likely to be.
constexpr double kShareOfPriceInBadRig = 0.3;
// With fewer of its boxes on proposals than this, a camera has some other fault.
constexpr double kLeastShareMatched = 0.15;
// Some turn or delay fits any few boxes, which may all show one object.
constexpr double kLeastMatched = 7;

// One explanation of a camera's boxes.
struct Explanation {
  double worth = 0;
  CameraCorrection correction{};
};

class CameraEvidence {
 public:
  CameraEvidence(const CameraFitter& fitter, const FrameSource& source,
                 const std::map<std::string, Way>& ways)
      : boxes_(static_cast<double>(fitter.Boxes())), fits_(2 * kDelaySteps + 1) {
    tbb::parallel_for(-kDelaySteps, kDelaySteps + 1, [&](int delay) {
      std::vector<Transform> steps;
      for (const Look* look : fitter.Looks()) {
        const double now = source.MomentOf(look->id).value_or(Moment()).seconds;
        steps.push_back(ways.at(source.SequenceName(look->id))
                            .Step(now, now + delay * kDelayStep)
                            .value_or(Transform::Identity()));
      }
      fits_[delay + kDelaySteps] = fitter.Fit(steps);
    });
    for (const CameraFit& fit : fits_) best_ = std::max(best_, fit.turned);
  }

  // What it costs to claim one fault of this camera.
  double Price() const { return kLeastGain + kLeastGainShare * best_; }
  double Best() const { return best_; }
  bool IsTelling() const { return best_ > std::max(kLeastMatched, kLeastShareMatched * boxes_); }

  // With a turn if that is worth this share of its price.
  Explanation With(int delay, double share = 1) const {
    const CameraFit& fit = fits_[delay + kDelaySteps];
    // A delay is known only roughly, and to a camera that looks sideways its error seems a turn.
    const int slack = std::abs(delay) >= kLeastDelaySteps ? 1 : 0;
    double unturned = 0;
    for (int near = std::max(delay - slack, -kDelaySteps);
         near <= std::min(delay + slack, kDelaySteps); ++near)
      unturned = std::max(unturned, fits_[near + kDelaySteps].as_it_is);
    if (fit.turn.norm() >= kLeastTurn && fit.turned - share * Price() > unturned && IsTelling())
      return {fit.turned - share * Price(), {fit.turn, delay * kDelayStep}};
    return {fit.as_it_is, {.delay = delay * kDelayStep}};
  }

  Explanation ByItself() const {
    Explanation best = With(0);
    for (int delay = -kDelaySteps; delay <= kDelaySteps && IsTelling(); ++delay) {
      Explanation late = With(delay);
      late.worth -= Price();
      if (late.worth > best.worth) best = late;
    }
    return std::abs(best.correction.delay) < (kLeastDelaySteps - 0.5) * kDelayStep ? With(0) : best;
  }

 private:
  double boxes_;
  double best_ = 0;
  std::vector<CameraFit> fits_;  // By delay.
};

double WorthOf(std::span<const Explanation> explanations) {
  double sum = 0;
  for (const Explanation& one : explanations) sum += one.worth;
  return sum;
}

// Cameras often share a clock, so one delay for all of them is claimed at the price of one.
std::vector<Explanation> Explain(std::span<const CameraEvidence> cameras) {
  std::vector<Explanation> alone;
  double price = kLeastGain;
  for (const CameraEvidence& camera : cameras) {
    alone.push_back(camera.ByItself());
    price += kLeastGainShare * camera.Best() / std::sqrt(cameras.size());
  }
  if (cameras.size() == 1 || std::ranges::none_of(cameras, &CameraEvidence::IsTelling))
    return alone;
  const auto with = [&](int delay, double share) {
    std::vector<Explanation> all;
    all.reserve(cameras.size());
    for (const CameraEvidence& camera : cameras) all.push_back(camera.With(delay, share));
    return all;
  };
  const int shared = std::ranges::max(std::views::iota(-kDelaySteps, kDelaySteps + 1), {},
                                      [&](int delay) { return WorthOf(with(delay, 1)); });
  const bool is_late = std::abs(shared) >= kLeastDelaySteps;
  if (is_late ? WorthOf(with(shared, 1)) - price <= WorthOf(alone)
              : std::ranges::any_of(
                    alone, [](const Explanation& one) { return one.correction.delay != 0; }))
    return alone;
  const auto is_turned = [](const Explanation& one) { return !one.correction.turn.isZero(0); };
  const auto turned = std::ranges::count_if(is_late ? with(shared, 1) : alone, is_turned);
  if (!is_late && turned == 0) return alone;
  // A delay that is too small to correct would still skew the turns.
  std::vector<Explanation> all = with(shared, turned > 1 ? kShareOfPriceInBadRig : 1);
  for (Explanation& one : all) one.correction.delay *= is_late ? 1 : 0;
  return all;
}

std::vector<std::string> Describe(std::span<const std::string> cameras,
                                  std::span<const CameraCorrection> corrections) {
  std::vector<std::string> findings;
  std::map<double, std::vector<std::string>> late;
  for (std::size_t k = 0; k < cameras.size(); ++k) {
    if (corrections[k].delay != 0) late[corrections[k].delay].push_back(cameras[k]);
    if (corrections[k].turn.isZero(0)) continue;
    findings.push_back(
        fmt::format("the camera {} is turned by {:.1f} degrees against its calibration", cameras[k],
                    corrections[k].turn.norm() / Radians(1)));
  }
  for (const auto& [delay, names] : late) {
    findings.push_back(
        fmt::format("there is a clock offset: the images of {} were taken {:.2f} s {} their scans",
                    fmt::join(names, ", "), std::abs(delay), delay > 0 ? "after" : "before"));
  }
  return findings;
}

}  // namespace

bool HasOneRigFile(const FrameSource& source, std::span<const std::string> ids) {
  const SourceFacts& facts = source.Facts();
  return !facts.is_kitti && !facts.cameras.empty() && facts.rig && is_regular_file(*facts.rig) &&
         std::ranges::all_of(ids, [&](const std::string& id) {
           return source.FilesOf(id).views[0].calibration == facts.rig;
         });
}

RigDiagnosis DiagnoseRig(const FrameSource& source, std::span<const Look> looks) {
  Reporter silent;
  std::map<std::string, Way> ways;
  for (const Sequence& sequence : OrderInTime(source, source.Ids(), silent))
    ways.emplace(sequence.name, sequence.frames);
  const std::vector<std::string>& names = source.Facts().cameras;
  std::vector<CameraEvidence> cameras;
  cameras.reserve(names.size());
  for (std::size_t view = 0; view < names.size(); ++view)
    cameras.emplace_back(CameraFitter(looks, view), source, ways);
  RigDiagnosis diagnosis;
  for (const Explanation& one : Explain(cameras)) diagnosis.corrections.push_back(one.correction);
  diagnosis.findings = Describe(names, diagnosis.corrections);
  return diagnosis;
}

}  // namespace frustum::witness
