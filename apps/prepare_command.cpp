#include <map>

#include <fmt/format.h>

#include "commands.hpp"
#include "core/classes.hpp"
#include "core/options.hpp"
#include "interruptible.hpp"
#include "io/files.hpp"
#include "motion/find_motion.hpp"
#include "sources/split.hpp"
#include "train/samples/store_extension.hpp"

namespace frustum {
namespace {

class PrepareCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description("Cut the labelled objects' frustums once, into an HDF5 store for training.");
    app.footer("Example: frustum prepare kitti --out kitti.h5");
    app.add_option("DATA", data_, "Folders of labelled scenes")->required();
    app.add_option("--out", out_, "The store to write")->required()->type_name("FILE.h5");
    app.add_option("--split", split_,
                   "Only these scenes. Without it, all are stored, with their places in ImageSets")
        ->type_name("FILE");
    AddClassesFlag(app, header_.classes, "The classes to keep; Car,Pedestrian,Cyclist by default");
    app.add_option("--near-clip", header_.near_clip, "Leave out nearer points, in metres")
        ->capture_default_str();
    app.add_flag("--scans", stores_scans_, "Store whole scans, for 'train_frustum --proposer'")
        ->excludes("--classes", "--near-clip");
    AddSourceFlags(app, source_options_);
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    RequireOption(LowerExtension(out_) == ".h5" || LowerExtension(out_) == ".hdf5", "--out",
                  out_.string(), "a name that ends in .h5");
    std::optional<Split> split;
    const std::vector<RecordedScene> tasks = ListTasks(split, reporter);
    std::vector<SkippedScene> skipped = split ? split->Unmatched() : std::vector<SkippedScene>();
    for (const SkippedScene& scene : skipped) reporter.WarnSkipped(scene);

    std::ranges::copy(stores_scans_ ? StoreScans(tasks, reporter) : StoreFrustums(tasks, reporter),
                      std::back_inserter(skipped));
    return DoneUnless(skipped);
  }

 private:
  std::vector<SkippedScene> StoreScans(std::span<const RecordedScene> tasks,
                                       Reporter& reporter) const {
    const ScanStoreSummary summary = RunInterruptibly(reporter, [&](Reporter& listener) {
      return LoadExtension<StoreWriting>().prepare_scan_store(tasks, out_, listener);
    });
    PrintResult(fmt::format("Wrote {}: {} scenes, with the objects {}\n", out_.string(),
                            summary.scenes, summary.objects));
    return summary.skipped;
  }

  std::vector<SkippedScene> StoreFrustums(std::span<const RecordedScene> scenes,
                                          Reporter& reporter) const {
    std::vector<SceneTask> tasks;
    for (const RecordedScene& scene : scenes)
      tasks.push_back({scene.source.frames.get(), scene.record});
    const PrepareSummary summary = RunInterruptibly(reporter, [&](Reporter& listener) {
      return LoadExtension<StoreWriting>().prepare_store(tasks, header_, out_, listener);
    });
    if (!summary.other_classes.empty()) {
      reporter.Note(fmt::format("Left out, as not in --classes: {}", summary.other_classes));
    }
    PrintCounts(summary);
    return summary.skipped;
  }

  std::vector<RecordedScene> ListTasks(std::optional<Split>& split, Reporter& reporter) const {
    std::vector<RecordedScene> tasks;
    std::map<std::string, const FrameSource*> owners;
    for (const std::filesystem::path& folder : data_) {
      const LabelledFrames labelled{OpenLabelledFrames(folder, source_options_, reporter)};
      const FrameSource& source = *labelled.frames;
      source.Announce(reporter);
      if (split_ && !split) split = source.OpenSplit(*split_);
      for (const SceneRecord& scene : LoadExtension<StoreWriting>().list_scenes(source)) {
        if (split && !source.IsIn(*split, scene.id)) continue;
        if (!owners.emplace(scene.id, &source).second) {
          throw Error(fmt::format(
              "scene {} is in both {} and {}: prepare a store for each, and give both to --train",
              scene.id, owners[scene.id]->Facts().root.string(), source.Facts().root.string()));
        }
        // Scenes that were chosen by name are no longer subject to ImageSets.
        tasks.push_back({labelled, split ? SceneRecord{scene.id} : scene});
      }
    }
    return tasks;
  }

  void PrintCounts(const PrepareSummary& summary) const {
    constexpr std::string_view kRow = "{:<13}{:>10}{:>13}{:>15}\n";
    std::string text = fmt::format("Wrote {}: {} scenes\n", out_.string(), summary.scenes);
    text += fmt::format(kRow, "Class", "Frustums", "Points", "Object points");
    for (std::size_t k = 0; k < header_.classes.size(); ++k) {
      const ClassCounts& counts = summary.counts[k];
      text += fmt::format(kRow, header_.classes[k], counts.frustums, counts.points,
                          counts.object_points);
    }
    PrintResult(text);
  }

  std::vector<std::filesystem::path> data_;
  std::filesystem::path out_;
  std::optional<std::filesystem::path> split_;
  bool stores_scans_ = false;
  StoreHeader header_{.classes = DefaultClasses()};
  SourceOptions source_options_;
};

}  // namespace

std::shared_ptr<Command> MakePrepareCommand() { return std::make_shared<PrepareCommand>(); }

}  // namespace frustum
