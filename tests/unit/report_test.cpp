#include <algorithm>
#include <cmath>
#include <limits>
#include <regex>

#include "core/image_bounds.hpp"
#include "core/spread.hpp"
#include "formats/image/image_file.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "report/drawing.hpp"
#include "report/report_sections.hpp"
#include "report/run_report.hpp"
#include "report/training_page.hpp"
#include "results/output_folder.hpp"
#include "sources/folder/folder_source.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

KittiLabel Car(double x, double score = 1, double height = 50) {
  return {.detection = {"Car", {100 * x, 0, 100 * x + 50, height}, score},
          .truncation = 0,
          .occlusion = 0,
          .box = KittiBox{{10 * x, 0, 20}, 4, 2, 1.5, 0}};
}

// The places of the path of a figure's first label.
std::vector<Eigen::Vector2d> LabelPath(const std::string& html) {
  const std::size_t start = html.find(" d=\"", html.find("class=\"truth\"")) + 4;
  const std::string path = html.substr(start, html.find('"', start) - start);
  const std::regex pair("(-?[0-9.]+) (-?[0-9.]+)");
  std::vector<Eigen::Vector2d> places;
  for (std::sregex_iterator match(path.begin(), path.end(), pair), end; match != end; ++match) {
    places.emplace_back(std::stod((*match)[1]), std::stod((*match)[2]));
  }
  return places;
}

double Nearest(const std::vector<Eigen::Vector2d>& places, const Eigen::Vector2d& to) {
  double nearest = std::numeric_limits<double>::infinity();
  for (const Eigen::Vector2d& place : places) nearest = std::min(nearest, (place - to).norm());
  return nearest;
}

// A camera that is pitched and rolled, with a barrel lens, and a LiDAR whose x is up.
Frame TiltedScene() {
  Frame scene{.views = {{}}};
  Calibration& calibration = scene.views[0].calibration;
  calibration.image_from_camera << 500, 0, 400, 0, 0, 500, 300, 0, 0, 0, 1, 0;
  calibration.camera_from_lidar.linear() << 0, 1, 0, -1, 0, 0, 0, 0, 1;
  calibration.level_from_camera.linear() = (Eigen::AngleAxisd(-0.3, Eigen::Vector3d::UnitX()) *
                                            Eigen::AngleAxisd(0.1, Eigen::Vector3d::UnitZ()))
                                               .toRotationMatrix();
  calibration.lens.distortion[0] = -0.2;
  return scene;
}

Drawing LabelAt(const Frame& scene, const Eigen::Vector3d& in_level) {
  const KittiBox box{scene.views[0].calibration.level_from_camera.inverse() * in_level, 4, 2, 1.5,
                     0};
  return {.marks = {{.kind = Mark::Kind::kTruth, .object = {.box = box}}}};
}

TEST(Unfiltered, CountsWhatTheLevelsLeaveOut) {
  std::vector<SceneBoxes> scenes(80);
  for (int i = 0; i < 80; ++i) {
    scenes[i] = {{Car(0), Car(1, 1, 10)}, {Car(0, 1 - i / 100.0)}};
    scenes[i].truths[1].truncation = 9;
  }
  const KittiScores scores = EvaluateKitti(scenes, "Car");
  EXPECT_EQ(scores.volume.r40[2], 100);
  EXPECT_EQ(scores.unfiltered.valid_objects, 160);
  EXPECT_EQ(scores.unfiltered.volume.r40, 50);

  // A small false box is excused only by the levels.
  for (SceneBoxes& scene : scenes) scene.results.push_back(Car(5, 2, 10));
  EXPECT_EQ(EvaluateKitti(scenes, "Car").volume.r40[2], 100);
  EXPECT_EQ(EvaluateKitti(scenes, "Car").unfiltered.volume.r40, 25);
}

