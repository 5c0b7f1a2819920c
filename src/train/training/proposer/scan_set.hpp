#pragma once

#include <memory>

#include "core/labelled_scan.hpp"
#include "core/random.hpp"
#include "formats/calibration/rig_file.hpp"
#include "train/samples/training_data.hpp"

namespace frustum {

/// What `--train` takes for towns that are simulated as they are needed.
inline constexpr std::string_view kSimulatorSource = "simulator";

/// What a proposer that starts from the bundled one gets beside its recordings.
struct ScanTuning {
  std::optional<LidarModel> lidar;  ///< That of half of the simulated scans, which it adds.
  std::function<void(LabelledScan&)>
      complete;  ///< Marks what a recording's labels may have left out.
};

/// Labelled scans: the frames of a recording, or the simulator's.
struct ScanSource {
  std::size_t Size() const;
  std::string Id(std::size_t index) const;
  /// Turned upright. The simulator makes no more of it than `half_view` to either side.
  LabelledScan Read(std::size_t index, double half_view = kPi) const;

  std::shared_ptr<const ChosenScans> recorded{};  ///< Null for the simulator.
  std::vector<std::size_t> scenes{};              ///< Positions among its scenes.
  /// The simulator's scans are numbered from this, and there are so many.
  std::size_t first_simulated = 0;
  std::size_t simulated = 0;
  double weight = 1;
  std::optional<LidarModel> lidar{};  ///< That of every second simulated scan.
};

struct ScanData {
  /// A sector of that many degrees, of a random training scan, whose id goes to `id`.
  LabelledScan Draw(double sector, Random& random, std::string& id) const;
  std::string Fingerprint() const;

  std::vector<ScanSource> train;
  std::vector<ScanSource> val;
  std::vector<std::string> classes;
  std::vector<SkippedScene> skipped;
  std::function<void(LabelledScan&)> complete;  ///< As in ScanTuning.
};

/// Chooses the frames as LoadTrainingData() does. The classes are those that the options name, or
/// else `usual_classes`. A frame that cannot be read is skipped.
ScanData LoadScanData(const TrainingDataOptions& options,
                      const std::vector<std::string>& usual_classes,
                      const std::optional<ScanTuning>& tuning, Reporter& reporter);

}  // namespace frustum
