#include "check/check.hpp"
#include "commands.hpp"
#include "core/options.hpp"
#include "formats/image/image_file.hpp"
#include "io/files.hpp"
#include "model_flags.hpp"
#include "propose/image_models.hpp"
#include "witness/rig_diagnosis.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// A detector takes seconds for each image.
constexpr std::size_t kScenesForDetector = 12;

class CheckCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Say what a folder of scenes holds and what is wrong, and draw a scan over its image.");
    app.footer("Example: frustum check drive --rig rig.toml --boxes yolo");
    app.add_option("DATA", data_, "A folder of scenes, a drive, a nuScenes root, or one scan")
        ->required();
    AddLabellingFlags(app, labelling_);
    for (const char* flag : {"--detector-size", "--detector-classes", "--detector-set", "--device",
                             "--precision", "--no-fused"})
      app.get_option(flag)->needs("--detector");
    app.add_option("--split", split_, "Only these scenes")->type_name("FILE");
    app.add_option(
        "--scenes", scenes_,
        fmt::format("How many scenes to read, evenly spread; by default {}, or {} with a detector",
                    options_.scenes, kScenesForDetector));
    app.add_option("--out", picture_, "The picture to write")
        ->type_name("FILE.png")
        ->capture_default_str();
    AddSourceFlags(app, source_options_);
  }

  ExitStatus Run(const Launch& /*launch*/, Reporter& reporter) override {
    RequireOption(LowerExtension(picture_) == ".png", "--out", picture_.string(),
                  "a name that ends in .png");

    options_.scenes = scenes_.value_or(labelling_.detector ? kScenesForDetector : options_.scenes);
    std::unique_ptr<FrameSource> source = OpenFrames(data_, source_options_, Needs::kScans);
    source->Announce(reporter);
    options_.model = ReadProfile(ModelFile(labelling_.segmenter));
    if (exists(picture_)) {
      for (const std::string& id : source->Ids()) {
        for (const FrameFiles::OfView& view : source->FilesOf(id).views) {
          RefuseOverwriting(view.image, picture_, "--out");
        }
      }
    }
    const SceneChoice choice = source->Choose(source->Ids(), split_);
    std::unique_ptr<Detector> boxes = OpenBoxes(*source, choice.ids, reporter);
    const witness::RigDiagnosis diagnosis = Diagnose(*source, boxes.get(), choice.ids);
    // The other checks are of the corrected rig, so that none takes a late camera for a turned one.
    const AtomicFile corrected(fs::temp_directory_path() / "frustum-rig.toml");
    if (!diagnosis.IsSound()) {
      source_options_.rig = corrected.TemporaryPath();
      WriteFile(source_options_.rig,
                FormatCorrectedRig(LoadRigFile(source->Facts().rig.value_or("")),
                                   diagnosis.corrections, fs::temp_directory_path()));
      boxes.reset();
      source = OpenFrames(data_, source_options_, Needs::kScans);
      Reporter silent;
      boxes = OpenBoxes(*source, choice.ids, silent);
    }
    const Detector* evidence = labelling_.boxes.AreProjected(*source) ? nullptr : boxes.get();
    Findings findings = CheckFrames(*source, choice.ids, evidence, options_, reporter);
    for (const std::string& finding : diagnosis.findings)
      findings.warnings.push_back(finding + ". frustum infer corrects that, and writes the rig");
    for (const SkippedScene& line : choice.unmatched) findings.warnings.push_back(line.reason);
    if (!source->Facts().cameras.empty()) {
      labelling_.segmenter.find = Find::kCameras;  // Only the 2D boxes were judged.
      findings.facts.emplace_back(
          "Boxes from", boxes ? labelling_.BoxSource() : "nowhere: see --boxes and --detector");
    }
    if (!findings.picture.IsEmpty()) Save(findings);
    PrintResult(findings.Format());
    return findings.problems.empty() ? ExitStatus::kDone : ExitStatus::kFailed;
  }

 private:
  witness::RigDiagnosis Diagnose(const FrameSource& source, const Detector* boxes,
                                 std::span<const std::string> ids) const {
    if (boxes == nullptr || labelling_.boxes.AreLabels(source) ||
        !witness::HasOneRigFile(source, ids))
      return {};
    Reporter silent;
    const Labeller labeller(labelling_.segmenter, silent);
    return witness::DiagnoseRig(source, witness::SampleLooks(source, ids, *boxes, labeller));
  }

  // Null if there are none.
  std::unique_ptr<Detector> OpenBoxes(const FrameSource& source, std::span<const std::string> ids,
                                      Reporter& reporter) {
    DetectorOptions options;
    if (labelling_.detector || !labelling_.boxes.boxes.empty()) labelling_.SettleFind(source, ids);
    if (labelling_.detector) {
      labelling_.Check();
      // TBB has the cores.
      options.model = OpenDetectorModel(*labelling_.detector, labelling_.detector_options,
                                        DeviceOf(labelling_.segmenter, {.threads = 1}), reporter);
      options.model.remembers = true;
      RequireWantedClass(*options.model.model, ClassMap(source.Facts().class_map),
                         options_.model.classes);
    } else if (labelling_.boxes.boxes.empty()) {
      labelling_.boxes.boxes = FindBoxes(source);
      if (labelling_.boxes.boxes.empty()) {
        labelling_.Check();
        return nullptr;
      }
    }
    options.stored = labelling_.boxes;
    return OpenDetector(options, source, ids, reporter);
  }

  // A folder that cannot be written to is no reason to keep the findings back.
  void Save(Findings& findings) const {
    try {
      WritePng(picture_, findings.picture);
      findings.facts.emplace_back(
          "Picture", fmt::format("{}, of {}", picture_.string(), findings.pictured_scene));
    } catch (const Error& error) {
      findings.warnings.emplace_back(error.what());
    }
  }

  fs::path data_;
  LabellingOptions labelling_;
  std::optional<std::size_t> scenes_;
  std::optional<fs::path> split_;
  fs::path picture_ = "frustum-check.png";
  CheckOptions options_;
  SourceOptions source_options_;
};

}  // namespace

std::shared_ptr<Command> MakeCheckCommand() { return std::make_shared<CheckCommand>(); }

}  // namespace frustum
