#include <fmt/format.h>

#include "commands.hpp"
#include "data_flags.hpp"
#include "exports/export.hpp"
#include "interruptible.hpp"

namespace frustum {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Write finished results as the folder that another tool opens. A file that a person has "
        "edited there is never overwritten.");
    app.footer("Example: frustum export results --to cvat --out for-cvat");
    app.add_option("RESULTS", paths_,
                   "The folder that infer wrote, which may follow the drive's folder as for eval")
        ->required()
        ->expected(1, 2);
    app.add_option("--to", options_.tool, "The tool")
        ->required()
        ->transform(CLI::IsMember(ExportTools(), CLI::ignore_case));
    app.add_option("--out", options_.out, "The folder to write")->required()->type_name("FOLDER");
    data_flags_.Declare(app);
    for (const char* flag : {"--camera", "--protocol"}) app.remove_option(app.get_option(flag));
    app.get_option("--label-dir")
        ->description("Corrected labels, which take the place of their frames' results");
    app.get_option("--class-map")->description("Rename classes");
    app.add_option("--camera", options_.camera,
                   "For kitti-mot, the camera whose boxes to write; by default the forward one")
        ->type_name("NAME");
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    const OutputFolder results(paths_.back());
    const RunSummary run = ReadFinishedSummary(results);
    RefuseOverwriting(results.Root(), options_.out, "--out");
    const DataOverrides overrides = data_flags_.Overrides(paths_);
    options_.prefers_labels = !overrides.reading.label_dir.empty();
    options_.class_map = overrides.reading.class_map;
    if (!options_.prefers_labels && options_.tool != "kitti-mot")
      data_flags_.Refuse({"--label-frame"}, "needs --label-dir");
    const std::unique_ptr<FrameSource> source = OpenFramesOf(results, run, overrides);
    source->Announce(reporter);
    // Its labels would pass for the drive's own.
    RefuseOverwriting(source->Facts().root, options_.out, "--out");
    const ExportSummary summary = RunInterruptibly(reporter, [&](Reporter& listener) {
      return ExportResults(*source, results, run, options_, listener);
    });
    PrintResult(fmt::format(
        "Wrote {}: {} boxes in {} scenes{}\n", options_.out.string(), summary.boxes, summary.scenes,
        summary.spared == 0
            ? ""
            : fmt::format("; {} edited files were left as they are", summary.spared)));
    return summary.spared == 0 ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
  }

 private:
  std::vector<std::filesystem::path> paths_;
  ExportOptions options_;
  DataFlags data_flags_;
};

}  // namespace

std::shared_ptr<Command> MakeExportCommand() { return std::make_shared<ExportCommand>(); }

}  // namespace frustum
