#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "frustum/error.hpp"

// The `kind` in the metadata of frustum's safetensors files.

namespace frustum {

inline constexpr const char* kPointNetKind = "frustum-pointnet";
inline constexpr const char* kMaskRcnnKind = "frustum-mask-rcnn";
inline constexpr const char* kCheckpointKind = "frustum-checkpoint";

/// Throws for a file of frustum's that is not of the `wanted` kind, and says what it is for.
inline void RefuseOtherKinds(const std::map<std::string, std::string>& metadata,
                             std::string_view wanted, const std::filesystem::path& origin) {
  const auto kind = metadata.find("kind");
  if (kind == metadata.end() || kind->second == wanted) return;
  if (kind->second == kPointNetKind) {
    throw InputError(origin, "is a Frustum-PointNet, which is for frustum infer --model");
  }
  if (kind->second == kMaskRcnnKind) {
    throw InputError(origin, "is a Mask R-CNN, which is for frustum masks or infer --detector");
  }
  if (kind->second == kCheckpointKind) {
    throw InputError(origin,
                     "is a checkpoint, for --resume. Its model is last.safetensors beside it");
  }
}

}  // namespace frustum
