#pragma once

#include "core/interfaces.hpp"
#include "train/samples/object_set.hpp"
#include "train/training/train_summary.hpp"

namespace frustum {

/// Scores the segmenter that inference uses on the true frustums of `objects`, each by itself: no
/// point is contested. The score is the mean of mask IoU and box IoU, which is far steadier on a
/// small sample than box accuracy is.
Validation ValidateFrustums(const Segmenter& segmenter, const ObjectSet& objects);

}  // namespace frustum
