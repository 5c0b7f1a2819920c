#pragma once

#include "frustum/segmenter.hpp"
#include "train/training/tuning/own_data.hpp"

namespace frustum {

/// Labels the validation frames from their scans with both sets of models, and returns a table of
/// the scores. It is empty if there are no such frames. Warns if the tuned models do worse.
std::string CompareOnHeldOut(const OwnData& data, SegmenterOptions before, SegmenterOptions after,
                             Reporter& reporter);

}  // namespace frustum
