#pragma once

#include <functional>
#include <span>
#include <string>

#include "run/directory_runner.hpp"
#include "run/journal.hpp"

namespace frustum {

/// Reads a frame with as much of its images as the detector and the labeller use.
Frame ReadForLabelling(const FrameWork& work, const std::string& id,
                       std::vector<std::string>* broken_images = nullptr);

/// Takes frames from their files to their results, with reading, the networks and writing
/// overlapped. `finish` hears of each frame in order, once its files are written. The stages' times
/// are added to `times`.
void StreamFrames(const FrameWork& work, const Journal& journal, std::span<const std::string> ids,
                  RunSummary& times, const std::function<void(const SceneOutcome&)>& finish);

}  // namespace frustum
