#include "formats/kitti/kitti_labels.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr double kNoAlpha = -10;
constexpr double kNoPosition = -1000;

Box2d ParseBox2d(const TextLine& line, std::size_t first) {
  return {line.Number(first, "left"), line.Number(first + 1, "top"),
          line.Number(first + 2, "right"), line.Number(first + 3, "bottom")};
}

std::optional<KittiBox> ParseBox3d(const TextLine& line, std::size_t first) {
  const KittiBox box{.bottom_center = {line.Number(first + 3, "x"), line.Number(first + 4, "y"),
                                       line.Number(first + 5, "z")},
                     .length = line.Number(first + 2, "length"),
                     .width = line.Number(first + 1, "width"),
                     .height = line.Number(first, "height"),
                     .heading = WrapAngle(line.Number(first + 6, "rotation_y"))};
  // The ways in which 2D detectors say that they have no 3D box.
  if ((box.Size().array() == -1).all() || box.bottom_center.x() == kNoPosition ||
      (box.Size().isZero(0) && box.bottom_center.isZero(0))) {
    return std::nullopt;
  }
  if (box.Size().minCoeff() <= 0) {
    line.Fail(fmt::format("height, width and length are {}, {} and {}, but must be above 0",
                          box.height, box.width, box.length));
  }
  return box;
}

// Parses from the class name, at word `start`, to the end of the line.
KittiLabel ParseLabel(const TextLine& line, std::size_t start, LabelFields fields) {
  // A name may hold spaces: it runs up to the first word that is or starts like a number.
  std::size_t first = start + 1;
  while (first < line.words.size() && !ParseNumber(line.words[first]) &&
         line.words[first].find_first_of("-0123456789") != 0) {
    ++first;
  }
  const std::size_t count = line.words.size() - std::min(first, line.words.size());
  if (count != 14 && count != 15) {
    line.Fail(fmt::format("expected {}a class and 14 numbers, or 15 with a score, but found {}",
                          start == 0 ? "" : "a frame, a track, ", count));
  }

  KittiLabel label{
      .detection = {std::string(line.Span(start, first - 1)), ParseBox2d(line, first + 3)}};
  if (fields == LabelFields::kClassAndBox2d || SameClass(label.detection.class_name, kDontCare)) {
    return label;
  }
  if (count == 15) label.detection.score = line.Number(first + 14, "score");
  if (fields == LabelFields::kDetection) return label;

  label.truncation = line.Number(first, "truncation");
  label.occlusion = line.Integer(first + 1, "occlusion");
  const double alpha = line.Number(first + 2, "alpha");
  if (alpha != kNoAlpha) label.alpha = WrapAngle(alpha);
  label.box = ParseBox3d(line, first + 7);
  return label;
}

void Append(std::vector<KittiLabel>& labels, KittiLabel label, const TextLine& line) {
  if (labels.size() == kMaxObjectsPerScene) {
    line.Fail(fmt::format("more objects in one scene than the limit of {}", kMaxObjectsPerScene));
  }
  label.detection.line = line.number;
  labels.push_back(std::move(label));
}

// A class's name may start with `#`, as a comment does. A comment has no label's numbers, or has a
// space after its `#`.
bool IsComment(const TextLine& line) {
  if (!line.words[0].starts_with('#')) return false;
  try {
    return Trimmed(ParseLabel(line, 0, LabelFields::kAll).detection.class_name, "#").empty() ||
           line.words[0] == "#";
  } catch (const InputError&) {
    return true;
  }
}

std::string SceneIdOfImage(std::string image) {
  std::ranges::replace(image, '\\', '/');
  const fs::path path(image);
  const std::string folder = path.parent_path().filename().string();
  return (IsDigits(folder) ? folder + '/' : "") + path.stem().string();
}

