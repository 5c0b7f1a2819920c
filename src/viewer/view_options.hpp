#pragma once

#include <filesystem>
#include <vector>

#include "label/labelling.hpp"
#include "sources/source_options.hpp"

namespace frustum::viewer {

struct ViewOptions {
  /// Scans, data sets or folders of scans, which follow each other on the timeline.
  std::vector<std::filesystem::path> data;
  std::filesystem::path split;  ///< Only these scenes.
  SourceOptions source;

  /// A folder that `frustum infer` wrote. Without it the model is run.
  std::filesystem::path results;
  LabellingOptions labelling;  ///< With neither boxes nor a detector named, FindBoxes() chooses.
  bool tracks = true;  ///< Whether the model's objects are followed through a continuous recording.
};

}  // namespace frustum::viewer
