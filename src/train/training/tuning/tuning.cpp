#include "train/training/tuning/tuning.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "io/bundled_models.hpp"
#include "sim/examples.hpp"
#include "sim/proposal_examples.hpp"
#include "sim/simulated_source.hpp"
#include "train/training/tuning/comparison.hpp"

namespace frustum {
namespace {

// No bundled model has learnt from the scenes of this seed.
constexpr std::uint64_t kTuningSeed = 1000;

SimulationOptions SimulationFor(sim::WorldKind world, const std::optional<LidarModel>& lidar) {
  SimulationOptions options{.seed = kTuningSeed, .world = world};
  if (lidar) options.rig.lidar = *lidar;
  return options;
}

// Scenes like those that a bundled model has learnt from. For `road`, every second one is on the
// user's LiDAR, and the others keep it fit for any.
class Rehearsal {
 public:
  explicit Rehearsal(const OwnData& data)
      : data_(data),
        scenes_(SimulationFor(sim::WorldKind::kKitti, data.Lidar()), kFrustumMargin),
        own_(SimulationFor(sim::WorldKind::kRoad, {}), /*draws_rigs=*/true, data.Lidar()),
        any_(SimulationFor(sim::WorldKind::kRoad, {}), /*draws_rigs=*/true) {}

  // They refer to this.
  std::vector<SceneTask> Tasks(bool is_road, std::size_t count) const {
    std::vector<SceneTask> tasks;
    for (std::size_t k = 0; k < count; ++k) {
      tasks.push_back({is_road ? nullptr : &scenes_, {SimulatedSceneId(k), true, false}});
      if (is_road) tasks.back().make_examples = [this, k] { return Examples(k); };
    }
    return tasks;
  }

 private:
  // Scenes of one kind come in fours, since those share a rig.
  std::vector<ExampleFrame> Examples(std::size_t index) const {
    const std::size_t group = index / 4;
    const bool is_own = group % 2 == 0;
    if (group % 5 < 3) return {(is_own ? own_ : any_).Simulate(index)};
    return sim::SimulateProposals(data_.Proposer(), Random({kTuningSeed, index}),
                                  is_own ? data_.Lidar() : std::nullopt);
  }

  const OwnData& data_;
  SimulatedSource scenes_;
  ExampleSimulator own_;
  ExampleSimulator any_;
};

void AnnounceMix(const OwnData& data, const RunControl& control, Reporter& reporter) {
  if (!control.ranks->IsFirst() || control.probe) return;
  const std::optional<LidarModel>& lidar = data.Lidar();
  reporter.Note(fmt::format(
      "Mixing in {} simulated samples for each of the data's{}", kSimulatedPerReal,
      lidar ? fmt::format(", on a LiDAR like the data's: about {} beams, {:.1f} m above the ground",
                          lidar->beams, lidar->height)
            : ""));
}

TrainSummary RunProposer(ProposerTrainingOptions options, const OwnData& data, Reporter& reporter) {
  options.tuning = {data.Lidar(), [&data](LabelledScan& scan) { data.Complete(scan); }};
  return TrainProposer(std::move(options), reporter);
}

bool IsFinished(const TrainSummary& summary, const RunControl& control) {
  return summary.stop_signal == 0 && !control.probe;
}

}  // namespace

TrainSummary TuneProposer(ProposerTrainingOptions options, Reporter& reporter) {
  options.data.holds_out = true;
  const OwnData data(options.data);
  AnnounceMix(data, options.control, reporter);
  TrainSummary summary = RunProposer(options, data, reporter);
  if (IsFinished(summary, options.control) && options.control.ranks->IsFirst())
    summary.comparison = CompareOnHeldOut(data, {}, {.proposer = options.out.string()}, reporter);
  return summary;
}

TrainSummary TuneModel(std::string_view start, FrustumTrainingOptions options, int simulated_scenes,
                       const ProposerConfig& proposer, Reporter& reporter) {
  const bool is_road = start == kRoadModel;
  options.data.holds_out = true;
  ProposerTrainingOptions of_scans{proposer,
                                   options.data,
                                   ProposerOfRun(options.out),
                                   BundledModel(kScanModel),
                                   options.device,
                                   options.threads,
                                   options.control};
  const OwnData data(options.data);
  AnnounceMix(data, options.control, reporter);
  const Rehearsal rehearsal(data);
  options.data.simulated = rehearsal.Tasks(is_road, simulated_scenes);
  if (is_road) options.data.more_examples = std::bind_front(&OwnData::Examples, &data);
  TrainSummary summary = TrainFrustumNet(options, reporter);
  if (!IsFinished(summary, options.control)) return summary;

  const auto is_folder = [](const std::filesystem::path& path) { return is_directory(path); };
  if (is_road && std::ranges::all_of(options.data.train, is_folder) &&
      is_folder(options.data.val.value_or("."))) {
    if (options.control.ranks->IsFirst())
      reporter.Note("Tuning the proposer, in " + of_scans.out.string());
    of_scans.control.config_changes.reset();
    std::erase_if(of_scans.data.classes,
                  [](const std::string& name) { return SameClass(name, kAnyClass); });
    const TrainSummary second = RunProposer(of_scans, data, reporter);
    if (second.stop_signal != 0) return second;
  }
  if (options.control.ranks->IsFirst())
    summary.comparison = CompareOnHeldOut(data, {.model = BundledModel(start).string()},
                                          {.model = options.out.string()}, reporter);
  return summary;
}

}  // namespace frustum
