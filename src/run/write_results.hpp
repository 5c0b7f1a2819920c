#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// How a source was opened, so that results can open it again.
struct SourceOrigin {
  std::filesystem::path data;
  SourceOptions reading{};
  Motion motion{};
};

/// Gives the objects of the frame at this place in the list. It is called on the caller's thread.
using ObjectSupply = std::function<FrameObjects(std::size_t)>;

/// Writes a caller's own objects as the results of these frames, into a folder that is new or
/// empty. Like corrected results, they are then safe from `frustum infer`.
void WriteResults(const FrameSource& source, const SourceOrigin& origin,
                  std::span<const std::string> ids, const ObjectSupply& supply,
                  const std::filesystem::path& out, bool with_report, Reporter& reporter);

}  // namespace frustum
