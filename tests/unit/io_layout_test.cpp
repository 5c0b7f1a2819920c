#include "formats/image/image_file.hpp"
#include "sim/dataset.hpp"
#include "sources/folder/folder_source.hpp"
#include "sources/split.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::ElementsAre;

constexpr const char* kTrackingLine = "3 0 Car 0 0 0 1 2 3 4 1 1 1 0 0 9 0\n";

class Layouts : public testing::Test {
 protected:
  void AddScene(const std::string& root, const std::string& id) const {
    WriteKittiScene(folder / root,
                    {.id = id, .views = {{.calibration = SimulatedRig().GetCalibration()}}}, {});
  }
  FolderSource Open(const std::string& name, Needs needs = Needs::kScansAndLabels,
                    const SourceOptions& options = {}) const {
    return {folder / name, options, needs};
  }
  TempFolder folder;
};

TEST_F(Layouts, ScenesArePairedByStemAndHiddenFilesIgnored) {
  AddScene("k/training", "000002");
  AddScene("k/training", "token-b");
  folder.Write("k/training/velodyne/._000002.bin", "junk");
  folder.Write("k/training/velodyne/notes.md", "junk");
  folder.Write("k/training/image_2/token-b.jpg", "junk");
  WritePng(folder / "k/training/image_2/token-b.PNG", {1, 1, {1, 2, 3}});
  folder.Write("k/ImageSets/val.txt", "000002");
  for (const char* name : {"k", "k/training", "k/training/"}) {
    const FolderSource dataset = Open(name);
    EXPECT_THAT(dataset.Ids(), ElementsAre("000002", "token-b"));
    EXPECT_TRUE(dataset.ReadFrame("000002").views[0].image.IsEmpty());
    EXPECT_THAT(dataset.ReadFrame("token-b").views[0].image.rgb, ElementsAre(1, 2, 3));
    EXPECT_TRUE(dataset.NamedSplit("val"));
    EXPECT_FALSE(dataset.NamedSplit("train"));
  }
}

TEST_F(Layouts, ImageSetsAreFoundBesideALinkOrItsTarget) {
  AddScene("disk/training", "0");
  folder.Write("project/ImageSets/val.txt", "0");
  fs::create_directory_symlink(folder / "disk/training", folder / "project/training");
  fs::create_directory_symlink(folder / "disk/training", folder / "link");
  EXPECT_TRUE(Open("project/training").NamedSplit("val"));
  EXPECT_FALSE(Open("link").NamedSplit("val"));
  folder.Write("disk/ImageSets/val.txt", "0");
  EXPECT_TRUE(Open("link").NamedSplit("val"));
}

TEST_F(Layouts, AParentOpensOnlyWhenItIsUnambiguous) {
  AddScene("k/training", "0");
  AddScene("k/testing", "0");
  fs::remove_all(folder / "k/testing/label_2");
  EXPECT_EQ(Open("k").Facts().root, folder / "k/training");
  EXPECT_THAT([&] { Open("k", Needs::kScans); }, Fails("several sets of scenes"));
  EXPECT_THAT([&] { Open("k/testing"); },
              Fails("needs the folder label_2 (or --label-dir), but holds calib, velodyne"));
  EXPECT_THAT([&] { Open("nowhere"); }, Fails("nowhere: cannot list"));
}

TEST_F(Layouts, FoldersCanBeRenamedAndDuplicatesAreRefused) {
  AddScene("k", "0");
  fs::rename(folder / "k/velodyne", folder / "k/lidar");
  EXPECT_THAT(Open("k", Needs::kScans, {.scan_dir = "lidar"}).Ids(), ElementsAre("0"));
  folder.Write("k/lidar/0.BIN", "");
  EXPECT_THAT([&] { Open("k", Needs::kScans, {.scan_dir = "lidar"}); },
              Fails("second file for the same scene"));
}

TEST_F(Layouts, SequencesShareACalibrationAndALabelFile) {
  AddScene("t", "0001");
  fs::remove_all(folder / "t/label_2");
  fs::remove(folder / "t/velodyne/0001.bin");
  folder.Write("t/label_02/0001.txt", kTrackingLine);
  folder.Write("t/velodyne/0001/000003.bin", "");
  folder.Write("t/velodyne/0001/000004.bin", "");
  const FolderSource dataset = Open("t");
  EXPECT_THAT(dataset.Ids(), ElementsAre("0001/000003", "0001/000004"));
  EXPECT_EQ(dataset.ReadLabels("0001/000003", 0).size(), 1);
  EXPECT_EQ(dataset.ReadLabels("0001/000004", 0).size(), 0);
  EXPECT_EQ(dataset.ReadFrame("0001/000004").views[0].calibration.image_from_camera,
            SimulatedRig().GetCalibration().image_from_camera);
  EXPECT_THAT(Open("t/label_02", Needs::kLabels).LabelledIds(), ElementsAre("0001/000003"));
}

TEST_F(Layouts, TheCameraHeightShiftsTheLevelFrame) {
  AddScene("k", "0");
  const Frame scene = Open("k", Needs::kScans, {.camera_height = 2.65}).ReadFrame("0");
  EXPECT_NEAR((scene.views[0].calibration.level_from_camera * Eigen::Vector3d(0, 2.65, 9)).y(),
              kKittiCameraHeight, 1e-12);
}

TEST_F(Layouts, SplitLinesNameScenesOrSequencesInSeveralSpellings) {
  const std::vector<std::string> ids{"000007",      "000008",      "000009", "0001/000003",
                                     "0002/000003", "0002/000009", "a.b"};
  Split split(
      folder.Write("split.txt",
                   "\xEF\xBB\xBF"
                   "7\r\n\r\nvelodyne/000008.bin \n0001/\n0002\\000009.png\na.b\na.b\nghost\n"));
  EXPECT_THAT(split.Select(ids),
              ElementsAre("000007", "000008", "0001/000003", "0002/000009", "a.b"));
  ASSERT_EQ(split.Unmatched().size(), 1);
  EXPECT_THAT(split.Unmatched()[0].reason,
              testing::HasSubstr("split.txt:8: the data has no such scene"));

  Split mixed(folder.Write("mixed.txt", "0007\n000001\n"));
  EXPECT_TRUE(mixed.Select(ids).empty());

  Split foreign(folder.Write("foreign.txt", "x\n"));
  EXPECT_TRUE(foreign.Select(ids).empty());
  EXPECT_THAT([&] { foreign.Unmatched(); }, Fails("starts with 'x', and they start with '000007'"));
}

}  // namespace
}  // namespace frustum
