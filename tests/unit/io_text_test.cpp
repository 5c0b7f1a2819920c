#include "core/random.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

constexpr const char* kCar = "Car 0.25 1 -1.5 10.5 20 110 80 1.5 1.6 3.9 2 1.7 25 -1.4";
constexpr const char* kProjection = "P2: 700 0 600 45 0 700 170 0 0 0 1 0\n";
constexpr const char* kRectification = "R0_rect: 1 0 0 0 1 0 0 0 1\n";
constexpr const char* kLidar = "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n";

std::string Utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) (bytes += letter) += '\0';
  return bytes;
}

class TextFiles : public testing::Test {
 protected:
  std::vector<KittiLabel> Labels(const std::string& text,
                                 LabelFields fields = LabelFields::kAll) const {
    return ReadKittiLabels(folder.Write("labels.txt", text), fields);
  }
  Calibration Calibrate(const std::string& text) const {
    return ReadKittiCalibration(folder.Write("calib.txt", text));
  }
  std::string Rewritten(const std::vector<KittiLabel>& labels) const {
    WriteFile(folder / "out.txt", FormatKittiLabels(labels, WithScores::kYes));
    return Bytes(folder / "out.txt");
  }
  TempFolder folder;
};

TEST_F(TextFiles, LabelColumnsLandInTheirFields) {
  const KittiLabel label = Labels(std::string(kCar) + " -2.5").at(0);
  EXPECT_EQ(label.detection.box, (Box2d{10.5, 20, 110, 80}));
  EXPECT_EQ(label.detection.score, -2.5);
  EXPECT_EQ(label.truncation, 0.25);
  EXPECT_EQ(label.occlusion, 1);
  EXPECT_EQ(label.alpha, -1.5);
  const KittiBox box = label.box.value_or(KittiBox());
  EXPECT_EQ(box.Size(), Eigen::Vector3d(3.9, 1.6, 1.5));
  EXPECT_EQ(box.bottom_center, Eigen::Vector3d(2, 1.7, 25));
  EXPECT_EQ(Rewritten({label}),
            "Car 0.25 1 -1.5000 10.5 20 110 80 1.5000 1.6000 3.9000 2.0000 1.7000 25.0000 -1.4000 "
            "-2.5\n");
}

TEST_F(TextFiles, OtherSpellingsOfALabelFileReadTheSame) {
  const std::string car = kCar;
  const std::string expected = Rewritten(Labels(car + '\n' + car + '\n'));
  const std::vector<std::string> spellings{car + "\r\n" + car,
                                           car + '\r' + car + '\r',
                                           "\xEF\xBB\xBF" + car + "\n\xEF\xBB\xBF" + car,
                                           "\n \n  " + car + " \t\n# a note\n" + car + "\n\n",
                                           Utf16(car + "\r\n" + car + "\r\n"),
                                           car +
                                               "\nCar\t.25\t1.00\t-1.5\t1.05e1\t+20\xC2\xA0"
                                               "110 80 1.5 1.6 3.9 2 1.7 25 4.88318531 1"};
  for (const std::string& text : spellings) EXPECT_EQ(Rewritten(Labels(text)), expected) << text;
  EXPECT_TRUE(Labels("").empty());
}

TEST(Utf16Text, IsReadInEitherByteOrderAndRefusedIfDamaged) {
  const auto read = [](const std::string& bytes) { return NormalizeText(bytes, "a.txt"); };
  EXPECT_EQ(read("\xFF\xFE\xAC\x20\x3D\xD8\x97\xDE"), "€🚗");
  EXPECT_EQ(read("\xFE\xFF\x20\xAC\xD8\x3D\xDE\x97"), "€🚗");
  EXPECT_EQ(read("\xFF\xFE"), "");
  EXPECT_THAT([&] { read("\xFF\xFE\xAC\x20\x3D"); }, Fails("is damaged"));
  EXPECT_THAT([&] { read("\xFF\xFE\x3D\xD8"); }, Fails("is damaged"));
}

