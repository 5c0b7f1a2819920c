#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "sources/sequences.hpp"
#include "viewer/entities.hpp"
#include "viewer/scene_list.hpp"
#include "viewer/view_options.hpp"

namespace frustum::viewer {

/// Where the instances that are shown come from.
struct InstanceSource {
  /// Throws an InputError for a bad scene. Empty if there is nothing to find instances with.
  std::function<ShownInstances(const Frame&)> find;
  /// Lines that tell the user so.
  std::vector<std::string> description;
};

/// The results of `frustum infer`, or else the model on the 2D boxes. `scenes` has a source.
/// `followed` are the sequences whose objects the live tracker is to follow.
InstanceSource OpenInstanceSource(const SceneList& scenes, const ViewOptions& options,
                                  std::span<const Sequence> followed, Reporter& reporter);

}  // namespace frustum::viewer
