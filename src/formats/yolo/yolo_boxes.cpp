#include "formats/yolo/yolo_boxes.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <set>
#include <span>

#include <Eigen/Geometry>
#include <fmt/format.h>

#include "formats/kitti/kitti_labels.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

constexpr std::size_t kMaxPolygonBytes = std::size_t{1} << 16;
// A box may leave the image, but not by this many times its size.
constexpr double kMostShare = 3;

Box2d BoxAt(std::span<const double> numbers) {
  return {numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, numbers[0] + numbers[2] / 2,
          numbers[1] + numbers[3] / 2};
}

Box2d BoxAround(std::span<const double> polygon) {
  Eigen::AlignedBox2d box;
  for (std::size_t i = 0; i + 1 < polygon.size(); i += 2) box.extend(Eigen::Vector2d(&polygon[i]));
  return {box.min().x(), box.min().y(), box.max().x(), box.max().y()};
}

bool LeavesImage(const Box2d& box) {
  return std::min(box.left, box.top) < -0.05 || std::max(box.right, box.bottom) > 1.05;
}

// Visits each line with the numbers after its class.
void ForEachYoloLine(const std::filesystem::path& path,
                     const std::function<void(const TextLine&, std::vector<double>)>& visit) {
  const auto read_line = [&](const TextLine& written) {
    const std::string row = PlainRow(written.Span(0, written.words.size() - 1));
    if (row.empty()) return;  // A spreadsheet's empty row.
    TextLine line = written;
    if (std::ranges::any_of(written.words,
                            [](auto word) { return word.find_first_of(",;") < word.size(); })) {
      line.words = SplitAt(row, " \t");
    }
    if (line.words.size() < 5)
      line.Fail("expected a class, a centre and a size: 5 numbers or more");
    std::vector<double> numbers;
    for (std::size_t i = 1; i < line.words.size(); ++i)
      numbers.push_back(line.Number(i, "a value"));
    visit(line, std::move(numbers));
  };
  ForEachLine(path, read_line, kMaxPolygonBytes);
}

bool IsWhole(double value) { return value == std::round(value); }

// Six numbers are a box with a score and a track, or else a triangle.
bool IsLong(std::span<const double> numbers) {
  return numbers.size() > 6 || (numbers.size() == 6 && !IsWhole(numbers[5]));
}

// The sum of the steps from each number to the one `width` further on, after the box.
double Roughness(std::span<const double> numbers, std::size_t width) {
  double sum = 0;
  for (std::size_t i = 4; i + 5 < numbers.size(); ++i)
    sum += std::abs(numbers[i] - numbers[i + width]);
  return sum;
}

// Read as a polygon, a box's width and height are a vertex far from all the others.
bool HasStrayVertex(std::span<const double> numbers) {
  Eigen::AlignedBox2d others{Eigen::Vector2d(numbers.data())};
  for (std::size_t i = 4; i + 3 < numbers.size(); i += 2) {
    if (numbers[i] != 0 || numbers[i + 1] != 0) others.extend(Eigen::Vector2d(&numbers[i]));
  }
  const Eigen::Vector2d size(&numbers[2]);
  return others.exteriorDistance(size) > 0.5 * others.diagonal().norm() &&
         (others.sizes().array() < 1.5 * size.array()).all();
}

// A track of 1 could also be a vertex on the image's lower edge, or a score.
bool EndsInTrack(std::span<const double> numbers, const YoloLayout& layout) {
  const double last = numbers.back();
  if (!IsWhole(last) || last < 1) return false;
  if (layout.keypoint_width == 3)
    return (numbers.size() - 4) % 3 == 2 || (last > 1 && (numbers.size() - 4) % 3 == 1);
  if (last > 1 || layout.has_tracks) return true;
  bool is_near_edge = false;
  for (std::size_t i = 1; i + 2 < numbers.size(); i += 2)
    is_near_edge = is_near_edge || numbers[i] > 0.8;
  return numbers.size() >= 16 && !is_near_edge;
}

// The numbers after the class: a box, a polygon or a box with keypoints, and then perhaps a score
// and a track.
Detection ParseNumbers(std::span<const double> numbers, const YoloLayout& layout, YoloScore score) {
  if (IsLong(numbers)) {
    if (EndsInTrack(numbers, layout)) numbers = numbers.first(numbers.size() - 1);
    const bool has_score = (numbers.size() - 4) % std::max(layout.keypoint_width, 2) == 1;
    return {"", layout.keypoint_width > 0 ? BoxAt(numbers) : BoxAround(numbers),
            has_score && score != YoloScore::kNone ? numbers.back() : 1};
  }
  if (numbers.size() == 4 || score == YoloScore::kNone) return {"", BoxAt(numbers)};
  return score == YoloScore::kLast ? Detection{"", BoxAt(numbers), numbers[4]}
                                   : Detection{"", BoxAt(numbers.subspan(1)), numbers[0]};
}

