#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace frustum {

/// KITTI's name for a region in which nothing is labelled.
inline constexpr std::string_view kDontCare = "DontCare";
/// What --classes takes in place of a list of names.
inline constexpr std::string_view kAllClasses = "all";
inline constexpr std::size_t kMaxClasses = 256;

/// Car, Pedestrian and Cyclist.
std::vector<std::string> DefaultClasses();

/// COCO's 80 classes, each at its id. The 11 ids that are not in use have empty names.
std::vector<std::string> CocoClassesById();

/// Compares without case or the spaces around them, and takes a space for an underscore.
bool SameClass(std::string_view a, std::string_view b);

std::optional<int> FindClass(std::span<const std::string> classes, std::string_view name);

/// Throws an OptionError unless `classes` is a usable list of distinct names.
void CheckClasses(std::span<const std::string> classes);

/// The number of each class in point label files: SemanticKITTI's where it has one, otherwise 1000
/// plus the class's position.
std::vector<std::uint16_t> SemanticIds(std::span<const std::string> classes);

}  // namespace frustum
