#include <fmt/format.h>

#include "commands.hpp"
#include "data_flags.hpp"
#include "run/correct_results.hpp"

namespace frustum {
namespace {

class CorrectCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Write results that have exactly your corrected boxes, and the points in them. The results "
        "that they start from are not changed.");
    app.footer(
        "Example: frustum correct results --with edits.json --out corrected\n"
        "From an annotation tool: frustum correct results --with from-cvat.zip --out corrected");
    app.add_option("RESULTS", paths_,
                   "The folder that infer wrote, which may follow the drive's folder as for eval")
        ->required()
        ->expected(1, 2);
    app.add_option("--with", options_.with,
                   "The edits file that the review page saves, or corrected labels")
        ->required()
        ->type_name("EDITS|LABELS");
    app.add_option("--out", options_.out, "The folder to write")->required()->type_name("FOLDER");
    app.add_flag("--redo", options_.redo,
                 "Replace that folder's corrections, even those that the new ones lack. Edited "
                 "files go to set-aside/");
    app.add_flag_callback(
        "--no-report", [this] { options_.report = false; }, "Write no index.html or review.html");
    data_flags_.Declare(app);
    app.get_option("--label-dir")->description("True labels, for the report's figures");
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    options_.results = paths_.back();
    options_.overrides = data_flags_.Overrides(paths_);
    const RunSummary summary = CorrectResults(options_, reporter);
    PrintResult(fmt::format(
        "Wrote {}: {} instances{} in {} scenes\n", options_.out.string(), summary.Kept(),
        summary.tracking ? fmt::format(" on {} tracks", summary.tracking->tracks) : "",
        summary.scenes));
    return ExitStatus::kDone;
  }

 private:
  std::vector<std::filesystem::path> paths_;
  CorrectOptions options_;
  DataFlags data_flags_;
};

}  // namespace

std::shared_ptr<Command> MakeCorrectCommand() { return std::make_shared<CorrectCommand>(); }

}  // namespace frustum