std::string FormatLabel(const KittiLabel& label, WithScores with_scores,
                        int truncation_decimals = 2) {
  std::string name(Trimmed(label.detection.class_name));
  std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, '_');
  const Box2d& rectangle = label.detection.box;
  const KittiBox box =
      label.box.value_or(KittiBox{Eigen::Vector3d::Constant(kNoPosition), -1, -1, -1, kNoAlpha});
  std::string text = fmt::format(
      "{} {:.{}f} {} {:.4f} {} {} {} {} {:.4f} {:.4f} {:.4f} {:.4f} {:.4f} {:.4f} {:.4f}", name,
      label.truncation, truncation_decimals, label.occlusion, label.alpha.value_or(kNoAlpha),
      rectangle.left, rectangle.top, rectangle.right, rectangle.bottom, box.height, box.width,
      box.length, box.bottom_center.x(), box.bottom_center.y(), box.bottom_center.z(), box.heading);
  if (with_scores == WithScores::kYes) text += fmt::format(" {}", label.detection.score);
  return text + '\n';
}

}  // namespace

std::vector<KittiLabel> ReadKittiLabels(const fs::path& path, LabelFields fields) {
  std::vector<KittiLabel> labels;
  const auto read_line = [&](const TextLine& line) {
    if (!IsComment(line)) Append(labels, ParseLabel(line, 0, fields), line);
  };
  ForEachLineOf(ReadText(path), path, read_line, Comments::kVisited);
  return labels;
}

std::map<int, std::vector<KittiLabel>> ReadTrackingLabels(const fs::path& path,
                                                          LabelFields fields) {
  std::map<int, std::vector<KittiLabel>> frames;
  ForEachLine(path, [&](const TextLine& line) {
    KittiLabel label = ParseLabel(line, 2, fields);
    // Truncation is a level here. Level 1 then counts as hard, and level 2 is ignored.
    if (label.truncation == 1 || label.truncation == 2) label.truncation /= 2;
    std::string& name = label.detection.class_name;
    if (SameClass(name, "Person")) name = "Person_sitting";
    // A detector writes -1, or some word of its own.
    const double track = ParseNumber(line.words[1]).value_or(-1);
    if (track >= 0 && track <= INT_MAX) label.detection.track = static_cast<int>(track);
    Append(frames[line.Integer(0, "the frame")], std::move(label), line);
  });
  return frames;
}

std::map<std::string, std::vector<KittiLabel>> ReadRgbDetections(const fs::path& path) {
  constexpr std::array kClasses{"Pedestrian", "Car", "Cyclist"};
  std::map<std::string, std::vector<KittiLabel>> scenes;
  ForEachLine(path, [&](const TextLine& line) {
    // The image's path may hold spaces, so count from the end.
    const std::size_t count = line.words.size();
    if (count < 7 || (count > 7 && ParseNumber(line.words[count - 7]))) {
      line.Fail(
          "expected an image, a class number, a score and left, top, right, bottom. "
          "For KITTI result files, give their folder");
    }
    const std::size_t first = count - 6;
    const int number = line.Integer(first, "the class");
    if (number < 1 || number > 3) {
      line.Fail(fmt::format("the class is {}, but must be 1 (Pedestrian), 2 (Car) or 3 (Cyclist)",
                            number));
    }
    Append(scenes[SceneIdOfImage(std::string(line.Span(0, first - 1)))],
           {.detection = {kClasses[number - 1], ParseBox2d(line, first + 2),
                          line.Number(first + 1, "score")}},
           line);
  });
  return scenes;
}

std::string FormatKittiLabels(std::span<const KittiLabel> labels, WithScores with_scores) {
  std::string text;
  for (const KittiLabel& label : labels) text += FormatLabel(label, with_scores);
  return text;
}

std::string FormatTrackingLine(int frame, const KittiLabel& label) {
  return fmt::format("{} {} {}", frame, label.detection.track.value_or(-1),
                     FormatLabel(label, WithScores::kYes, /*truncation_decimals=*/0));
}

}  // namespace frustum
