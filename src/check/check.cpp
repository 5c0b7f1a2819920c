#include "check/check.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "check/camera_findings.hpp"
#include "check/verdicts.hpp"
#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "engine/model_spec.hpp"
#include "formats/calibration/rig_camera.hpp"
#include "formats/weights/safetensors.hpp"
#include "report/overlay.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFaults = 10;

// Says how many of `ids` lack something, unless none does.
template <typename Lacks>
std::size_t NameLacking(std::span<const std::string> ids, std::string_view what, const Lacks& lacks,
                        std::vector<std::string>& out) {
  const std::size_t count = std::ranges::count_if(ids, lacks);
  if (count > 0) {
    out.push_back(fmt::format("{} of {} scans have no {}, such as {}", count, ids.size(), what,
                              *std::ranges::find_if(ids, lacks)));
  }
  return count;
}

void CheckPairs(const FrameSource& source, std::size_t camera, std::span<const std::string> ids,
                Findings& findings) {
  const auto files = [&](const std::string& id) { return source.FilesOf(id).views[camera]; };
  // A drive need not have every file for every frame.
  std::vector<std::string>& lacks = source.Facts().is_kitti ? findings.warnings : findings.notes;
  const std::size_t without_image = NameLacking(
      ids, "image", [&](const std::string& id) { return files(id).image.empty(); }, lacks);
  if (const std::vector<fs::path> spare = source.SpareImages(camera); !spare.empty()) {
    findings.warnings.push_back(
        fmt::format("{} images have no scan, such as {}", spare.size(), spare[0].string()));
  }
  if (!source.Facts().rig) {
    NameLacking(
        ids, "calibration",
        [&](const std::string& id) { return !fs::exists(files(id).calibration); },
        findings.problems);
  }
  const auto is_labelled = [&](const std::string& id) { return source.HasLabels(id); };
  const std::size_t labelled = std::ranges::count_if(ids, is_labelled);
  if (labelled > 0) NameLacking(ids, "labels", std::not_fn(is_labelled), lacks);

  findings.facts.emplace_back(
      "Scenes", fmt::format("{} in {}; {} with an image, {} with labels", ids.size(),
                            source.Facts().root.string(), ids.size() - without_image, labelled));
  findings.facts.emplace_back("Calibration", files(ids[0]).calibration.string());
}

// One for each camera.
std::vector<Surveys> SurveyFrames(const FrameSource& source, std::span<const std::string> ids,
                                  const SurveyOptions& options, Reporter& reporter) {
  constexpr std::size_t kMostKept = 200;  // Beyond these, only the counts are needed.
  const SourceFacts& facts = source.Facts();
  std::vector cameras(std::max<std::size_t>(facts.cameras.size(), 1),
                      Surveys{.has_rig = facts.rig.has_value(),
                              .is_brief = options.is_brief,
                              .has_detector = options.HasDetector()});
  cameras[0].has_camera = !facts.cameras.empty();
  if (facts.rig && cameras[0].has_camera) {
    const RigFile rig = LoadRigFile(*facts.rig);
    for (std::size_t k = 0; k < cameras.size(); ++k) {
      cameras[k].rectification = ReadRigOptics(rig, rig.cameras.at(k)).rectified_from_camera;
      cameras[k].states_height = rig.lidar.height != RigGeometry().lidar_height;
    }
  }
  OrderedMap(
      "Reading scenes", reporter, ids.size(),
      [&](std::size_t i) { return SurveyFrame(source, ids[i], options); },
      [&](std::vector<SceneSurvey> views) {
        for (std::size_t k = 0; k < cameras.size(); ++k) {
          std::ranges::move(views[k].faults, std::back_inserter(cameras[k].faults));
          if (!views[k].is_read) continue;
          cameras[k].total += views[k].tally;
          if (cameras[k].scenes.size() >= kMostKept) views[k].sample.objects.reset();
          cameras[k].scenes.push_back(std::move(views[k]));
        }
      });
  const bool has_known_class = std::ranges::any_of(cameras, [&](const Surveys& camera) {
    return std::ranges::any_of(camera.total.box_classes, [&](const auto& entry) {
      return FindClass(options.model.classes, entry.first).has_value();
    });
  });
  Tally all;
  for (const Surveys& camera : cameras) all += camera.total;
  for (Surveys& camera : cameras) {
    camera.has_known_class = has_known_class;
    // One camera may face a wall that hides all of its labels.
    camera.total.labels = all.labels;
    camera.total.empty_labels = all.empty_labels;
    camera.total.empty_labels_in_lidar_frame = all.empty_labels_in_lidar_frame;
  }
  return cameras;
}

void NameFaults(std::span<const std::string> faults, Findings& findings) {
  std::ranges::copy(faults | std::views::take(kMostFaults), std::back_inserter(findings.problems));
  if (faults.size() <= kMostFaults) return;
  findings.problems.push_back(
      fmt::format("{} more files cannot be read", faults.size() - kMostFaults));
}

