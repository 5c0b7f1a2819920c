#pragma once

#include "engine/layers/feature_map.hpp"

namespace frustum {

/// Scaled dot-product attention in fp32, in which each head has an equal share of the channels. The
/// result has the size of `queries`. Only a few queries' scores exist at a time.
FeatureMap AttendByHeads(const FeatureMap& queries, const FeatureMap& keys,
                         const FeatureMap& values, std::ptrdiff_t heads, ActivationArena& arena);

}  // namespace frustum