TEST_F(TextFiles, NamesMayHoldSpacesAndProposalsHaveNoBox) {
  const auto labels = Labels(
      "Towed Object 0 0 0 1 2 3 4 1 1 1 0 0 9 0\n"
      "dontcare -1 -1 -10 1 2 3 4 -1000 -1000 -1000 -10 -1 -1 -1\n"
      "Car -1 -1 -10 1 2 3 4 -1 -1 -1 -1 -1 -1 -1 0.5\n");
  EXPECT_EQ(labels.at(0).detection.class_name, "Towed Object");
  EXPECT_THAT(Rewritten(labels), testing::StartsWith("Towed_Object "));
  EXPECT_FALSE(labels.at(1).box);
  EXPECT_FALSE(labels.at(2).box);
  EXPECT_FALSE(labels.at(2).alpha);
}

TEST_F(TextFiles, BadLabelsNameFileLineAndCause) {
  const std::string first = std::string(kCar) + '\n';
  EXPECT_THAT([&] { Labels(first + "Car 0 0 0 1 2 3"); },
              Fails("labels.txt:2: expected a class and 14 numbers"));
  EXPECT_THAT([&] { Labels("Car"); }, Fails("but found 0"));
  EXPECT_THAT([&] { Labels(first + "Car 0 0 0 1 2 3 4 1 1 1 nan 0 9 0"); },
              Fails(":2: x is 'nan'"));
  EXPECT_THAT([&] { Labels("Car 0,00 0 0 1 2 3 4 1 1 1 0 0 9 0"); }, Fails("not a comma"));
  EXPECT_THAT([&] { Labels("Car 0 0.5 0 1 2 3 4 1 1 1 0 0 9 0"); }, Fails("whole number"));
  EXPECT_THAT([&] { Labels("Car 0 0 0 1 2 3 4 1 0 1 0 0 9 0"); }, Fails("must be above 0"));
  EXPECT_THAT([&] { Labels(first + std::string(5000, 'x')); },
              Fails(":2: is longer than the limit"));
  EXPECT_THAT([&] { Labels(std::string("Car\0", 4)); }, Fails("not a text file"));
  std::string many;
  for (std::size_t i = 0; i <= kMaxObjectsPerScene; ++i) many += first;
  EXPECT_THAT([&] { Labels(many); }, Fails(":10001: more objects"));
}

TEST_F(TextFiles, BoxesFromLabelsNeverTouchThe3dFieldsOrScore) {
  const KittiLabel label =
      Labels("Car 0 0.5 0 1 2 3 4 0 0 1 nan 0 9 0 0.1", LabelFields::kClassAndBox2d).at(0);
  EXPECT_FALSE(label.box);
  EXPECT_EQ(label.detection.score, 1);
}

TEST_F(TextFiles, TrackingLabelsGoByFrame) {
  const auto frames = ReadTrackingLabels(folder.Write("0000.txt",
                                                      "4 0 Car 1 0 0 1 2 3 4 1 1 1 0 0 9 0\n"
                                                      "0 1 Person 2 0 0 1 2 3 4 1 1 1 0 0 9 0\n"));
  EXPECT_EQ(frames.at(4).at(0).truncation, 0.5);
  EXPECT_EQ(frames.at(0).at(0).detection.class_name, "Person_sitting");
  EXPECT_THAT([&] { ReadTrackingLabels(folder.Write("0001.txt", "7")); },
              Fails("a frame, a track"));
}

TEST_F(TextFiles, RgbDetectionsGoByImage) {
  const auto read = [&](const char* text) {
    return ReadRgbDetections(folder.Write("rgb.txt", text));
  };
  const auto scenes =
      read("my data/image_2/000007.png 1 0.9 1 2 3 4\nC:\\k\\0001\\000003.jpg 2 0.5 1 2 3 4\n");
  EXPECT_EQ(scenes.at("000007").at(0).detection.class_name, "Pedestrian");
  EXPECT_EQ(scenes.at("0001/000003").at(0).detection.class_name, "Car");
  EXPECT_THAT([&] { read("a.png 4 0.9 1 2 3 4"); }, Fails("the class is 4"));
  EXPECT_THAT([&] { read(kCar); }, Fails("give their folder"));
}

