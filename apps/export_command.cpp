#include <fmt/format.h>

#include "commands.hpp"
#include "exports/export.hpp"
#include "frustum/error.hpp"
#include "track_flags.hpp"

namespace frustum {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Write finished results as the folder that another tool opens. A file that a person has "
        "edited there is never overwritten.");
    app.footer("Example: frustum export results --to cvat --out for-cvat");
    app.add_option("RESULTS", results_, "The folder that infer wrote")->required();
    app.add_option("--to", options_.tool, "The tool")
        ->required()
        ->check(CLI::IsMember(ExportTools()));
    app.add_option("--out", options_.out, "The folder to write")->required()->type_name("FOLDER");
    data_flags_.Declare(app);
    app.remove_option(app.get_option("--camera"));
    app.add_option("--camera", options_.camera,
                   "For kitti-mot, the camera whose boxes to write; by default the first")
        ->type_name("NAME");
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    const OutputFolder results(results_);
    if (!exists(results.SummaryPath())) {
      throw InputError(
          results_,
          "has no summary.json, so it holds no finished results: run frustum infer to its end");
    }
    RefuseOverwriting(results_, options_.out, "--out");
    const RunSummary run = ReadRunSummary(results.SummaryPath());
    const std::unique_ptr<FrameSource> source = OpenFramesOf(run, data_flags_.Overrides());
    source->Announce(reporter);
    // Its labels would pass for the drive's own.
    RefuseOverwriting(source->Facts().root, options_.out, "--out");
    const ExportSummary summary = ExportResults(*source, results, run, options_, reporter);
    PrintResult(fmt::format(
        "Wrote {}: {} boxes in {} scenes{}\n", options_.out.string(), summary.boxes, summary.scenes,
        summary.spared == 0
            ? ""
            : fmt::format("; {} edited files were left as they are", summary.spared)));
    return summary.spared == 0 ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
  }

 private:
  std::filesystem::path results_;
  ExportOptions options_;
  DataFlags data_flags_;
};

}  // namespace

std::shared_ptr<Command> MakeExportCommand() { return std::make_shared<ExportCommand>(); }

}  // namespace frustum
