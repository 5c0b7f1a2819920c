#include <fmt/format.h>

#include "commands.hpp"
#include "sim/simulator.hpp"

namespace frustum {
namespace {

class SimulateCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description("Make labelled street scenes in the KITTI layout.");
    app.footer("Example: frustum simulate scenes --scenes 200");
    app.add_option("OUT", out_, "A new or empty folder")->required();
    app.add_option("--scenes", options_.scenes, "How many scenes")->required();
    app.add_option("--seed", options_.simulation.seed, "The same seed gives the same scenes")
        ->capture_default_str();
    app.add_option("--rig", rig_, "The LiDAR and camera, as TOML; KITTI's by default")
        ->type_name("FILE");
    app.add_option("--val-share", options_.val_share, "The share of scenes in ImageSets/val.txt")
        ->capture_default_str();
    app.add_flag("--camera-view", options_.simulation.camera_view_only,
                 "Keep only the points that the camera sees, about a sixth");
  }

  ExitStatus Run(int /*threads*/, Reporter& reporter) override {
    if (rig_) options_.simulation.rig = ReadRig(*rig_);
    std::string objects;
    for (const auto& [name, count] : WriteSimulatedDataset(out_, options_, reporter)) {
      objects += fmt::format(", {} {}", count, name);
    }
    PrintResult(fmt::format("Wrote {}: {} scenes{}\n", out_.string(), options_.scenes, objects));
    return ExitStatus::kDone;
  }

 private:
  std::filesystem::path out_;
  std::optional<std::filesystem::path> rig_;
  SimulatedDatasetOptions options_;
};

}  // namespace

std::shared_ptr<Command> MakeSimulateCommand() { return std::make_shared<SimulateCommand>(); }

}  // namespace frustum
