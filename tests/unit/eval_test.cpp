#include "eval/evaluation.hpp"
#include "eval/scene_matcher.hpp"
#include "io/files.hpp"
#include "sources/folder/folder_source.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

KittiLabel Object(const std::string& name, double x, double score = 1, double height = 50) {
  return {.detection = {name, {100 * x, 0, 100 * x + 50, height}, score},
          .truncation = 0,
          .occlusion = 0,
          .alpha = 0,
          .box = KittiBox{{10 * x, 0, 20}, 4, 2, 1.5, 0}};
}

// 80 scenes of one car, each found with a lower score than the one before.
std::vector<SceneBoxes> PerfectScenes() {
  std::vector<SceneBoxes> scenes(80);
  for (int i = 0; i < 80; ++i) scenes[i] = {{Object("Car", 0)}, {Object("car", 0, 1 - i / 100.0)}};
  return scenes;
}

std::pair<std::size_t, std::size_t> Positives(const SceneBoxes& scene,
                                              Metric metric = Metric::kImage, int difficulty = 1) {
  MatchCounts counts;
  SceneMatcher(scene, "Car", metric).Count(difficulty, 0, counts);
  return {counts.true_positives, counts.false_positives};
}

TEST(KittiAp, IsAHundredForAPerfectResult) {
  const KittiScores scores = EvaluateKitti(PerfectScenes(), "Car");
  EXPECT_THAT(scores.valid_objects, Each(80));
  for (const AveragePrecision& ap : {scores.image, scores.birds_eye, scores.volume,
                                     scores.orientation.value_or(AveragePrecision())}) {
    EXPECT_THAT(ap.r11, Each(100));
    EXPECT_THAT(ap.r40, Each(100));
  }
}

TEST(KittiAp, FollowsRecallAndPrecision) {
  std::vector<SceneBoxes> scenes = PerfectScenes();
  for (int i = 40; i < 80; ++i) scenes[i].results.clear();
  EXPECT_THAT(EvaluateKitti(scenes, "Car").volume.r40, Each(50));
  EXPECT_THAT(EvaluateKitti(scenes, "Car").volume.r11, Each(DoubleNear(600.0 / 11, 1e-9)));

  // Forty false results above all the true ones hold precision to at most a half.
  for (int i = 40; i < 80; ++i) scenes[i].results = {Object("Car", 5, 2)};
  EXPECT_THAT(EvaluateKitti(scenes, "Car").volume.r40, Each(25));
}

TEST(KittiAp, WeighsOrientationAndDropsItWithoutAlpha) {
  std::vector<SceneBoxes> scenes = PerfectScenes();
  for (SceneBoxes& scene : scenes) scene.results[0].alpha = kPi / 2;
  EXPECT_THAT(EvaluateKitti(scenes, "Car").orientation.value_or(AveragePrecision()).r40,
              Each(DoubleNear(50, 1e-9)));
  scenes[7].results[0].alpha.reset();
  EXPECT_FALSE(EvaluateKitti(scenes, "Car").orientation);
}

TEST(KittiAp, IsZeroWithNothingToScore) {
  EXPECT_THAT(EvaluateKitti({}, "Car").image.r11, Each(0));
  EXPECT_THAT(EvaluateKitti(PerfectScenes(), "Cyclist").image.r40, Each(0));
}

TEST(SceneMatcher, IgnoresWhatKittiIgnores) {
  using Counts = std::pair<std::size_t, std::size_t>;
  EXPECT_EQ(Positives({{Object("Car", 0)}, {Object("Car", 0), Object("Car", 0)}}), Counts(1, 1));
  EXPECT_EQ(Positives({{Object("Van", 0)}, {Object("Car", 0)}}), Counts(0, 0));
  EXPECT_EQ(Positives({{Object("Truck", 0)}, {Object("Car", 0)}}), Counts(0, 1));
  EXPECT_EQ(Positives({{}, {Object("Car", 0, 1, 24.9), Object("Cyclist", 1)}}), Counts(0, 0));
  EXPECT_EQ(Positives({{Object("Car", 0, 1, 25)}, {Object("Car", 0, 1, 25)}}), Counts(0, 0));
  EXPECT_EQ(Positives({{Object("DontCare", 0, 1, 300)}, {Object("Car", 0)}}), Counts(0, 0));
  EXPECT_EQ(Positives({{Object("DontCare", 0, 1, 300)}, {Object("Car", 0)}}, Metric::kVolume),
            Counts(0, 1));
  // A result that counts is preferred to an ignored one that overlaps more.
  EXPECT_EQ(
      Positives({{Object("Car", 0, 1, 26)}, {Object("Car", 0, 1, 24.9), Object("Car", 0, 1, 33)}}),
      Counts(1, 0));
}

TEST(SceneMatcher, SortsTruthsByDifficulty) {
  SceneBoxes scene{{Object("Car", 0), Object("Car", 1, 1, 40), Object("Car", 2), Object("Car", 3),
                    Object("Car", 4)},
                   {}};
  scene.truths[2].occlusion = 2;
  scene.truths[3].truncation = 0.3;
  scene.truths[4].occlusion = 3;
  EXPECT_THAT(EvaluateKitti({&scene, 1}, "Car").valid_objects, ElementsAre(1, 3, 4));
}

TEST(ObjectScores, AreMeansOverObjects) {
  using Mask = std::vector<std::uint8_t>;
  const KittiBox box{{0, 0, 0}, 4, 2, 1, 0};
  const KittiBox shifted{{1, 0, 0}, 4, 2, 1, 0};  // IoU 0.6.
  ObjectScores scores;
  scores.Add("Car", Mask{1, 1, 0, 0}, Mask{1, 0, 1, 0}, box, shifted);
  scores.Add("Cyclist", Mask{1}, Mask{1}, box, shifted);
  scores.Add("Car", Mask{1, 0}, Mask{0, 0}, box, std::nullopt);
  EXPECT_NEAR(scores.PointAccuracy(), 100 * (0.5 + 1 + 0.5) / 3, 1e-9);
  EXPECT_NEAR(scores.MaskIou(), 100 * (1.0 / 3 + 1 + 0) / 3, 1e-9);
  EXPECT_NEAR(scores.BoxAccuracy(), 100.0 / 3, 1e-9);
  EXPECT_NEAR(scores.BoxIou(), 40, 1e-9);
}

TEST(Evaluation, NeedsAResultForEverySceneUnlessASplitNamesThem) {
  const TempFolder folder;
  const std::vector<KittiLabel> car{Object("Car", 0)};
  for (const char* name : {"labels/a.txt", "labels/b.txt", "results/a.txt"}) {
    WriteFile(folder / name, FormatKittiLabels(car, WithScores::kNo));
  }
  const FolderSource labels(folder / "labels", {}, Needs::kLabels);
  RecordingReporter reporter;
  EXPECT_THAT([&] { Evaluate(labels, {.results = folder / "results"}, reporter); },
              Fails("no result for 1 of the 2 labelled scenes, such as b"));

  const Evaluation evaluation =
      Evaluate(labels, {folder / "results", folder.Write("split.txt", "a\nb")}, reporter);
  EXPECT_EQ(evaluation.scenes_without_result, 1);
  EXPECT_THAT(evaluation.classes.at(0).kitti.valid_objects, Each(2));
  EXPECT_THAT(reporter.text, testing::HasSubstr("even a perfect result has an AP under 100"));
  EXPECT_THAT(
      [&] { Evaluate(labels, {folder / "results", folder.Write("split.txt", "a\nc")}, reporter); },
      Fails<Error>("split.txt:2:"));
}

}  // namespace
}  // namespace frustum
