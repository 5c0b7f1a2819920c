#include "eval/evaluation.hpp"

#include <algorithm>
#include <set>

#include "core/frame_id.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "geometry/boxes.hpp"
#include "results/output_folder.hpp"
#include "sources/label_source.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void AddObjectScores(const FrameSource& source, const std::vector<std::string>& ids,
                     const std::vector<SceneBoxes>& scenes, std::span<const std::string> classes,
                     const EvaluationOptions& options, Evaluation& evaluation, Reporter& reporter) {
  const OutputFolder output(options.results);
  evaluation.has_point_labels =
      std::ranges::any_of(ids, [&](const std::string& id) { return output.HasPoints(id); });

  OrderedMap(
      "Scoring points", reporter, ids.size(),
      [&](std::size_t i) {
        const Frame scene = source.ReadFrame(ids[i], ImageNeed::kNothing);
        const std::size_t count = scene.cloud.points.size();
        const bool needs_points = evaluation.has_point_labels && !scenes[i].results.empty();
        return ScoreObjects(scene, scenes[i],
                            needs_points ? output.ReadPointInstances(ids[i], scene.cloud)
                                         : std::vector<std::uint16_t>(count),
                            {classes, Pairing::kSameBox, options.near_clip});
      },
      [&](const std::vector<ObjectEvaluation>& objects) {
        for (const ObjectEvaluation& object : objects) {
          evaluation.classes[object.class_index].objects += object.scores;
          evaluation.objects.push_back(object);
        }
      });
}

void WarnOfFewObjects(const ClassEvaluation& scores, Reporter& reporter) {
  const ByDifficulty<std::size_t>& valid = scores.kitti.valid_objects;
  if (valid.back() == 0 || valid.front() > kRecallSteps) return;
  reporter.Warn(fmt::format(
      "{} has {} valid objects: with {} or fewer, even a perfect result has an AP under 100",
      scores.name, fmt::join(valid, " / "), kRecallSteps));
}

std::vector<std::string> ScoredClasses(std::span<const SceneBoxes> scenes) {
  std::set<std::string> found;
  std::set<std::string> labelled;
  for (const SceneBoxes& scene : scenes) {
    for (const KittiLabel& line : scene.results) found.insert(line.detection.class_name);
    for (const KittiLabel& line : scene.truths) {
      if (line.box) labelled.insert(line.detection.class_name);
    }
  }
  const std::vector<std::string> results(found.begin(), found.end());
  std::vector<std::string> classes = DefaultClasses();
  for (const std::string& name : labelled) {
    if (FindClass(results, name) && !FindClass(classes, name) && classes.size() < kMaxClasses) {
      classes.push_back(name);
    }
  }
  return classes;
}

}  // namespace

void EvaluationOptions::Check() const {
  if (classes) CheckClasses(*classes);
  RequireInRange("--near-clip", near_clip, 0, 100);
}

std::vector<std::string> ChooseScoredScenes(const FrameSource& source,
                                            const EvaluationOptions& options) {
  // A sequence's labels also cover frames that have no scan, and omit frames with no object.
  std::vector<std::string> ids = source.Ids();
  std::erase_if(ids, [&](const std::string& id) { return !source.HasLabels(id); });
  if (ids.empty() || SequenceOf(ids[0]).empty()) ids = source.LabelledIds();
  if (ids.empty()) throw InputError(source.Facts().parts[0].labels, "holds no label files");

  auto [chosen, unmatched] = source.Choose(std::move(ids), options.split);
  if (!unmatched.empty()) {
    throw Error(fmt::format("{}: {} has no labels ({} of the split's lines are like that)",
                            unmatched[0].reason, unmatched[0].id, unmatched.size()));
  }
  return chosen;
}

std::size_t CountMissingResults(const std::vector<std::string>& ids,
                                const std::function<bool(const std::string&)>& has_result,
                                const fs::path& path, const EvaluationOptions& options) {
  const auto is_missing = [&](const std::string& id) { return !has_result(id); };
  const std::size_t missing = std::ranges::count_if(ids, is_missing);
  if (missing == ids.size()) {
    throw InputError(path, fmt::format("has no result for any of the {} scenes, such as {}",
                                       ids.size(), ids[0]));
  }
  if (missing > 0 && !options.split) {
    throw InputError(path,
                     fmt::format("has no result for {} of the {} labelled scenes, such as {}: "
                                 "name the scenes to score with --split",
                                 missing, ids.size(), *std::ranges::find_if(ids, is_missing)));
  }
  return missing;
}

SceneBoxes Levelled(SceneBoxes scene, const std::string& id, const FrameSource& source) {
  if (!source.Facts().rig && !fs::exists(source.FilesOf(id).views[0].calibration)) return scene;
  const Transform level_from_camera = source.ReadCalibration(id, 0).level_from_camera;
  for (std::vector<KittiLabel>* labels : {&scene.truths, &scene.results}) {
    for (KittiLabel& label : *labels) {
      if (label.box) label.box = Moved(*label.box, level_from_camera);
    }
  }
  return scene;
}

Evaluation Evaluate(const FrameSource& source, const EvaluationOptions& options,
                    Reporter& reporter) {
  options.Check();
  const OutputFolder output(options.results);
  const fs::path results_path =
      fs::is_directory(output.BoxesFolder()) ? output.BoxesFolder() : options.results;
  const std::unique_ptr<LabelSource> results = OpenResults(results_path, LabelFields::kAll);
  const std::vector<std::string> ids = ChooseScoredScenes(source, options);
  Evaluation evaluation{
      .scenes = ids.size(),
      .scenes_without_result = CountMissingResults(
          ids, [&](const std::string& id) { return results->Has(id); }, results_path, options)};

  if (output.ReadBoxSource()) output.RequireScans(source, ids);

  std::vector<SceneBoxes> scenes;
  std::vector<SceneBoxes> upright;
  OrderedMap(
      ids.size(),
      [&](std::size_t i) {
        return SceneBoxes{source.ReadLabels(ids[i], 0),
                          results->Has(ids[i]) ? results->Read(ids[i]) : std::vector<KittiLabel>()};
      },
      [&](SceneBoxes scene) {
        upright.push_back(Levelled(scene, ids[scenes.size()], source));
        scenes.push_back(std::move(scene));
      });

  const std::vector<std::string> classes =
      options.classes ? *options.classes : ScoredClasses(scenes);
  for (const std::string& name : classes) {
    WarnOfFewObjects(
        evaluation.classes.emplace_back(ClassEvaluation{name, EvaluateKitti(upright, name)}),
        reporter);
  }

  WarnOfResults(scenes, options.shows_unfiltered, reporter);
  const bool on_true_boxes = RepeatTrueBoxes(scenes);
  evaluation.box_source = on_true_boxes ? "the labels, so AP is not comparable with a detector's"
                                        : output.ReadBoxSource().value_or("a detector");
  const auto lacks_scan =
      std::ranges::find_if_not(ids, [&](const std::string& id) { return source.HasScan(id); });
  if (!on_true_boxes) {
    reporter.Note("Point accuracy, mask IoU and box accuracy need a run on the true 2D boxes");
  } else if (lacks_scan != ids.end()) {
    reporter.Note("Point accuracy, mask IoU and box accuracy need scans, and there is none for " +
                  *lacks_scan);
  } else {
    AddObjectScores(source, ids, scenes, classes, options, evaluation, reporter);
  }
  return evaluation;
}

}  // namespace frustum
