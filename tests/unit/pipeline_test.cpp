#include <map>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "eval/evaluation.hpp"
#include "propose/detectors.hpp"
#include "propose/proposer.hpp"
#include "report/run_report.hpp"
#include "results/output_folder.hpp"
#include "results/result_files.hpp"
#include "run/directory_runner.hpp"
#include "run/out_guard.hpp"
#include "sources/folder/folder_source.hpp"
#include "support.hpp"
#include "train/samples/training_object.hpp"

namespace frustum {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Knows the true answer for each labelled frustum, which it recognises by its points.
class Oracle : public Segmenter {
 public:
  explicit Oracle(const FrameSource& dataset) {
    for (const std::string& id : dataset.Ids()) {
      const Frame scene = dataset.ReadFrame(id);
      for (TrainingObject& object : ExtractTrainingObjects(
               CameraView(scene.cloud, scene.views[0], NearClip()), scene.views[0].calibration,
               dataset.ReadLabels(id, 0), classes_)) {
        object.points.resize(object.record.inside_count);
        object.foreground.resize(object.record.inside_count);
        answers_[object.points] = {{object.foreground.begin(), object.foreground.end()},
                                   object.record.box};
      }
    }
  }

  const std::vector<std::string>& Classes() const override { return classes_; }
  double NearClip() const final { return kDefaultNearClip; }
  std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const override {
    ++calls;
    std::vector<FrustumEstimate> estimates;
    for (const Frustum& frustum : frustums) {
      const FrustumEstimate nothing{std::vector<float>(frustum.points.size()),
                                    {{0, 0, 1}, 1, 1, 1, 0}};
      estimates.push_back(answers_.contains(frustum.points) ? answers_.at(frustum.points)
                                                            : nothing);
    }
    return estimates;
  }

  mutable int calls = 0;

 private:
  std::vector<std::string> classes_ = DefaultClasses();
  std::map<std::vector<FrustumPoint>, FrustumEstimate> answers_;
};

class Runner : public testing::Test {
 protected:
  RunSummary Infer(const fs::path& out, std::size_t batch_points = 1 << 15, int threads = 2) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    const auto detector = OpenDetector({.stored = {"labels"}}, dataset, dataset.Ids(), reporter);
    const FolderLock lock(out);
    const Labeller labeller(oracle, {});
    const FrameWork work{.source = dataset,
                         .detector = *detector,
                         .labeller = labeller,
                         .out = out,
                         .batch_points = batch_points,
                         .lock = &lock};
    return tbb::task_arena(threads).execute(
        [&] { return RunDirectory(work, dataset.Ids(), reporter); });
  }

  TempFolder folder;
  // A camera that is not at KITTI's height, so that the level frame is not the camera's.
  FolderSource dataset{
      WriteScenes(folder / "data", 6), {.camera_height = 2}, Needs::kScansAndLabels};
  std::shared_ptr<Oracle> oracle = std::make_shared<Oracle>(dataset);
  RecordingReporter reporter;
};

TEST_F(Runner, PerfectEstimatesScorePerfectlyThroughTheFiles) {
  EXPECT_EQ(Infer(folder / "out").scenes, 6);
  const ObjectScores cars =
      Evaluate(dataset, {.results = folder / "out"}, reporter).classes.at(0).objects;
  EXPECT_GT(cars.Count(), 6);
  EXPECT_EQ(cars.PointAccuracy(), 100);
  EXPECT_EQ(cars.MaskIou(), 100);
  EXPECT_GT(cars.BoxIou(), 99.9);
}

TEST_F(Runner, BatchesAcrossScenesWithTheSameFilesOnAnyThreads) {
  Infer(folder / "joined", SIZE_MAX, 1);
  EXPECT_EQ(oracle->calls, 1);
  Infer(folder / "apart", 1, 5);
  EXPECT_GT(oracle->calls, 4);
  const OutputFolder joined(folder / "joined");
  const OutputFolder apart(folder / "apart");
  for (const std::string& id : dataset.Ids()) {
    EXPECT_EQ(Bytes(joined.BoxesPath(id)), Bytes(apart.BoxesPath(id)));
    EXPECT_TRUE(Bytes(joined.PointsPath(id)) == Bytes(apart.PointsPath(id)));
  }
}

