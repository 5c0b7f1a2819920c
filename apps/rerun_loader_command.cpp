#include <algorithm>

#include <unistd.h>

#include "core/options.hpp"
#include "model_flags.hpp"
#include "rerun_loader.hpp"
#include "viewer/playback.hpp"

namespace frustum::viewer {
namespace {

namespace fs = std::filesystem;

class LoaderCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description("Show scenes and their instances in the Rerun viewer, or save them for it.");
    app.footer(
        "Rerun runs this plugin for 'rerun SCAN', if it is on PATH. A flag such as --min-score is "
        "then the variable FRUSTUM_VIEW_MIN_SCORE, or the key min_score in a .frustum file.\n\n"
        "Example: rerun-loader-frustum kitti --results results --out results.rrd");
    app.add_option("DATA", options_.data, "Scans and folders of scenes, or one .frustum view file")
        ->required();
    app.add_option("--out", recording_options_.out, "The .rrd file; by default the standard output")
        ->type_name("FILE");
    app.add_flag_callback(
           "--rerun-version", [] { throw CLI::CallForVersion(RerunVersion(), 0); },
           "Print the version that the viewer must have")
        ->trigger_on_parse();
    app.add_option("--application-id", recording_options_.application_id)->group("");
    app.add_option("--recording-id", recording_options_.recording_id)->group("");

    const std::size_t others = app.get_options().size();
    DeclareSettings(app);
    settings_ = app.get_options();
    settings_.erase(settings_.begin(), settings_.begin() + static_cast<std::ptrdiff_t>(others));
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    const fs::path& out = recording_options_.out;
    if (out.empty() && ::isatty(STDOUT_FILENO) != 0) {
      throw OptionError("give --out FILE.rrd, or pipe the recording into 'rerun -'");
    }
    RequireOption(out.empty() || out.extension() == ".rrd", "--out", out.string(), "an .rrd file");
    // Rerun reads stderr only after the end, so many warnings there would block the program. It
    // also takes any exit status but 0 for a failure.
    const bool is_plugin = !recording_options_.recording_id.empty();
    Reporter silence;
    Recorder recorder(recording_options_, is_plugin ? silence : reporter);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);  // A library's stray print would corrupt the recording.
    const PlaybackSummary summary = Record(recorder);
    recorder.Finish();
    if (!out.empty()) {
      reporter.Note(fmt::format("Wrote {}: {} scenes; {} skipped", out.string(), summary.scenes,
                                summary.skipped_scenes.size()));
    }
    return is_plugin ? ExitStatus::kDone : DoneUnless(summary.skipped_scenes);
  }

 private:
  void DeclareSettings(CLI::App& app) {
    app.add_option("--split", options_.split, "Only these scenes")->type_name("FILE");
    const std::size_t others = app.get_options().size();
    AddLabellingFlags(app, options_.labelling);
    app.get_option("--detector-set")->allow_extra_args(false);
    AddObjectFlags(app, options_.labelling);
    app.add_flag_callback(
        "--no-track", [this] { options_.tracks = false; },
        "Do not follow the objects of a continuous recording");
    const std::vector<CLI::Option*> flags = app.get_options();
    CLI::Option* results = app.add_option("--results", options_.results,
                                          "Run no model, but show what frustum infer wrote")
                               ->type_name("FOLDER");
    // KITTI's lines have no status, so --min-score still tells which of them are weak.
    for (CLI::Option* flag : std::span(flags).subspan(others)) {
      if (flag->get_name() != "--min-score") results->excludes(flag);
    }
    AddSourceFlags(app, options_.source);
  }

  PlaybackSummary Record(Recorder& recorder) {
    PlaybackSummary summary;
    try {
      CompleteSettings();
      summary = RecordScenes(options_, recorder);
    } catch (const std::exception& error) {
      recorder.ShowFailure(MessageOf(error));
      throw;
    }
    if (summary.scenes == 0 && !summary.skipped_scenes.empty()) {
      throw Error("no scene could be shown in full: " + summary.skipped_scenes[0].reason);
    }
    return summary;
  }

  void CompleteSettings() {
    if (std::ranges::any_of(options_.data, IsViewFileName)) {
      if (options_.data.size() > 1) throw OptionError("a view file must be the only DATA");
      const ViewFile file = ReadViewFile(options_.data[0]);
      ApplyViewFile(settings_, file, options_.data[0]);
      options_.data = file.data;
    }
    ApplyEnvironment(settings_);
  }

  ViewOptions options_;
  RecordingOptions recording_options_;
  std::vector<CLI::Option*> settings_;  // The flags that a view file or a variable may set.
};

}  // namespace

std::shared_ptr<Command> MakeLoaderCommand() { return std::make_shared<LoaderCommand>(); }

}  // namespace frustum::viewer
