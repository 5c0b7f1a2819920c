// The same 2D boxes and 3D labels, as other tools would write them.

#include <numbers>

#include "core/classes.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "io/files.hpp"
#include "propose/box_files.hpp"
#include "sources/folder/label_store.hpp"
#include "support.hpp"

namespace frustum {
namespace {

class ObjectForms : public testing::Test {
 protected:
  Detection First(const std::string& name, const std::string& text,
                  const BoxFormat& format = {}) const {
    const BoxFiles files = OpenBoxFiles(folder.Write(name, text), format);
    return files.read(files.first_name).at(0).detection;
  }

  LidarBox Label(const std::string& name, const std::string& text,
                 std::optional<LabelFrame> frame = std::nullopt) const {
    const LabelStore store(folder.Write(name, text).parent_path(), frame);
    const View view{.calibration = SimulatedRig().GetCalibration()};
    return store.ReadInLidarFrame("1", {.views = {view}}).at(0).box;
  }

  TempFolder folder;
};

MATCHER_P2(IsBox, box, score, "") {
  const Eigen::Vector4d error(arg.box.left - box.left, arg.box.top - box.top,
                              arg.box.right - box.right, arg.box.bottom - box.bottom);
  *result_listener << "off by " << error.transpose() << ", with the score " << arg.score;
  return error.norm() < 1e-9 && arg.score == score;
}

constexpr Box2d kShares{0.5, 0.25, 0.625, 0.5};

TEST_F(ObjectForms, OfAYoloLine) {
  const std::string box = "2 0.5625 0.375 0.125 0.25";
  const std::string ring = "2 0.5 0.3 0.55 0.25 0.6 0.26 0.625 0.3 0.62 0.45 0.6 0.5 0.52 0.48";
  const std::string pairs = " 0.55 0.27 0.52 0.35 0.6 0.35 0 0 0.54 0.48 0.58 0.48";
  const std::string triples = " 0.55 0.27 2 0.52 0.35 2 0.6 0.35 1 0 0 0 0.54 0.48 2 0.58 0.48 2";
  for (const std::string& line :
       {box + " 0.75", std::string("2, 0.5625, 0.375, 0.125, 0.25, 0.75"),
        std::string("2,0.5625,0.375,0.125,0.25,0.75"),
        std::string("2 0,5625 0,375 0,125 0,25 0,75"),
        std::string("2;0,5625;0,375;0,125;0,25;0,75"), ring + " 0.75", ring + " 0.75 1",
        ring + " 0.75 12", box + pairs + " 0.75", box + pairs + " 0.75 3", box + triples + " 0.75",
        box + triples + " 0.75 1"}) {
    EXPECT_THAT(First("1.txt", line), IsBox(kShares, 0.75)) << line;
  }
  for (const std::string& line : {ring, ring + " 1", ring + " 7", box + pairs, box + triples}) {
    EXPECT_THAT(First("1.txt", line), IsBox(kShares, 1)) << line;
  }
  EXPECT_THAT(First("1.txt", "2 0.5 0.25 0.625 0.25 0.625 1 0.5 1"),
              IsBox(Box2d{0.5, 0.25, 0.625, 1}, 1));
  EXPECT_EQ(First("1.txt", box + pairs, {.yolo_shape = YoloShape::kPolygon}).box.left, 0);
}

TEST_F(ObjectForms, OfAnExportedName) {
  folder.Write("a/1700-25_jpg.rf.0f3a.txt", "2 0.5 0.5 0.1 0.1");
  folder.Write("a/9c41d2e7-0002.txt", "2 0.5 0.5 0.1 0.1");
  for (const char* id : {"1700.25", "0002"})
    EXPECT_EQ(OpenBoxFiles(folder / "a", {}).read(id).size(), 1U);
  folder.Write("a/1700-25_jpg.rf.77aa.txt", "2 0.4 0.5 0.1 0.1");
  EXPECT_THAT([&] { OpenBoxFiles(folder / "a", {}).read("1700.25"); },
              Fails("without augmentation"));
}

TEST_F(ObjectForms, OfClassNamesBesideTheBoxes) {
  folder.Write("a/_darknet.labels", "cone\n");
  folder.Write("b/my cones.yaml", "val: images\nnames: [cone]");
  for (const char* name : {"a/1.txt", "b/labels/1.txt"}) {
    EXPECT_EQ(First(name, "0 0.5 0.5 0.1 0.1").class_name, "cone") << name;
  }
}

TEST_F(ObjectForms, OfACocoBox) {
  const auto results = [](const std::string& first, const std::string& second) {
    return fmt::format(R"([{{"image_id": 1, "category_id": 3, "bbox": [50, 20, 80, 60]{}}},
                           {{"image_id": 1, "category_id": 3, "bbox": [10, 30, 20, 50]{}}}])",
                       first, second);
  };
  const Box2d corners{50, 20, 80, 60};
  EXPECT_THAT([&] { First("a.json", results("", "")); }, Fails("--coco-boxes xyxy"));
  EXPECT_THAT(First("a.json", results("", ""), {.coco_shape = CocoBoxShape::kCorners}),
              IsBox(corners, 1));
  EXPECT_EQ(
      First("a.json", results("", ""), {.coco_shape = CocoBoxShape::kCornerAndSize}).box.right,
      130);
  EXPECT_THAT(First("a.json", results(R"(, "bbox_mode": 0)", "")), IsBox(corners, 1));
  EXPECT_THAT(First("a.json", results(R"(, "area": 1200)", R"(, "area": 200)")), IsBox(corners, 1));
}

