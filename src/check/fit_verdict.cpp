#include <algorithm>

#include <fmt/format.h>

#include "check/readings.hpp"
#include "check/verdicts.hpp"
#include "core/upright.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "geometry/straightening.hpp"

namespace frustum {
namespace {

// Shares of boxes that match. docs/calibration.md has those that right and wrong calibrations
// reach.
constexpr double kBeyondDoubt = 0.5;
constexpr double kGoodFit = 0.3;
constexpr double kLeastFit = 0.15;
constexpr double kChanceFit = 0.07;
// A scan with fewer points in view, such as one of 16 beams, outlines few objects.
constexpr double kMostSparsePoints = 6000;
constexpr double kSparseChanceFit = 0.04;
constexpr double kLeastGain = 0.1;
// The best of several hundred readings gains up to three standard errors by chance.
constexpr double kLeastErrors = 3.5;
// In degrees. A camera that fires a little before or after the LiDAR passes seems turned too.
constexpr double kLeastTurn = 1.5;
constexpr double kLeastCertainTurn = 3;

std::string Remedy(const Mistake& mistake, std::span<const FitSample> samples,
                   const Surveys& surveys) {
  const Transform& stated = samples[0].calibration.camera_from_lidar;
  const auto has_same = [&](const FitSample& sample) {
    return sample.calibration.camera_from_lidar.isApprox(stated);
  };
  if (!surveys.has_rig || !std::ranges::all_of(samples, has_same)) return "";
  const Transform corrected = surveys.rectification.inverse() * mistake.correction(stated);
  const bool mirrors = corrected.linear().determinant() < 0;
  return fmt::format(". In the rig file, replace the transform with camera_from_lidar = {}{}{}",
                     FormatTransform(corrected),
                     mirrors == (stated.linear().determinant() < 0)
                         ? ""
                         : fmt::format(" and set lidar.left_handed = {}", mirrors),
                     mistake.turn ? ", which is good to about a degree, or calibrate again" : "");
}

Transform AsStated(const Transform& stated) { return stated; }

BoxFit FitWithAxesSwapped(std::vector<FitSample> samples) {
  for (FitSample& sample : samples) {
    for (SizedBox& sized : sample.boxes) {
      const auto [left, top, right, bottom] = sized.box;
      sized.box = {top, left, bottom, right};
    }
  }
  samples = SelectEvidence(std::move(samples));
  return FitMeter(samples).Measure(AsStated);
}

// Only a few slips are tried, so a few boxes that match after one of them are no chance. Returns
// whether it names the slip.
bool JudgeSlip(const std::string& description, const BoxFit& mended, const BoxFit& fit,
               Findings& findings) {
  const double matched = mended.matches.sum();
  if (matched < 1 || mended.Mean() < kLeastFit + 3 * fit.Mean()) return false;
  (matched < 2 ? findings.warnings : findings.problems)
      .push_back(fmt::format("{}. With that mended, the fit would be {:.0f}% instead of {:.0f}%",
                             description, 100 * mended.Mean(), 100 * fit.Mean()));
  return true;
}

// Returns whether it names the mistake.
bool JudgeMistake(const Mistake& mistake, const BoxFit& fit, std::span<const FitSample> samples,
                  const Surveys& surveys, Findings& findings) {
  const double turn = mistake.turn.value_or(kLeastCertainTurn);
  // Boxes in a slanted image are too loose to show a small turn.
  const bool is_slanted =
      Straightening(View{.calibration = samples[0].calibration}).IsOblique(kMuchSlant);
  // A camera that looks sideways may have nearly its own inverse as its transform.
  const Transform& stated = samples[0].calibration.camera_from_lidar;
  const Transform change = mistake.correction(stated) * stated.inverse();
  const bool is_slight = !mistake.turn && change.linear().isIdentity(Radians(kLeastTurn)) &&
                         change.translation().norm() < 1;
  if (mistake.fit.Mean() >= (is_slight ? kBeyondDoubt : kLeastFit) &&
      mistake.turn.value_or(180) >= (is_slanted ? 4 : 1) * kLeastTurn &&
      mistake.fit.IsBetterThan(fit, kLeastGain, kLeastErrors)) {
    // A few objects that stand in many frames can speak for a small turn by chance.
    const bool is_doubtful =
        turn < kLeastCertainTurn ||
        (mistake.turn && turn < 2 * kLeastCertainTurn && fit.Boxes() < 3 * kLeastEvidence);
    (is_doubtful ? findings.warnings : findings.problems)
        .push_back(
            fmt::format("{}. With that mended, the fit would be {:.0f}% instead of {:.0f}%{}",
                        mistake.description, 100 * mistake.fit.Mean(), 100 * fit.Mean(),
                        Remedy(mistake, samples, surveys)));
    return true;
  }
  return false;
}

}  // namespace

bool JudgeFit(const Surveys& surveys, Findings& findings) {
  std::vector<FitSample> samples(surveys.scenes.size());
  std::ranges::transform(surveys.scenes, samples.begin(), &SceneSurvey::sample);
  const BoxFit swapped = FitWithAxesSwapped(samples);
  samples = SelectEvidence(std::move(samples));
  const FitMeter meter(samples);
  const BoxFit fit = meter.Measure(AsStated);
  if (JudgeSlip("the 2D boxes seem to have y before x, but must be left, top, right and bottom",
                swapped, fit, findings))
    return true;
  if (fit.Boxes() < kLeastEvidence) {
    const Mistake slip = FindLikeliestSlip(meter, surveys.rectification);
    if (JudgeSlip(slip.description, slip.fit, fit, findings)) return true;
    findings.notes.push_back(fmt::format(
        "too few 2D boxes to judge the calibration by: {} are distinct, near and of a known class, "
        "and it takes {}. Only the picture shows whether it is right{}",
        fit.Boxes(), kLeastEvidence,
        surveys.has_detector || !surveys.total.box_classes.empty() ? ""
                                                                   : ", or try --detector detr"));
    return false;
  }
  findings.facts.emplace_back(
      "Fit", fmt::format("{:.0f}% of {} 2D boxes match an object in the scans", 100 * fit.Mean(),
                         fit.Boxes()));
  if (fit.Mean() >= (surveys.is_brief ? kGoodFit : kBeyondDoubt)) return false;
  const Mistake mistake =
      FindLikeliestMistake(meter, surveys.rectification, UpOf(samples[0].calibration));
  if (JudgeMistake(mistake, fit, samples, surveys, findings)) return true;
  const bool is_sparse =
      surveys.total.in_view < kMostSparsePoints * static_cast<double>(surveys.scenes.size());
  if (fit.Mean() >= (is_sparse ? kSparseChanceFit : kChanceFit)) return false;
  if (mistake.fit.Mean() >= kGoodFit) {
    findings.warnings.push_back(mistake.description + ", but the 2D boxes are too few to be sure");
    return false;
  }
  const bool is_certain = fit.Boxes() >= 3 * kLeastEvidence;
  (is_certain ? findings.problems : findings.warnings)
      .push_back(fmt::format(
          "the 2D boxes do not lie on the scans' objects (the fit is {:.0f}%), and no turn of the "
          "camera mends that: they may be another frame's or camera's boxes, or the focal length, "
          "the scans' units or the boxes' format may be wrong",
          100 * fit.Mean()));
  return false;
}

}  // namespace frustum
