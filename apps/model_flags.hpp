#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include <CLI/CLI.hpp>

#include "label/networks.hpp"

// The flags that choose the networks, for the commands that run them on scenes.

namespace frustum {

/// A check for a flag whose empty value, as from an unset variable, would pass for its default.
std::string RefuseEmpty(const std::string& value);

void AddModelFlag(CLI::App& app, std::optional<std::string>& model);

/// The note on the boxes that were left out, of a model with the `known` classes. It says how to
/// have them too.
std::string DescribeOtherClasses(const std::map<std::string, std::size_t>& counts,
                                 std::span<const std::string> known);

/// `--detector` and its settings. `--boxes` must be declared before.
void AddDetectorFlags(CLI::App& app, NetworkOptions& options);

}  // namespace frustum