TEST_F(ObjectForms, OfCategoriesThatCountFromOne) {
  BoxFormat format{.classes = folder.Write("names.yaml", "names: {0: cone, 1: car, 2: bus}")};
  const std::string entry = R"([{"image_id": 1, "category_id": 2, "bbox": [9, 9, 5, 5])";
  EXPECT_EQ(First("a.json", entry + R"(, "file_name": "1.png"}])", format).class_name, "car");
  EXPECT_THAT([&] { First("a.json", entry + "}]", format); }, Fails("--first-category 0 or 1"));
  format.first_category = 0;
  EXPECT_EQ(First("a.json", entry + "}]", format).class_name, "bus");
}

TEST_F(ObjectForms, ClassNamesMayStartWithAHashOrHaveSpacesAround) {
  const BoxClasses classes =
      ReadBoxClasses(folder.Write("classes.txt", "# mine\n#1 cone\n car \n"));
  EXPECT_THAT(classes.names,
              testing::ElementsAre(testing::Pair(0, "#1 cone"), testing::Pair(1, "car")));
  const std::vector<KittiLabel> written{{{"#1 cone", {1, 2, 3, 4}}}, {{" Car ", {1, 2, 3, 4}}}};
  WriteFile(folder / "1.txt", FormatKittiLabels(written, WithScores::kYes));
  const auto read = ReadKittiLabels(folder.Write(
      "1.txt", "#note\n# " + Bytes(folder / "1.txt").substr(1) + Bytes(folder / "1.txt")));
  ASSERT_EQ(read.size(), 3U);
  EXPECT_TRUE(SameClass(read[1].detection.class_name, "#1 cone"));
  EXPECT_TRUE(SameClass(read[2].detection.class_name, " Car "));
}

TEST_F(ObjectForms, OfA3dLabel) {
  const std::string centroid =
      R"({{"objects": [{{"name": "Car", "centroid": {{"x": 10, "y": 4, "z": -1}},
      "dimensions": {{"length": 4, "width": 2, "height": 1}}, "rotations": {{"x": 0, "y": 0, "z": {}}}}}]}})";
  const std::string line = "Car 0 0 0 0 0 0 0 1 2 4 10 4 -1 1.5707963";
  for (const LidarBox& box :
       {Label("a/1.json", fmt::format(fmt::runtime(centroid), 90)),
        Label("b/1.json", fmt::format(fmt::runtime(centroid), std::numbers::pi / 2)),
        Label("c/1.json", R"({"objects": [{"name": "Car", "vertices": [[11, 2, -1.5], [9, 2, -1.5],
            [9, 6, -1.5], [11, 6, -1.5], [11, 2, -0.5], [9, 2, -0.5], [9, 6, -0.5], [11, 6, -0.5]]}]})"),
        Label("d/1.json", R"([{"obj_type": "Car", "psr": {"position": {"x": 10, "y": 4, "z": -1},
            "scale": {"x": 4, "y": 2, "z": 1}, "rotation": {"x": 0, "y": 0, "z": 1.5707963}}}])"),
        Label("e/1.txt", line, LabelFrame::kLidar)}) {
    EXPECT_EQ(box.center, Eigen::Vector3d(10, 4, -1));
    EXPECT_EQ(box.size, Eigen::Vector3d(4, 2, 1));
    EXPECT_NEAR(box.Yaw(), std::numbers::pi / 2, 1e-6);
  }
  EXPECT_THAT([&] { Label("e/1.txt", line); }, Fails("--label-frame lidar"));
  EXPECT_THAT([&] { Label("f/1.json", R"([{"kind": "Car", "pos": [1, 2, 3]}])"); },
              Fails("has 'kind', 'pos'"));
  EXPECT_THAT([&] { Label("g/1.txt", "10 4 -1 4 2 1 90 Car"); },
              Fails("1.txt:1: the yaw seems to be in degrees"));
  folder.Write("a/2.json", fmt::format(fmt::runtime(centroid), 270));
  EXPECT_NEAR(Label("a/1.json", fmt::format(fmt::runtime(centroid), 2)).Yaw(), 0.0349, 1e-4);
}

}  // namespace
}  // namespace frustum
