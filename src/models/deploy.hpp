#pragma once

#include <memory>

#include "core/reporter.hpp"
#include "models/frustum_net.hpp"

namespace frustum {

/// The fastest form of `net` for inference: a copy of it as it is now, with batch norm folded into
/// the layers and those packed for the device's fused kernels. If a kernel fails its check, it
/// warns and the copy uses LibTorch. On a device that is not to fuse, it is `net` itself.
std::shared_ptr<const FrustumNet> Deploy(std::shared_ptr<const FrustumNet> net, Reporter& reporter);

}  // namespace frustum
