#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "interruptible.hpp"
#include "io/bundled_models.hpp"
#include "io/files.hpp"
#include "sim/dataset.hpp"
#include "sim/examples.hpp"
#include "sim/proposal_examples.hpp"
#include "sim/simulated_source.hpp"
#include "sim/simulator.hpp"
#include "train/samples/store_extension.hpp"

namespace frustum {
namespace {

std::map<std::string, sim::WorldKind> Worlds() {
  return {{"kitti", sim::WorldKind::kKitti},
          {"road", sim::WorldKind::kRoad},
          {"novel", sim::WorldKind::kNovel},
          {"town", sim::WorldKind::kTown}};
}

std::map<std::string, sim::Country> Countries() {
  return {{"america", sim::Country::kAmerica},
          {"europe", sim::Country::kEurope},
          {"japan", sim::Country::kJapan},
          {"kitti", sim::Country::kKitti}};
}

class SimulateCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Make labelled street scenes, as a drive or in the KITTI layout, or a training store of "
        "them.");
    app.footer("Example: frustum simulate scenes --scenes 200");
    app.add_option("OUT", out_, "A new or empty folder, or a store whose name ends in .h5")
        ->required();
    app.add_option("--scenes", options_.scenes, "How many scenes")->required();
    app.add_option("--seed", options_.simulation.seed, "The same seed gives the same scenes")
        ->capture_default_str();
    app.add_option(
           "--rig", rig_,
           fmt::format(
               "The LiDAR and cameras: a TOML file or one of {}. The default, beams64, is KITTI's",
               fmt::join(RigPresetNames(), ", ")))
        ->type_name("NAME|FILE");
    app.add_option("--world", world_,
                   "What the streets hold: KITTI's classes; every road user and random shapes; "
                   "road users and novel objects, such as horses; or a town with crowds and much "
                   "street furniture. A store of the last three has "
                   "detectors' boxes too, and random rigs unless --rig is given")
        ->check(CLI::IsMember(Worlds()))
        ->type_name("NAME")
        ->capture_default_str();
    app.add_option(
           "--country", country_,
           "Whose cars a road, novel or town world has; by default another's in each street")
        ->check(CLI::IsMember(Countries()))
        ->type_name("NAME")
        ->needs("--world")
        ->needs("--rig");
    app.add_option("--val-share", options_.val_share, "The share of scenes kept for validation")
        ->capture_default_str();
    app.add_flag("--camera-view", options_.simulation.camera_view_only,
                 "Keep only the points that a camera sees: a sixth, with KITTI's rig");
    app.add_flag("--moving", options_.is_moving,
                 "Drive along one street, ten scenes a second, and write poses and true tracks. It "
                 "needs a rig that names its cameras")
        ->excludes("--val-share");
    app.add_option("--speed", options_.simulation.speed,
                   "The mean speed of that drive in m/s; by default between 4 and 12")
        ->needs("--moving");
    app.add_flag("--skew", options_.simulation.skews,
                 "Give its points times, and leave the vehicle's motion in the sweeps")
        ->needs("--moving");
    app.add_option(
           "--proposals", proposer_,
           "Make a store of the true and false proposals of this proposer, such as scan, in "
           "towns on random LiDARs")
        ->excludes("--rig", "--world", "--moving", "--camera-view")
        ->type_name("NAME|PATH");
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    if (rig_) options_.simulation.rig = LoadSimulatedRig(*rig_);
    options_.simulation.world = Worlds().at(world_);
    if (country_) options_.simulation.rig.quirks.country = Countries().at(*country_);
    const bool is_store = (LowerExtension(out_) == ".h5" || LowerExtension(out_) == ".hdf5") &&
                          !std::filesystem::is_directory(out_);
    if (is_store && options_.is_moving) throw OptionError("--moving writes a folder, not a store");
    if (proposer_ && !is_store)
      throw OptionError("--proposals writes a store, whose name ends in .h5");
    std::string objects;
    for (const auto& [name, count] :
         is_store ? WriteStore(reporter) : WriteSimulatedDataset(out_, options_, reporter)) {
      objects += fmt::format(", {} {}", count, name);
    }
    PrintResult(fmt::format("Wrote {}: {} scenes{}\n", out_.string(), options_.scenes, objects));
    return ExitStatus::kDone;
  }

 private:
  // Returns how many frustums of each class it holds.
  std::map<std::string, std::size_t> WriteStore(Reporter& reporter) const {
    options_.Check();
    const SimulatedSource source(options_.simulation, kFrustumMargin);
    const ExampleSimulator examples(options_.simulation, /*draws_rigs=*/!rig_);
    std::optional<ScanProposer> proposer;
    if (proposer_) proposer.emplace(FindModel(*proposer_), Device(), kDefaultReach);
    const bool is_wide = proposer || options_.simulation.world != sim::WorldKind::kKitti;
    std::vector<SceneTask> tasks;
    for (std::size_t i = 0; i < options_.scenes; ++i) {
      const bool for_validation = options_.IsForValidation(i);
      tasks.push_back(
          {is_wide ? nullptr : &source, {SimulatedSceneId(i), !for_validation, for_validation}});
      if (proposer) {
        tasks.back().make_examples = [&, i] {
          return sim::SimulateProposals(*proposer,
                                        options_.simulation.Stream(i, SimulationStage::kLayout));
        };
      } else if (is_wide) {
        tasks.back().make_examples = [&examples, i] { return std::vector{examples.Simulate(i)}; };
      }
    }
    const StoreHeader header{.classes = is_wide ? RoadClasses() : DefaultClasses()};
    const PrepareSummary summary = RunInterruptibly(reporter, [&](Reporter& listener) {
      return LoadExtension<StoreWriting>().prepare_store(tasks, header, out_, listener);
    });
    std::map<std::string, std::size_t> counts;
    for (std::size_t k = 0; k < header.classes.size(); ++k) {
      counts[header.classes[k]] = summary.counts[k].frustums;
    }
    return counts;
  }

  std::filesystem::path out_;
  std::optional<std::filesystem::path> rig_;
  std::optional<std::filesystem::path> proposer_;
  std::string world_ = "kitti";
  std::optional<std::string> country_;
  SimulatedDatasetOptions options_;
};

}  // namespace

std::shared_ptr<Command> MakeSimulateCommand() { return std::make_shared<SimulateCommand>(); }

}  // namespace frustum
