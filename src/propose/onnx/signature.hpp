#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/placement.hpp"
#include "frustum/error.hpp"
#include "propose/onnx/session.hpp"

// Questions about a model's inputs, outputs and metadata.

namespace frustum {

/// The input that takes the width and the height by which a model scales its boxes.
inline constexpr std::string_view kSizesPort = "orig_target_sizes";
inline constexpr std::int64_t kAnyLength = -1;

/// Null if no port has the name.
const OnnxPort* FindPort(const std::vector<OnnxPort>& ports, std::string_view name);

/// Whether the port can have this shape.
bool HasShape(const OnnxPort& port, std::initializer_list<std::int64_t> shape);

/// The last two lengths of an image or a mask, if both are fixed and at most kMaxInputSide.
std::optional<PixelSize> FixedSizeOf(const OnnxPort& port);

/// Empty if the model has no such key.
std::string MetadataOf(const OnnxSignature& model, const std::string& key);

/// The error for a model that cannot be used as it is. It ends with the inputs and the outputs.
InputError Refusal(const OnnxSignature& model, std::string_view cause);

}  // namespace frustum
