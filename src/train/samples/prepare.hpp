#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/reporter.hpp"
#include "sources/frame_source.hpp"
#include "train/samples/store.hpp"

namespace frustum {

/// A scene to prepare, and where to read it.
struct SceneTask {
  const FrameReader* source = nullptr;
  SceneRecord record;
  /// If this is set, it makes views with examples, beside the labels of `source` if there is one.
  std::function<std::vector<ExampleFrame>()> make_examples;
};

/// A scene's fingerprint is the sum of these, so that its points' order does not matter.
std::uint64_t HashOf(const Eigen::Vector3f& point);

/// Every scene of a data set, marked after its own splits `train` and `val`. Without the
/// first, whatever is not for validation is for training.
std::vector<SceneRecord> ListScenes(const FrameSource& source);

/// Counted within the 2D boxes, without the margins.
struct ClassCounts {
  std::size_t frustums = 0;
  std::size_t points = 0;
  std::size_t object_points = 0;
};

struct PrepareSummary {
  std::size_t scenes = 0;
  std::size_t scenes_without_image = 0;
  std::vector<ClassCounts> counts;                   ///< For each class of the header.
  std::map<std::string, std::size_t> other_classes;  ///< Labels of classes not asked for.
  std::vector<SkippedScene> skipped;
};

/// Reads, projects and cuts scenes in parallel, and streams their objects into a new store, in
/// order. A scene that cannot be read is skipped. Throws, and writes nothing, if no object is left.
PrepareSummary PrepareStore(std::span<const SceneTask> tasks, const StoreHeader& header,
                            const std::filesystem::path& path, Reporter& reporter);

}  // namespace frustum
