#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "label/networks.hpp"
#include "propose/box_options.hpp"
#include "sources/source_options.hpp"

namespace frustum::viewer {

struct ViewOptions {
  /// Scans, data sets or folders of scans, which follow each other on the timeline.
  std::vector<std::filesystem::path> data;
  std::filesystem::path split;  ///< Only these scenes.
  SourceOptions source;

  /// A folder that `frustum infer` wrote. Without it the model is run.
  std::filesystem::path results;
  BoxOptions boxes;  ///< With no source named, FindBoxes() chooses.
  NetworkOptions networks;
  double min_score = 0.25;
  std::optional<double> nms_iou;  ///< As in AssemblyOptions::For().
};

}  // namespace frustum::viewer
