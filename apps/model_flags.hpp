#pragma once

#include <filesystem>
#include <string>

#include <CLI/CLI.hpp>

#include "core/reporter.hpp"
#include "models/rcnn/image_model.hpp"

// The flags that choose the networks, for the commands that run them on scenes.

namespace frustum {

void AddModelFlag(CLI::App& app, std::string& model);

/// The file of `--model`, or of the default model. Notes its terms.
std::filesystem::path ChosenModel(const std::string& model, Reporter& reporter);

/// `--detector` and its two settings. `--boxes` must be declared before.
void AddDetectorFlags(CLI::App& app, std::string& detector, ImageModelOptions& options);

}  // namespace frustum