TEST(MeasurePrecision, GivesTheTrueRecallOfFewObjects) {
  const SceneBoxes scene{{Car(0), Car(1), Car(2), Car(3)},
                         {Car(0, 0.9), Car(7, 0.8), Car(1, 0.7), Car(2, 0.6)}};
  std::vector<std::pair<double, double>> points;
  const PrecisionCurves curves = MeasurePrecision({&scene, 1}, "Car", Metric::kVolume);
  for (const auto& at : curves[0].points) {
    points.emplace_back(at.recall, at.precision);
  }
  EXPECT_THAT(points, ElementsAre(std::pair(25, 100), std::pair(50, 75), std::pair(75, 75)));
}

TEST(ScoreObjects, PairsADetectorsBestOverlappingBox) {
  Frame scene{.cloud = {{{0, -1, 20}, {10, -1, 20}}}, .views = {{}}};
  scene.views[0].calibration.image_from_camera << 200, 0, 25, 0, 0, 200, 35, 0, 0, 0, 1, 0;
  const SceneBoxes boxes{{Car(0), Car(1)}, {Car(0, 0.2), Car(0.01, 0.8), Car(1.3, 0.9)}};
  const std::vector<std::uint16_t> instances{2, 3};
  const std::vector<std::string> classes{"Car"};
  const auto objects = ScoreObjects(scene, boxes, instances, {classes, Pairing::kOverlap});
  ASSERT_THAT(objects, ElementsAre(Field(&ObjectEvaluation::result, 2),
                                   Field(&ObjectEvaluation::result, 0)));
  EXPECT_EQ(objects[0].scores.MaskIou(), 100);
  EXPECT_NEAR(objects[0].scores.BoxIou(), 100 * 3.9 / 4.1, 1e-6);
  EXPECT_EQ(objects[1].scores.MaskIou(), 0);
}

TEST(EncodeJpeg, ReadsBackAndRefusesAnEmptyImage) {
  Image image = BlankImage(333, 217);
  DrawDot(image, {100, 100}, 40, {250, 10, 120});
  const TempFolder folder;
  const Image read = ReadImage(folder.Write("a.jpg", EncodeJpeg(image, 95)));
  ASSERT_EQ(read.width, 333);
  ASSERT_EQ(read.height, 217);
  for (std::size_t i = 0; i < image.rgb.size(); ++i) ASSERT_NEAR(read.rgb[i], image.rgb[i], 20);
  EXPECT_THAT([] { EncodeJpeg({}, 80); }, Fails<Error>("cannot encode a JPEG"));
}

