#pragma once

#include "report/html.hpp"
#include "report/run_review.hpp"
#include "results/run_summary.hpp"

// The sections of a run's report. One with nothing to show has no HTML.

namespace frustum {

Section SummarySection(const RunSummary& summary, const RunReview& review);
/// A drive's figures by class and by range.
Section DriveSection(const RunReview& review);

/// KITTI's AP, and the precision-recall curves.
Section PrecisionSection(const RunReview& review);
/// The object figures by range and by occlusion.
Section AccuracySection(const RunReview& review);
Section WorstSection(const RunReview& review);
/// What the run skipped, and what the report could not read.
Section LeftOutSection(const RunSummary& summary, const RunReview& review);
Section SceneSection(const RunReview& review);

/// Says that figures are of `scored` scenes, and how those were chosen.
std::string DescribeScenes(const RunReview& review, std::size_t scored, bool is_sample);

}  // namespace frustum