TEST_F(Runner, SkipsBadScenesAndRemovesTheirOldResults) {
  Infer(folder / "out");
  folder.Write("data/training/velodyne/000001.bin", "short");
  folder.Write("data/training/image_2/000005.png", "text");
  folder.Write("data/training/velodyne/000002.bin", "");
  const RunSummary summary = Infer(folder / "out");
  EXPECT_EQ(summary.scenes, 4);
  EXPECT_THAT(summary.skipped_scenes,
              ElementsAre(testing::Field(&SkippedScene::reason, HasSubstr("000001.bin: 5 bytes")),
                          testing::Field(&SkippedScene::id, "000005")));
  EXPECT_FALSE(fs::exists(folder / "out/boxes/000001.txt"));
  EXPECT_EQ(Bytes(folder / "out/boxes/000002.txt"), "");
  EXPECT_NE(Bytes(folder / "out/boxes/000004.txt"), "");
}

TEST_F(Runner, KeepsEarlierResultsWhenNoSceneCanBeRead) {
  Infer(folder / "out");
  fs::remove_all(folder / "data/training/calib");
  EXPECT_THAT([&] { Infer(folder / "out"); }, Fails<Error>("none of the 6 scenes"));
  EXPECT_NE(Bytes(folder / "out/boxes/000004.txt"), "");
}

TEST_F(Runner, DoesNotMixWithResultsForOtherScenes) {
  folder.Write("out/boxes/000099.txt", "");
  EXPECT_THAT([&] { RefuseOtherResults(folder / "out", dataset.Ids()); },
              Fails<Error>("000099.txt is an earlier result"));
}

TEST_F(Runner, StopsWhenItCannotWrite) {
  folder.Write("out/points", "a file in the way");
  EXPECT_THAT([&] { Infer(folder / "out"); },
              Fails<Error>("points: cannot write: Not a directory"));
}

TEST(ProposerOfBoxes, SaysWhyABoxGaveNoInstance) {
  const Frame frame = SimulateScene(QuickSimulation(), 0).scene;
  const std::vector<Detection> boxes{{"CAR", {0, 0, 480, 190}},
                                     {"Tram", {0, 0, 480, 190}},
                                     {"Car", {9, 9, 9, 20}},
                                     {"Car", {500, 0, 600, 9}},
                                     {"Car", {0, 0, 9, 1}}};
  const Proposals cut = Proposer({DefaultClasses()}).Propose(frame, {boxes});
  ASSERT_EQ(cut.frustums.size(), 1);
  EXPECT_EQ(cut.origins[0].class_index, 0);
  EXPECT_THAT(cut.other_classes, ElementsAre("Tram"));
  const auto reason = [](const char* text) {
    return testing::Field(&SkippedBox::reason, HasSubstr(text));
  };
  EXPECT_THAT(cut.empty_boxes,
              ElementsAre(reason("no area"), reason("outside the image"), reason("no points")));
}

TEST(OutputFolder, PacksClassAndInstanceLikeSemanticKitti) {
  const TempFolder folder;
  const std::vector<std::string> classes{"Cyclist", "Tram", "car"};
  const FrameObjects found{{{"Tram"}, {"Car"}, {"Cyclist"}}, {0, 2, 1, 3}};
  ResultFiles(OutputFolder(folder.Path()))
      .Write({.id = "0001/7", .views = {{}, {}}}, found, {classes});
  EXPECT_EQ(Bytes(folder / "points/0001/7.label"),
            BytesOf(std::vector<std::uint32_t>{0, 2 << 16 | 10, 1 << 16 | 1001, 3 << 16 | 31}));
}

TEST(RunReport, KeepsUsersTextAsText) {
  const std::string html =
      FormatRunReport({.data = "<b>&\"x", .skipped_scenes = {{"<script>", "why"}}});
  EXPECT_THAT(html, HasSubstr("&#60;b&#62;&#38;&#34;x"));
  EXPECT_THAT(html, testing::Not(HasSubstr("<script>")));
}

TEST(ProposerOfBoxes, PutsTheMarginLastAndLetsItClaimNothing) {
  const Frame frame = SimulateScene(QuickSimulation(), 0).scene;
  const std::vector<Detection> boxes{{"Car", {200, 100, 300, 160}}};
  const Proposals tight = Proposer({DefaultClasses()}).Propose(frame, {boxes});
  const Proposals wide =
      Proposer({.classes = DefaultClasses(), .margin = 0.1}).Propose(frame, {boxes});
  const std::vector<FrustumPoint>& inside = tight.frustums.at(0).points;
  ASSERT_GT(wide.frustums.at(0).points.size(), inside.size());
  EXPECT_TRUE(std::equal(inside.begin(), inside.end(), wide.frustums[0].points.begin()));
  EXPECT_EQ(wide.origins[0].scan_indices, tight.origins[0].scan_indices);
}

}  // namespace
}  // namespace frustum
