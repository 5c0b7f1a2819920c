#include "core/classes.hpp"
#include "core/random.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/image/image_file.hpp"
#include "formats/image/instance_mask.hpp"
#include "geometry/box_masks.hpp"
#include "results/coco_results.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::ElementsAre;
using testing::Field;

RunMask DrawMask(Random& random, int width, int height) {
  RunMask mask(width, height);
  const double chance = std::pow(random.Uniform(), 3);
  bool is_on = random.Chance(0.5);
  for (int pixel = 0; pixel < width * height; ++pixel) {
    is_on = is_on != random.Chance(chance);
    if (is_on) mask.AddPixel(pixel / height, pixel % height);
  }
  return mask;
}

TEST(RunMask, SurvivesItsTextAndTwoMirrorings) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random({seed});
    const auto width = static_cast<int>(1 + random.Index(60));
    const auto height = static_cast<int>(1 + random.Index(60));
    const RunMask mask = DrawMask(random, width, height);
    EXPECT_EQ(ParseRunText(width, height, FormatRunText(mask)), mask);
    const RunMask doubled = ScaleMask(mask, 2 * width, 2 * height, /*mirror=*/true);
    EXPECT_EQ(doubled.Area(), 4 * mask.Area());
    EXPECT_EQ(ScaleMask(doubled, width, height, /*mirror=*/true), mask);
    EXPECT_EQ(mask.Overlap(mask), mask.Area());
  }
}

TEST(RunMask, AnyTextIsAMaskOrAnError) {
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    Random random({seed});
    std::string text = FormatRunText(DrawMask(random, 9, 7));
    text.insert(random.Index(text.size()), 1 + random.Index(12),
                static_cast<char>(40 + random.Index(80)));
    try {
      EXPECT_LE(ParseRunText(9, 7, text).Area(), 63);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 2000);
}

TEST(BoxMasks, ACutMaskPastesBackOntoItself) {
  const RunMask mask = RunMask::FromPolygons(
      300, 200, std::vector<std::vector<double>>{{40, 30, 250, 60, 120, 190}});
  std::vector<float> square(std::size_t{kBoxMaskSide} * kBoxMaskSide);
  CutBoxMask(mask, mask.Bounds(), square);
  const RunMask pasted = PasteBoxMask(square, mask.Bounds(), 300, 200);
  const double both = pasted.Overlap(mask);
  EXPECT_GT(both / (pasted.Area() + mask.Area() - both), 0.95);
}

class CocoFile : public testing::Test {
 protected:
  std::unique_ptr<ImageSource> Open(const std::string& annotations) {
    return OpenCoco(folder.Write("a.json",
                                 "\xEF\xBB\xBF"
                                 R"({"categories": [{"id": 90, "name": "b"},
        {"id": 3, "name": "a"}, {"id": 95, "name": "a"}], "images": [{"id": 7, "file_name": "x\\y.png", "width": 8,
        "height": 4.0}], "annotations": [)" +
                                     annotations + "]}"),
                    {}, reporter);
  }
  TempFolder folder;
  RecordingReporter reporter;
};

TEST_F(CocoFile, ReadsEverySpellingOfAMask) {
  const auto source = Open(R"(
      {"image_id": 7, "category_id": 90, "segmentation": [[2, 0, 4, 0, 4, 4, 2, 4], [1, 1]]},
      {"image_id": "007", "category_id": 3, "segmentation": [2, 0, 4, 0, 4, 4, 2, 4], "bbox": []},
      {"image_id": 7, "category_id": 3, "segmentation": {"size": [4, 8], "counts": [8, 8, 16]}},
      {"image_id": 7, "category_id": 3, "iscrowd": 1, "segmentation": {"size": [4, 8], "counts": "88`0"}},
      {"image_id": 7, "category_id": 4, "bbox": [0, 0, 1, 1]})");
  EXPECT_EQ(source->Images()[0].id, "x/y");
  EXPECT_THAT(source->Categories(), ElementsAre(Category{"a", 3}, Category{"b", 90}));
  const std::vector<ImageObject> objects = source->Objects(0);
  ASSERT_THAT(objects,
              ElementsAre(Field(&ImageObject::category, 1), Field(&ImageObject::is_crowd, false),
                          Field(&ImageObject::category, 0), Field(&ImageObject::is_crowd, true)));
  for (const ImageObject& object : objects) {
    EXPECT_EQ(object.box, (Box2d{2, 0, 4, 4}));
    EXPECT_EQ(object.area, 8);
  }
  EXPECT_THAT(reporter.text, testing::HasSubstr("1 polygons of fewer than three corners"));
  EXPECT_THAT(reporter.text, testing::HasSubstr("1 annotations of an image or a category"));
}

TEST_F(CocoFile, NamesABadEntry) {
  for (const auto& [fields, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("bbox": [1, 2])", "its bbox is not four numbers"},
           {R"("area": 1)", "it has neither"},
           {R"("segmentation": [[0, 0, 1e300, 0, 1, 1]])", "its polygon lies far outside"},
           {R"("segmentation": {"size": [4, 8], "counts": [1e30]})",
            "its run lengths do not add up"},
           {R"("segmentation": {"size": [4e9, 8e9], "counts": ""})", "its size of"},
           {R"("segmentation": {"size": [1, 1], "counts": [1]})",
            "its mask is not of its image's"}}) {
    const std::string entry = R"({"image_id": 7, "category_id": 3, )" + fields + "}";
    EXPECT_THAT([&] { Open(entry); }, Fails("a.json: entry 1 of the annotations: " + cause));
  }
}

TEST_F(CocoFile, ResultsFindTheirImageAndClassByName) {
  const auto source = Open("");
  CocoResultWriter writer(folder / "r.json", {{"B", 1}, {"c", 3}, {"", 3}});
  writer.Add({"y", "y.png", "y"}, std::vector<ImageObject>{{0}, {1}, {2}});
  writer.Finish(reporter);
  EXPECT_THAT(ReadCocoResults(folder / "r.json", *source, reporter)[0],
              ElementsAre(Field(&ImageObject::category, 1), Field(&ImageObject::category, 0)));
  EXPECT_THAT(
      [&] { ReadCocoResults(folder.Write("r.json", R"([{"image_id": 8}])"), *source, reporter); },
      Fails("has no image '8'"));
  folder.Write("r.json", R"([{"image_id": 7, "file_name": "7.png"}])");
  EXPECT_THAT([&] { ReadCocoResults(folder / "r.json", *source, reporter); },
              Fails("no image '7.png'"));
}

TEST(KittiImages, MasksAsPicturesAndAsTextsAreTheSame) {
  const TempFolder folder;
  for (const char* name : {"a", "b"}) {
    WritePng(folder / name / "image_02/0003/000002.png", {2, 2, std::vector<std::uint8_t>(12)});
  }
  WriteInstanceMask(folder / "a/instances/0003/000002.png", {2, 2, {2007, 10000, 2007, 0}});
  folder.Write("b/instances_txt/0003.txt", "2 2007 2 2 2 022\r\n2 10000 10 2 2 211\r\n");
  for (const char* name : {"a", "b"}) {
    const std::vector<ImageObject> objects = OpenKittiImages(folder / name, {})->Objects(0);
    ASSERT_THAT(objects,
                ElementsAre(Field(&ImageObject::category, 1), Field(&ImageObject::is_crowd, true)));
    EXPECT_EQ(objects[0].box, (Box2d{0, 0, 1, 2}));
    EXPECT_EQ(objects[1].box, (Box2d{1, 0, 2, 1}));
  }
}

}  // namespace
}  // namespace frustum
