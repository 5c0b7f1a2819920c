#pragma once

namespace frustum {

/// What a network's pass is for.
enum class Mode : bool { kInfer, kTrain };

}  // namespace frustum
