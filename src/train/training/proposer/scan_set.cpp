#include "train/training/proposer/scan_set.hpp"

#include <algorithm>

#include "io/checksum.hpp"
#include "propose/scan_proposer.hpp"
#include "sim/town_scans.hpp"
#include "train/samples/upright_scan.hpp"

namespace frustum {
namespace {

// The first of the simulator's scans are for validation, and training never draws them.
constexpr std::size_t kSimulatedForValidation = 120;
constexpr std::size_t kSimulatedForTraining = std::size_t{1} << 48;

bool IsSimulator(const std::filesystem::path& path) {
  return path == kSimulatorSource && !std::filesystem::exists(path);
}

void AddRecordings(const TrainingDataOptions& options, ScanData& data, Reporter& reporter) {
  for (ChosenScans& chosen : ChooseScans(options, data.skipped, reporter)) {
    const auto recorded = std::make_shared<const ChosenScans>(std::move(chosen));
    for (const bool is_val : {false, true}) {
      ScanSource source{recorded};
      for (std::size_t k = 0; k < recorded->scenes.size(); ++k) {
        const SceneRecord& scene = recorded->scenes[k];
        if (is_val ? scene.for_validation : scene.for_training) source.scenes.push_back(k);
      }
      source.weight = recorded->weight.value_or(source.Size());
      if (source.Size() > 0) (is_val ? data.val : data.train).push_back(std::move(source));
    }
  }
}

}  // namespace

std::size_t ScanSource::Size() const { return recorded ? scenes.size() : simulated; }

std::string ScanSource::Id(std::size_t index) const {
  return recorded ? recorded->scenes[scenes[index]].id
                  : fmt::format("{}/{}", kSimulatorSource, first_simulated + index);
}

LabelledScan ScanSource::Read(std::size_t index, double half_view) const {
  if (!recorded) {
    return sim::SimulateTownScan(half_view, Random({first_simulated + index}),
                                 index % 2 == 0 ? lidar : std::nullopt);
  }
  LabelledScan scan = recorded->store ? recorded->store->Read(scenes[index])
                                      : ReadUprightScan(recorded->labelled, Id(index));
  // Under this protocol, the proposer's boxes will be made tighter.
  if (std::exchange(scan.protocol, Protocol::kWhole) == Protocol::kKitti) {
    for (FrameObject& object : scan.objects)
      object.box.size.array() /= Eigen::Array3d(kKittiShares.data());
  }
  return scan;
}

LabelledScan ScanData::Draw(double sector, Random& random, std::string& id) const {
  double rest = 0;
  for (const ScanSource& source : train) rest += source.weight;
  rest *= random.Uniform();
  const ScanSource& source =
      *std::find_if(train.begin(), train.end() - 1,
                    [&](const ScanSource& one) { return (rest -= one.weight) < 0; });
  const std::size_t index = random.Index(source.Size());
  id = source.Id(index);
  LabelledScan scan = source.Read(index, Radians(sector / 2));
  if (source.recorded && !scan.points.empty()) {
    const Eigen::Vector3f& middle = scan.points[random.Index(scan.points.size())];
    CutSector(std::atan2(middle.y(), middle.x()), Radians(sector / 2), scan.points);
    if (complete) complete(scan);
  }
  return scan;
}

std::string ScanData::Fingerprint() const {
  std::string text = fmt::format("{}", classes);
  for (const std::vector<ScanSource>* sources : {&train, &val}) {
    for (const ScanSource& source : *sources) {
      std::vector<std::string> ids;
      ids.reserve(source.scenes.size());
      for (std::size_t k = 0; k < source.scenes.size(); ++k) ids.push_back(source.Id(k));
      text += fmt::format("{} {} {};", ids, source.simulated, source.weight);
    }
  }
  return fmt::format("{:08x}", Checksum(text));
}

ScanData LoadScanData(const TrainingDataOptions& options,
                      const std::vector<std::string>& usual_classes,
                      const std::optional<ScanTuning>& tuning, Reporter& reporter) {
  RequireWeights(options);
  ScanData data{.classes = options.classes.empty() ? usual_classes : options.classes};
  TrainingDataOptions recorded = options;
  recorded.train.clear();
  recorded.weights.clear();
  std::optional<double> simulated_weight;
  for (std::size_t k = 0; k < options.train.size(); ++k) {
    const double weight = options.weights.empty() ? 0 : options.weights[k];
    if (IsSimulator(options.train[k])) {
      simulated_weight = simulated_weight.value_or(0) + weight;
      continue;
    }
    recorded.train.push_back(options.train[k]);
    if (weight > 0) recorded.weights.push_back(weight);
  }
  if (!recorded.train.empty() || recorded.val) AddRecordings(recorded, data, reporter);
  if (tuning) data.complete = tuning->complete;
  if (simulated_weight || tuning) {
    // If it is named with no weight, it gives as many samples as the recordings together.
    const double share = simulated_weight ? 1 : kSimulatedPerReal;
    simulated_weight = simulated_weight.value_or(0);
    if (options.weights.empty()) {
      for (const ScanSource& source : data.train) *simulated_weight += share * source.weight;
    }
    data.train.push_back({.first_simulated = kSimulatedForValidation,
                          .simulated = kSimulatedForTraining,
                          .weight = std::max(*simulated_weight, 1e-9),
                          .lidar = tuning ? tuning->lidar : std::nullopt});
    if (options.validate && data.val.empty())
      data.val.push_back({.simulated = kSimulatedForValidation});
  }
  if (data.train.empty()) throw Error("there is no labelled scan to train on");
  return data;
}

}  // namespace frustum
