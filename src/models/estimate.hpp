#pragma once

#include <span>

#include "core/interfaces.hpp"
#include "models/frustum_net.hpp"

namespace frustum {

/// Runs frustums through the networks as one ragged batch, and fills in a fresh estimate for each.
/// Each must have a point and one of the model's classes.
void EstimateBatch(const FrustumNet& net, std::span<const Frustum> frustums,
                   std::span<FrustumEstimate> estimates);

}  // namespace frustum
