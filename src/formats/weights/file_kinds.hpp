#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "frustum/error.hpp"
#include "io/text.hpp"

// The kind and the version in the metadata of frustum's safetensors files.

namespace frustum {

inline constexpr const char* kPointNetKind = "frustum-pointnet";
inline constexpr const char* kMaskRcnnKind = "frustum-mask-rcnn";
inline constexpr const char* kProposerKind = "frustum-proposer";
inline constexpr const char* kTrackRefinerKind = "frustum-track-refiner";
inline constexpr const char* kCheckpointKind = "frustum-checkpoint";

/// The value of a key that the metadata must have.
inline std::string MetadataText(const std::map<std::string, std::string>& metadata,
                                const std::string& key, const std::filesystem::path& origin) {
  if (!metadata.contains(key)) throw InputError(origin, "its metadata has no " + key);
  return metadata.at(key);
}

/// Its `format_version`, which must be from 1 to `latest`.
inline int FormatVersionOf(const std::map<std::string, std::string>& metadata, int latest,
                           const std::filesystem::path& origin) {
  const std::string stated = MetadataText(metadata, "format_version", origin);
  for (int version = 1; version <= latest; ++version) {
    if (stated == std::to_string(version)) return version;
  }
  throw InputError(origin, "has format version " + Quoted(stated) +
                               ", and this release reads up to " + std::to_string(latest));
}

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
  if (kind->second == kProposerKind) {
    throw InputError(origin, "is a proposer for scans, which is for frustum infer --proposer");
  }
  if (kind->second == kTrackRefinerKind) {
    throw InputError(origin, "is a refiner for tracks, which is for frustum infer --track-refiner");
  }
  if (kind->second == kCheckpointKind) {
    throw InputError(origin,
                     "is a checkpoint, for --resume. Its model is last.safetensors beside it");
  }
}

}  // namespace frustum
