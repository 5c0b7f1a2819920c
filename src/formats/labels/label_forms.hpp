#pragma once

#include <array>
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

/// A side that was dragged past the opposite one is stored as negative, so this gives magnitudes.
/// Throws an Error for a side of 0.
Eigen::Vector3d BoxSize(const Eigen::Vector3d& stored);

/// The three numbers that a member of an object has under these names.
Eigen::Vector3d Triple(const nlohmann::json& object, const char* key,
                       std::array<const char*, 3> names = {"x", "y", "z"});

/// The unit that labelCloud's angles show themselves: its degrees go from 0 to 360, and its radians
/// from -pi to pi. Unset if they are all from 0 to pi.
std::optional<AngleUnit> EvidentAngleUnit(const nlohmann::json& objects);

/// The unit for the files of a folder that show none. labelCloud changes the format in
/// `_classes.json` without converting the files, so the sample files count for more than that does.
AngleUnit FindAngleUnit(const std::filesystem::path& folder,
                        std::span<const std::filesystem::path> samples);

}  // namespace frustum