std::optional<int> TrackOf(std::span<const double> numbers, const YoloLayout& layout) {
  const bool has_track =
      IsLong(numbers)
          ? EndsInTrack(numbers, layout)
          : numbers.size() == 6 || (numbers.size() == 5 && layout.score == YoloScore::kNone);
  const double last = numbers.back();
  if (!has_track || !IsWhole(last) || last < 0 || last > INT_MAX) return std::nullopt;
  return static_cast<int>(last);
}

void CheckDetection(const Detection& detection, const TextLine& line) {
  if (std::max(detection.box.right, detection.box.bottom) > kMostShare) {
    line.Fail("the box seems to be in pixels, but YOLO's are shares of the image's size");
  }
  if (detection.score > 1.001) {
    line.Fail(
        fmt::format("the score is {}, but must be at most 1: if that is a track's number, "
                    "pass --yolo-score none",
                    detection.score));
  }
}

}  // namespace

YoloLayout FindYoloLayout(std::span<const std::filesystem::path> files,
                          std::optional<YoloScore> score, std::optional<YoloShape> shape) {
  std::vector<std::vector<double>> lines;
  for (const std::filesystem::path& path : files) {
    try {
      ForEachYoloLine(path, [&](const TextLine& /*line*/, std::vector<double> numbers) {
        if (IsLong(numbers) && lines.size() < 1000) lines.push_back(std::move(numbers));
      });
    } catch (const InputError&) {
      continue;  // Reading its frame will name the fault.
    }
  }
  YoloLayout layout{.score = score};
  if (lines.empty()) return layout;
  double by_twos = 0;
  double by_threes = 0;
  for (const std::vector<double>& numbers : lines) {
    by_twos += Roughness(numbers, 2);
    by_threes += Roughness(numbers, 3);
    layout.has_tracks = layout.has_tracks || (numbers.back() > 1 && IsWhole(numbers.back()));
  }
  // Every pose of a detector has as many keypoints, but not each has a track.
  const auto [fewest, most] = std::ranges::minmax_element(lines, {}, std::ranges::size);
  const bool are_alike = most->size() <= fewest->size() + 1;
  const bool have_strays = 2 * std::ranges::count_if(lines, HasStrayVertex) > std::ssize(lines);
  if (shape ? shape == YoloShape::kPose : are_alike && (have_strays || by_threes < 0.6 * by_twos)) {
    layout.keypoint_width = by_threes < by_twos ? 3 : 2;
  }
  return layout;
}

std::vector<KittiLabel> ReadYoloBoxes(const std::filesystem::path& path, const BoxClasses& classes,
                                      const YoloLayout& layout) {
  std::vector<KittiLabel> detections;
  std::set<std::pair<int, std::vector<double>>> seen;
  std::size_t outside = 0;
  std::size_t outside_otherwise = 0;
  ForEachYoloLine(path, [&](const TextLine& line, const std::vector<double>& numbers) {
    const int number = line.Integer(0, "the class");
    if (!seen.emplace(number, numbers).second) return;
    if (!classes.names.contains(number)) {
      line.Fail(
          fmt::format("class {} has no name in {}{}", number, classes.origin, classes.Advice()));
    }
    if (detections.size() == kMaxObjectsPerScene) {
      line.Fail(fmt::format("more objects in one scene than the limit of {}", kMaxObjectsPerScene));
    }
    detections.push_back(
        {.detection = ParseNumbers(numbers, layout, layout.score.value_or(YoloScore::kLast))});
    Detection& detection = detections.back().detection;
    detection.class_name = classes.names.at(number);
    detection.track = TrackOf(numbers, layout);
    detection.line = line.number;
    CheckDetection(detection, line);
    if (LeavesImage(detection.box)) ++outside;
    if (LeavesImage(ParseNumbers(numbers, layout, YoloScore::kSecond).box)) ++outside_otherwise;
  });
  if (!layout.score && outside >= 2 && 2 * outside > detections.size() && outside_otherwise == 0) {
    throw InputError(path,
                     "most boxes leave the image, and none would with the score in another "
                     "column: pass --yolo-score second");
  }
  return detections;
}

}  // namespace frustum