TEST(Base64, GivesTheExamplesOfRfc4648) {
  EXPECT_EQ(Base64(""), "");
  EXPECT_EQ(Base64("foob"), "Zm9vYg==");
  EXPECT_EQ(Base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(Base64("foobar"), "Zm9vYmFy");
}

TEST(CameraFigure, FollowsTheTiltAndTheLens) {
  const Frame scene = TiltedScene();
  const std::vector<Eigen::Vector2d> places = LabelPath(CameraFigure(
      scene, scene.views[0], LabelAt(scene, {1, 1.6, 7}), ImageBounds(scene.views[0]), 400));
  EXPECT_GT(places.size(), 48);  // The edges are bent.
  for (int i = 0; i < 8; ++i) {
    const Eigen::Vector3d corner(i % 2 * 4 - 1, i < 4 ? 1.6 : 0.1, 6 + (i & 2));
    const Eigen::Vector2d ray =
        (scene.views[0].calibration.level_from_camera.inverse() * corner).hnormalized();
    const Eigen::Vector2d pixel =
        500 * ray * (1 - 0.2 * ray.squaredNorm()) + Eigen::Vector2d(400, 300);
    EXPECT_LT(Nearest(places, pixel / 2), 0.1) << i;
  }
}

TEST(BirdsEyeFigure, IsDrawnInTheLevelFrame) {
  const Frame scene = TiltedScene();
  const std::vector<Eigen::Vector2d> places = LabelPath(BirdsEyeFigure(
      scene, scene.views[0].calibration, LabelAt(scene, {1, 1.6, 7}), {{0, 10}, 20}, 200));
  for (const double x : {90, 130}) {
    for (const double y : {120, 140}) EXPECT_LT(Nearest(places, {x, y}), 0.1);
  }
}

TEST(Figures, BearAbsurdPointsAndBoxes) {
  Frame scene = TiltedScene();
  scene.cloud.points = {{NAN, 0, 1}, {INFINITY, 1, 1}, {0, 0, 0}, {3e38F, 3e38F, 1e-30F}};
  for (const double z : {-5.0, 0.0, 1e300}) {
    Drawing drawing = LabelAt(scene, {0, 1, z});
    drawing.marks[0].object.detection.box = {-1e308, 0, 1e308, 1e308};
    drawing.point_colors = {1, 0, 9, 1};
    drawing.colors = {InstanceColor(0)};
    const GroundWindow window = WindowAround(drawing, scene.views[0].calibration, true);
    for (const std::string& html :
         {CameraFigure(scene, scene.views[0], drawing, ImageBounds(scene.views[0]), 100),
          BirdsEyeFigure(scene, scene.views[0].calibration, drawing, window, 100)}) {
      const std::string svg = html.substr(html.find("<svg"));
      EXPECT_THAT(svg, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
      EXPECT_LT(svg.size(), 10'000);
    }
  }
}

TEST(WorstObjects, LeavesRoomForThoseThatWereDetected) {
  std::vector<ObjectEvaluation> objects;
  for (std::size_t k = 0; k < 10; ++k) {
    objects.push_back({.label = k, .result = k < 5 ? 0 : k, .points = k});
    objects.back().scores.Add("Car", {}, {}, Car(0).box.value_or(KittiBox()),
                              Car(0.01 * static_cast<double>(k)).box);
  }
  const auto labels = [&](std::size_t most) {
    std::vector<std::size_t> found;
    for (const auto& object : WorstObjects(objects, most, true)) found.push_back(object.label);
    return found;
  };
  EXPECT_THAT(labels(4), ElementsAre(9, 8, 7, 4));
  EXPECT_THAT(labels(8), ElementsAre(9, 8, 7, 6, 5, 4, 3, 2));
  EXPECT_EQ(labels(99).size(), 10);
}

TEST(ReviewRun, KeepsToItsLimitsAndSaysSo) {
  EXPECT_THAT(SpreadEvenly(100'000, 4), ElementsAre(0, 25'000, 50'000, 75'000));
  EXPECT_THAT(SpreadEvenly(2, 4), ElementsAre(0, 1));

  const TempFolder folder;
  const FolderSource dataset(WriteScenes(folder / "data", 8), {}, Needs::kScansAndLabels);
  const std::vector<std::string> ids = dataset.Ids();
  for (const std::string& id : ids) {
    std::vector<KittiLabel> lines = dataset.ReadLabels(id, 0);
    std::erase_if(lines, [](const KittiLabel& line) { return !line.box; });
    WriteFile(OutputFolder(folder / "out").BoxesPath(id),
              FormatKittiLabels(lines, WithScores::kYes));
  }
  const RunSummary summary{
      .box_source = "labels", .classes = {"Car"}, .instances = {1}, .kept = {1}};
  Reporter silent;
  const RunReview review =
      ReviewRun(folder / "out", summary, dataset, ids, silent,
                {.pictured_scenes = 4, .worst_objects = 2, .ap_scenes = 6, .object_scenes = 3});
  EXPECT_THAT(review.scene_cards.size(), AllOf(testing::Ge(2), testing::Le(4)));
  EXPECT_THAT(review.object_cards, ElementsAre(HasSubstr("3D IoU 100%"), HasSubstr("3D IoU 100%")));
  EXPECT_THAT(PrecisionSection(review).html, HasSubstr("evenly spread sample of 6 of"));
  EXPECT_THAT(AccuracySection(review).html, HasSubstr("evenly spread sample of 3 of"));
  EXPECT_THAT(SceneSection(review).html, HasSubstr("of the 8 scenes are pictured"));
  EXPECT_THAT(SummarySection(summary, review).html, HasSubstr("(sample)"));
}

TEST(DiscardRunReport, KnowsTheReportsOfEveryVersion) {
  const TempFolder folder;
  const auto is_discarded = [&](const std::string& page) {
    const std::filesystem::path path = folder.Write("index.html", page);
    Reporter silent;
    DiscardRunReport(OutputFolder(folder.Path()), silent);
    return !exists(path);
  };
  EXPECT_TRUE(is_discarded(FormatRunReport({})));
  EXPECT_TRUE(is_discarded(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>frustum report</title>)"));
  EXPECT_TRUE(is_discarded(std::string(100, '\0')));
  EXPECT_FALSE(is_discarded("<title>mine</title>"));
}

TEST(MetricCurve, KeepsTheMeansAndASpikeOfAMillionSteps) {
  MetricCurve curve("loss");
  for (int step = 1; step <= 1'000'000; ++step) curve.Add(step, step == 777 ? 1e7 : 2.0 * step);
  const std::vector<ChartPoint>& points = curve.Points();
  ASSERT_EQ(points.size(), 245);  // Of 4,096 values each.
  EXPECT_EQ(points[0].high, 1e7);
  EXPECT_NEAR(points[1].y, 4097 + 8192, 1e-6);
  EXPECT_NEAR(points.back().x, (244 * 4096 + 1 + 1e6) / 2, 1e-3);
  EXPECT_EQ(curve.Latest(), 2e6);
}

TEST(MetricCurves, FollowsAFileThatGrowsAndShrinks) {
  const TempFolder folder;
  const fs::path path = folder / "metrics.jsonl";
  MetricCurves curves(path);
  const auto losses = [&] {
    curves.Update();
    std::vector<double> values;
    if (const MetricCurve* curve = curves.Find("loss")) {
      for (const ChartPoint& point : curve->Points()) values.push_back(point.y);
    }
    return values;
  };
  EXPECT_THAT(losses(), ElementsAre());
  WriteFile(path,
            "{\"step\":1,\"loss\":5}\nrubbish\n[1]\n{\"step\":2,\"loss\":null}\n{\"step\":3,");
  EXPECT_THAT(losses(), ElementsAre(5));
  ASSERT_TRUE(AppendToFile(path, "\"loss\":4}\n"));
  EXPECT_THAT(losses(), ElementsAre(5, 4));
  WriteFile(path, "{\"step\":1,\"loss\":7}\n");
  EXPECT_THAT(losses(), ElementsAre(7));
}

TEST(FormatChart, HasAnAxisForAnyValues) {
  for (const auto& [a, b] :
       {std::pair(0.0, 0.0), {-3, -3}, {1e-25, 2e-25}, {1e-20, 1e38}, {-1e99, 1e99}}) {
    const std::string svg = FormatChart({.series = {{"", {{0, a}, {1, b}}}}, .may_be_log = true});
    EXPECT_THAT(svg, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf")), HasSubstr("end\">")));
    EXPECT_LT(svg.size(), 3000);
  }
}

TEST(TrainingPage, WarnsOnceOfAFailureAndGoesOn) {
  const TempFolder folder;
  RecordingReporter reporter;
  folder.Write("run", "a file, where the folder should be");
  TrainingPage page(folder / "run/metrics.jsonl", reporter);
  page.Write({});
  page.Write({});
  EXPECT_EQ(std::ranges::count(reporter.text, '\n'), 1);
  RemoveFile(folder / "run");
  page.Write({.state = "Finished"});
  EXPECT_THAT(Bytes(folder / "run/index.html"), HasSubstr("Finished"));
}

}  // namespace
}  // namespace frustum
