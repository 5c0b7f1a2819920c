#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "formats/labels/lidar_labels.hpp"
#include "io/json.hpp"

// The JSON objects of other labelling tools: labelCloud and SUSTechPOINTS.

namespace frustum {

/// Unset for an object of none of these forms. Throws an Error or the JSON library's exception for
/// a bad one.
std::optional<FrameObject> ParseOtherToolsLabel(const nlohmann::json& object, AngleUnit unit);

/// What SUSTechPOINTS calls a class. Its labels are read with our names.
std::string SustechClass(const std::string& name);

/// The track id under `key`: a whole number from 0, also as text. Other text, such as a UUID,
/// stands for a number made from its checksum. Unset for anything else.
std::optional<int> ParseTrackId(const nlohmann::json& object, const std::string& key);

/// Whether an object has labelCloud's angles, and one of them is too large for radians.
bool HasAngleInDegrees(const nlohmann::json& object);

/// The unit of labelCloud's angles in a folder: as its `_classes.json` says, or else degrees if one
/// of the sample files has an angle that is too large for radians.
AngleUnit FindAngleUnit(const std::filesystem::path& folder,
                        std::span<const std::filesystem::path> samples);

}  // namespace frustum
