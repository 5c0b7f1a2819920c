#pragma once

#include <optional>

#include "label/camera_merge.hpp"

namespace frustum {

struct WholeFrustum {
  Frustum frustum;
  FrustumOrigin origin;
};

/// The frustum that an object would have had if one image had shown all of it. It is for a group
/// whose best 2D box is cut by an image's edge.
///
/// An imagined level camera stands where the group's best camera does, and faces the object. Each
/// side of its 2D box comes from whichever real camera saw that side. Where none did, the box
/// reaches a little past the best 3D box, and the networks are told that the side is unknown.
///
/// Unset if that frustum holds no point.
std::optional<WholeFrustum> CutWholeFrustum(const CandidateGroup& group, const Scan& cloud,
                                            const PointColors& colors,
                                            const ProposerOptions& options);

}  // namespace frustum
