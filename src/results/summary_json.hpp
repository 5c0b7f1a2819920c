#pragma once

#include "io/json.hpp"
#include "results/run_summary.hpp"

// Parts of a summary as JSON. The parsers throw the JSON library's exceptions.

namespace frustum {

OrderedJson FormatSkippedBox(const SkippedBox& skipped);
SkippedBox ParseSkippedBox(std::string scene, const nlohmann::json& entry);

/// Its paths become absolute.
OrderedJson FormatReading(SourceOptions reading);
SourceOptions ParseReading(const nlohmann::json& json);
/// `stored`, with the values of `other` for the flags of these names.
SourceOptions MergeReading(const SourceOptions& stored, const SourceOptions& other,
                           std::span<const std::string> names);

}  // namespace frustum
