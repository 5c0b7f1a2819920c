#include "train/samples/store.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "sim/dataset.hpp"
#include "sources/folder/folder_source.hpp"
#include "support.hpp"
#include "train/samples/prepare.hpp"
#include "train/samples/training_data.hpp"

namespace frustum {
namespace {

using testing::HasSubstr;

// Eight simulated scenes, of which ImageSets gives 000006 and 000007 to validation.
class Scenes : public testing::Test {
 protected:
  PrepareSummary Prepare(const std::string& name, int threads = 2,
                         const std::vector<std::string>& classes = DefaultClasses()) {
    const FolderSource dataset(data, {}, Needs::kScansAndLabels);
    std::vector<SceneTask> tasks;
    for (const SceneRecord& scene : ListScenes(dataset)) tasks.push_back({&dataset, scene});
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute(
        [&] { return PrepareStore(tasks, {classes}, folder / name, reporter); });
  }
  TrainingData Load(const TrainingDataOptions& options) {
    return LoadTrainingData(options, folder / "run", reporter);
  }

  TempFolder folder;
  fs::path data = WriteScenes(folder / "data", 8);
  RecordingReporter reporter;
};

TEST_F(Scenes, AStoreReturnsWhatWasCutFromMemoryAndFromDisk) {
  Prepare("a.h5");
  const Store cached(folder / "a.h5");
  const Store streamed(folder / "a.h5", /*memory_budget=*/0);
  const FolderSource dataset(data, {}, Needs::kScansAndLabels);
  std::size_t index = 0;
  for (const std::string& id : dataset.Ids()) {
    const Frame scene = dataset.ReadFrame(id);
    for (const TrainingObject& expected : ExtractTrainingObjects(
             CameraView(scene.cloud, scene.views[0], kDefaultNearClip), scene.views[0].calibration,
             dataset.ReadLabels(id, 0), DefaultClasses())) {
      for (const Store* store : {&cached, &streamed}) {
        const TrainingObject actual = store->Read(index);
        EXPECT_EQ(store->Scenes().at(store->SceneOf(index)).id, id);
        EXPECT_EQ(actual.points, expected.points);
        EXPECT_EQ(actual.foreground, expected.foreground);
        EXPECT_EQ(actual.record.box.Center(), expected.record.box.Center());
        EXPECT_EQ(actual.record.image_bounds, expected.record.image_bounds);
        EXPECT_EQ(actual.record.ray_step, expected.record.ray_step);
        EXPECT_EQ(actual.record.window.Sides().planes, expected.record.window.Sides().planes);
      }
      ++index;
    }
  }
  EXPECT_GT(index, 8);
  EXPECT_EQ(index, cached.Objects().size());
}

TEST_F(Scenes, AStoresBytesDoNotDependOnTheThreads) {
  Prepare("one.h5", 1);
  Prepare("five.h5", 5);
  EXPECT_TRUE(Bytes(folder / "one.h5") == Bytes(folder / "five.h5"));
}

TEST_F(Scenes, ABadSceneIsSkippedAndNoObjectsKeepsTheOldStore) {
  folder.Write("data/training/label_2/000003.txt", "Car 1 2");
  const PrepareSummary summary = Prepare("a.h5");
  EXPECT_EQ(summary.scenes, 7);
  EXPECT_THAT(reporter.text, HasSubstr("skipped scene 000003: " +
                                       (data / "training/label_2/000003.txt:1:").string()));
  EXPECT_THAT([&] { Prepare("a.h5", 2, {"Tram"}); }, Fails<Error>("hold no Tram"));
  EXPECT_EQ(Store(folder / "a.h5").Scenes().size(), 7);
}

TEST_F(Scenes, ADamagedStoreIsNamed) {
  Prepare("a.h5");
  const std::string bytes = Bytes(folder / "a.h5");
  EXPECT_THAT([&] { Store(folder.Write("cut.h5", bytes.substr(0, bytes.size() / 2))); },
              Fails("cut.h5: is not a whole HDF5 store"));
  EXPECT_THAT([&] { Store(folder.Write("text.h5", "hello")); },
              Fails("text.h5: is not a whole HDF5 store"));
}

TEST_F(Scenes, ImageSetsSplitAFolderAndItsStoreAlike) {
  Prepare("a.h5");
  const TrainingData from_folder = Load({.train = {data}});
  EXPECT_THAT(reporter.text, HasSubstr("Training on 6 of the 8 scenes"));
  EXPECT_THAT(reporter.text, HasSubstr("after its ImageSets/val.txt"));
  EXPECT_TRUE(fs::is_empty(folder / "run"));

  const TrainingData from_store = Load({.train = {folder / "a.h5"}});
  EXPECT_GT(from_store.val.Size(), 0);
  EXPECT_EQ(from_store.train.Size() + from_store.val.Size(),
            Store(folder / "a.h5").Objects().size());
  ASSERT_EQ(from_store.train.Size(), from_folder.train.Size());
  EXPECT_EQ(from_store.train.Read(3).points, from_folder.train.Read(3).points);
  // Even without validation, the scenes that are meant for it stay out.
  EXPECT_EQ(Load({.train = {data}, .validate = false}).train.Size(), from_folder.train.Size());
}

TEST_F(Scenes, ASceneOnBothSidesIsRefusedUnderAnyName) {
  const fs::path split = folder.Write("mine.txt", "000000\n000007\n");
  EXPECT_THAT([&] { Load({.train = {data}, .train_split = split}); },
              Fails<Error>("scene 000007 of"));
  EXPECT_THAT([&] { Load({.train = {data}, .val = data / "training", .val_split = split}); },
              Fails<Error>("scene 000000 of"));
  EXPECT_GT(Load({.train = {data}, .train_split = split, .validate = false}).train.Size(), 0);

  LabeledScene copy = SimulateScene(QuickSimulation(), 2);
  copy.scene.id = "renamed";
  WriteKittiScene(folder / "other", copy.scene, copy.labels);
  EXPECT_THAT([&] { Load({.train = {data}, .val = folder / "other"}); },
              Fails<Error>("same scan as validation scene renamed"));
}

TEST_F(Scenes, WithoutImageSetsAValidationSplitLeavesTheRestForTraining) {
  fs::remove_all(data / "ImageSets");
  const std::size_t all = Load({.train = {data}}).train.Size();
  const TrainingData parted = Load({.train = {data}, .val_split = folder.Write("v.txt", "000002")});
  EXPECT_EQ(parted.train.Size() + parted.val.Size(), all);
  EXPECT_THAT(reporter.text, HasSubstr("Training on 7 of the 8 scenes"));
  EXPECT_THAT([&] { Load({.train = {data}, .val = data}); }, Fails<Error>("is in both"));
}

TEST_F(Scenes, OtherScenesWithTheSameIdsMayValidateAndMix) {
  const fs::path other = WriteScenes(folder / "other", 8, /*seed=*/2);
  const std::size_t alone = Load({.train = {data}, .val = other}).train.Size();
  EXPECT_GT(Load({.train = {data, other}}).train.Size(), alone);
  EXPECT_EQ(Load({.train = {data, data / "training"}}).train.Size(), alone);
}

TEST_F(Scenes, ClassesAndSizesComeFromTheData) {
  const TrainingData loaded = Load({.train = {data}, .classes = {"Tram", "car"}});
  EXPECT_THAT(loaded.train.Classes(), testing::ElementsAre("car"));
  EXPECT_THAT(reporter.text, HasSubstr("hold no Tram"));
  EXPECT_NEAR(loaded.train.MeanSizes()[0].x(), 4, 0.4);
  EXPECT_EQ(loaded.val.Read(0).record.class_index, 0);
  Prepare("a.h5");
  EXPECT_THAT([&] { Load({.train = {folder / "a.h5"}, .near_clip = 3}); },
              Fails("prepared with --near-clip 1.7"));
}

TEST_F(Scenes, WeightsGoToTheirSources) {
  const fs::path other = WriteScenes(folder / "other", 4, /*seed=*/2);
  EXPECT_EQ(Load({.train = {data, other}}).train.Runs().size(), 1);
  const std::vector<WeightedRun> runs =
      Load({.train = {data, other}, .weights = {1, 3}}).train.Runs();
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].count, Load({.train = {data}}).train.Size());
  EXPECT_EQ(runs[1].weight, 3);
  for (const std::vector<double>& weights : {std::vector{1.0}, {1, 0}, {1, NAN}}) {
    EXPECT_THAT(([&] { Load({.train = {data, other}, .weights = weights}); }),
                Fails<OptionError>("one positive number for each of the 2 --train sources"));
  }
}

}  // namespace
}  // namespace frustum
