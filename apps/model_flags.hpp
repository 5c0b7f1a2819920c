#pragma once

#include <string>

#include <CLI/CLI.hpp>

#include "label/labelling.hpp"

// The flags of the commands that label frames. Their defaults are the options' own.

namespace frustum {

/// A check for a flag whose empty value, as from an unset variable, would pass for its default.
std::string RefuseEmpty(const std::string& value);

/// The flags that choose the 2D boxes, the model and the device.
void AddLabellingFlags(CLI::App& app, LabellingOptions& options);

/// The flags that say which objects are kept, and of which classes.
void AddObjectFlags(CLI::App& app, LabellingOptions& labelling);

}  // namespace frustum
