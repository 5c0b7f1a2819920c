#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/reporter.hpp"
#include "viewer/entities.hpp"
#include "viewer/scene_list.hpp"
#include "viewer/view_options.hpp"

namespace frustum::viewer {

struct Networks {
  std::unique_ptr<Segmenter> segmenter;
  std::unique_ptr<Detector> detector;  ///< Set if ViewOptions::detector is.
  std::string description;
};

/// Loads them at its first call, since a bare scan or finished results need none.
using NetworkLoader = std::function<const Networks&()>;

/// Where the instances that are shown come from.
struct InstanceSource {
  /// Throws an InputError for a bad scene. Empty if there is nothing to find instances with.
  std::function<ShownInstances(const Scene&)> find;
  /// Lines that tell the user so.
  std::vector<std::string> description;
};

/// The results of `frustum infer`, or else the model on the 2D boxes. `scenes` has a data set.
InstanceSource OpenInstanceSource(const SceneList& scenes, const ViewOptions& options,
                                  const NetworkLoader& load_networks, Reporter& reporter);

}  // namespace frustum::viewer
