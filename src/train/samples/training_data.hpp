#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "train/samples/labelled_frames.hpp"
#include "train/samples/object_set.hpp"
#include "train/samples/scan_store.hpp"

namespace frustum {

/// This mix keeps what a bundled model knows, and still lets the real scenes tell.
inline constexpr double kSimulatedPerReal = 3;

/// Where the objects come from. Each source is a folder of scenes or of results, or a store.
struct TrainingDataOptions {
  std::vector<std::filesystem::path> train;
  std::optional<std::filesystem::path> train_split;
  /// Without it, the training sources supply the validation scenes too.
  std::optional<std::filesystem::path> val;
  std::optional<std::filesystem::path> val_split;
  bool validate = true;

  /// Empty stands for those of the stores or, where there is none, DefaultClasses().
  std::vector<std::string> classes;
  /// Unset stands for that of the stores or, where there is none, kDefaultNearClip.
  std::optional<double> near_clip;
  SourceOptions dataset;
  /// For each of `train`, its part of the samples. Empty draws every object equally often.
  std::vector<double> weights;
  /// A store whose points take more gibibytes than this is read from its file as needed.
  double store_memory = static_cast<double>(Store::kDefaultMemoryBudget >> 30);

  /// Whether the last fifth of a folder that has no validation scenes is held out to be those.
  bool holds_out = false;
  /// Adds to the frustums that a folder's cameras show.
  std::function<std::vector<ExampleFrame>(const LabelledFrames&, const std::string& id)>
      more_examples{};
  /// Scenes that give kSimulatedPerReal samples for each of the sources'.
  std::vector<SceneTask> simulated{};
};

struct TrainingData {
  /// Both have the same classes: those asked for that occur in the first.
  ObjectSet train;
  ObjectSet val;
  double near_clip = 0;
  std::vector<SkippedScene> skipped;
};

/// Chooses the scenes by the given splits, or else by each source's ImageSets, and refuses a scene
/// that is on both sides, under any name. Folders are prepared into stores within `scratch`, whose
/// files are unlinked as soon as they are open.
TrainingData LoadTrainingData(const TrainingDataOptions& options,
                              const std::filesystem::path& scratch, Reporter& reporter);

/// Throws an OptionError unless the weights suit the sources.
void RequireWeights(const TrainingDataOptions& options);

/// A folder or a store of scans, with the marks on its scenes changed to this run's choice.
struct ChosenScans {
  LabelledFrames labelled;  ///< It has no frames if this is a store.
  std::shared_ptr<const ScanStore> store;
  std::vector<SceneRecord> scenes;
  std::optional<double> weight;
};

/// Chooses scenes as LoadTrainingData() does, for the proposer.
std::vector<ChosenScans> ChooseScans(const TrainingDataOptions& options,
                                     std::vector<SkippedScene>& skipped, Reporter& reporter);

}  // namespace frustum