void NameBlankScans(const Surveys& surveys, Findings& findings) {
  const auto is_blank = [](const SceneSurvey& scene) { return scene.tally.returns == 0; };
  const auto count = std::ranges::count_if(surveys.scenes, is_blank);
  if (count == 0 || surveys.total.returns == 0) return;
  findings.warnings.push_back(fmt::format("{} scans are empty or hold only zeros, such as {}",
                                          count,
                                          std::ranges::find_if(surveys.scenes, is_blank)->id));
}

void Picture(const FrameSource& source, std::size_t camera, const Surveys& surveys,
             Findings& findings) {
  const SceneSurvey& best =
      *std::ranges::max_element(surveys.scenes, {}, [](const SceneSurvey& scene) {
        return std::pair(scene.image_width > 0, scene.detections.size());
      });
  findings.pictured_scene = "scene " + best.id;
  const std::string name =
      source.Facts().cameras.size() > 1 ? source.Facts().cameras[camera] + ' ' : "";
  findings.picture = DrawScanOverImage(source.ReadCloud(best.id), source.ReadView(best.id, camera),
                                       best.detections, fmt::format("{}scene {}", name, best.id));
}

}  // namespace

ModelProfile ReadProfile(const fs::path& path) {
  const ModelSpec spec = ParseModelSpec(ReadSafetensors(path).metadata, path);
  return {spec.NamedClasses(),         spec.size_templates,
          spec.input_mean[kIntensity], spec.input_deviation[kIntensity],
          !spec.architecture.center,   !spec.architecture.neighbourhood};
}

std::string Findings::Format() const {
  std::string text;
  for (const auto& [topic, fact] : facts) text += fmt::format("{:<13}{}\n", topic, fact);
  text += '\n';
  for (const std::string& note : notes) text += fmt::format("note: {}\n", note);
  for (const std::string& warning : warnings) text += fmt::format("warning: {}\n", warning);
  for (const std::string& problem : problems) text += fmt::format("problem: {}\n", problem);
  if (!problems.empty()) return text;
  if (!warnings.empty()) return text + "No problem is certain, but read the warnings.\n";
  return text + (notes.empty() ? "No problem was found.\n"
                               : "No problem was found, but read the notes.\n");
}

void Findings::Tell(Reporter& reporter, std::string_view ending) const {
  for (const std::vector<std::string>* doubts : {&problems, &warnings}) {
    for (const std::string& doubt : *doubts) reporter.Warn(fmt::format("{}{}", doubt, ending));
  }
}

Findings CheckFrames(const FrameSource& source, std::span<const std::string> ids,
                     const Detector* boxes, const CheckOptions& options, Reporter& reporter) {
  RequireOption(options.scenes > 0, "--scenes", options.scenes, "at least 1");
  const std::vector<std::string> sample = SpreadEvenly(ids, options.scenes);
  const std::vector<Surveys> cameras =
      SurveyFrames(source, sample, {boxes, options.model}, reporter);
  return JoinCameras(source.Facts().cameras, [&](std::size_t camera) {
    const Surveys& surveys = cameras[camera];
    Findings findings;
    if (surveys.has_camera) {
      CheckPairs(source, camera, ids, findings);
    } else {
      findings.facts.emplace_back("Scenes", fmt::format("{} in {}, with no camera", ids.size(),
                                                        source.Facts().root.string()));
    }
    NameFaults(surveys.faults, findings);
    NameBlankScans(surveys, findings);
    findings.facts.emplace_back("Read",
                                fmt::format("{} of them{}", surveys.scenes.size(),
                                            sample.size() < ids.size() ? "; see --scenes" : ""));
    if (surveys.scenes.empty()) return findings;
    Judge(surveys, options.model, findings, findings);
    if (surveys.has_camera) Picture(source, camera, surveys, findings);
    return findings;
  });
}

void SpotCheck(const FrameSource& source, std::span<const std::string> ids, const Detector* boxes,
               const ModelProfile& model, Reporter& reporter) {
  Reporter silent;
  const std::vector<Surveys> cameras =
      SurveyFrames(source, SpreadEvenly(ids, source.Facts().cameras.empty() ? 3 : 12),
                   {boxes, model, /*is_brief=*/true}, silent);
  JoinCameras(source.Facts().cameras, [&](std::size_t camera) {
    return Doubts(cameras[camera], model);
  }).Tell(reporter, " (see frustum check)");
  if (const std::size_t unseen = cameras[0].total.unseen_labels; unseen > 0) {
    reporter.Note(fmt::format("In {} of the scenes, {} labels are outside every camera's view",
                              cameras[0].scenes.size(), unseen));
  }
}

}  // namespace frustum