TEST_F(TextFiles, CalibrationsAreReadByKey) {
  const Calibration object = Calibrate(std::string("P0:\n") + kProjection + kRectification +
                                       kLidar + "calib_time: 09-Jan 13:57:47\n");
  EXPECT_TRUE((object.camera_from_lidar * Eigen::Vector3d(10, 1, 0))
                  .isApprox(Eigen::Vector3d(-1, -0.1, 9.7)));
  const Calibration tracking = Calibrate(
      "tr_velo_cam 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3 0 0 0 1\r\nR_rect : 1 0 0 0 1 0 0 0 1\r\n"
      "p2:7e2 0 600 45 0 700 170 0 0 0 1 0");
  EXPECT_EQ(tracking.image_from_camera, object.image_from_camera);
  EXPECT_EQ(tracking.camera_from_lidar.matrix(), object.camera_from_lidar.matrix());
}

TEST_F(TextFiles, RectificationComesAfterTheLidarTransform) {
  const Calibration turned =
      Calibrate(std::string(kProjection) + "R0_rect: 0 -1 0 1 0 0 0 0 1\n" + kLidar);
  EXPECT_TRUE((turned.camera_from_lidar * Eigen::Vector3d(10, 1, 0))
                  .isApprox(Eigen::Vector3d(0.1, -1, 9.7)));
}

TEST_F(TextFiles, BadCalibrationsNameTheKey) {
  const std::string rest = std::string(kRectification) + kLidar;
  EXPECT_THAT([&] { Calibrate(rest); }, Fails("has no P2"));
  EXPECT_THAT([&] { Calibrate("P2: 1 2 3\n" + rest); }, Fails(":1: P2 has 3 numbers"));
  EXPECT_THAT([&] { Calibrate("P2: 0 0 0 0 0 0 0 0 0\n" + rest); }, Fails("focal lengths"));
  EXPECT_THAT([&] { Calibrate(kProjection + rest + "R_rect 0 1 0 1 0 0 0 0 1"); },
              Fails("differently on line 2"));
  EXPECT_THAT(
      [&] { Calibrate(std::string(kProjection) + "R0_rect: -1 0 0 0 1 0 0 0 1\n" + kLidar); },
      Fails(":2: R0_rect is not a rotation"));
}

RC_GTEST_FIXTURE_PROP(TextFiles, DamagedFilesAreReadOrRefusedAsInputErrors, (std::uint64_t seed)) {
  Random random({seed});
  for (std::string text : {std::string(kCar), std::string("3 1 ") + kCar,
                           std::string(kProjection) + kRectification + kLidar}) {
    for (int i = 0; i < 3; ++i) {
      text[random.Index(text.size())] = std::string_view(" \n:-e9x#\xFF").at(random.Index(9));
    }
    const fs::path path =
        folder.Write("damaged.txt", text.substr(0, 1 + random.Index(2 * text.size())));
    const auto survive = [&](const auto& read) {
      try {
        read();
      } catch (const InputError& error) {
        RC_ASSERT(std::string(error.what()).starts_with(path.string()));
      }
    };
    survive([&] { ReadKittiLabels(path); });
    survive([&] { ReadTrackingLabels(path); });
    survive([&] { ReadRgbDetections(path); });
    survive([&] { ReadKittiCalibration(path); });
  }
}

TEST(Json, LimitsNestingButNotBracketsInStrings) {
  EXPECT_THAT([] { ParseJson(std::string(100000, '['), "deep.json"); },
              Fails("deep.json: JSON nested deeper"));
  EXPECT_EQ(ParseJson("[\"\\\"" + std::string(100, '[') + "\"]", "flat.json").size(), 1);
  EXPECT_THAT([] { ParseJson("{\n,", "bad.json"); }, Fails("line 2"));
}

}  // namespace
}  // namespace frustum
