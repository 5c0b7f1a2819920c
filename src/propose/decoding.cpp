#include "propose/decoding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <Eigen/Core>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "propose/suppression.hpp"

namespace frustum {
namespace {

using OutputTable = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using TableView = Eigen::Map<const OutputTable, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

constexpr float kScoreSlack = 0.01F;  // For the rounding in a model of low precision.

Box2d BoxFromCorners(const Eigen::Array4f& v) { return {v[0], v[1], v[2], v[3]}; }

Box2d BoxFromCenter(const Eigen::Array4f& v, PixelSize unit = {1, 1}) {
  return {(v[0] - v[2] / 2.0) * unit.width, (v[1] - v[3] / 2.0) * unit.height,
          (v[0] + v[2] / 2.0) * unit.width, (v[1] + v[3] / 2.0) * unit.height};
}

// Gathers the boxes that score enough, from outputs of one layout.
class BoxGatherer {
 public:
  BoxGatherer(const std::vector<FloatTensor>& outputs, const Decoding& decoding, PixelSize canvas,
              const std::filesystem::path& model)
      : outputs_(outputs), decoding_(decoding), canvas_(canvas), model_(model) {}

  std::vector<ImageObject> Gather() {
    switch (decoding_.layout) {
      case OutputLayout::kObjectnessRows:
        GatherAnchors(5);
        break;
      case OutputLayout::kScoreColumns:
        GatherAnchors(4);
        break;
      case OutputLayout::kChosenRows:
        GatherChosenRows();
        break;
      case OutputLayout::kQueryRows:
        GatherQueryRows();
        break;
      case OutputLayout::kSoftmaxLogits:
        GatherSoftmax();
        break;
      case OutputLayout::kSigmoidLogits:
        GatherSigmoid();
        break;
      case OutputLayout::kChosenLists:
        GatherChosenLists();
        break;
    }
    return std::move(found_);
  }

 private:
  // An output for the batch's first image, with a row for each anchor, query or object.
  TableView Table(std::size_t output, Eigen::Index least_columns) const {
    const auto& [shape, values] = outputs_.at(output);
    const auto wrong_shape = [&] {
      return InputError(model_, fmt::format("gave an output of the unexpected shape {}", shape));
    };
    if (shape.size() < 2 || shape.size() > 3 || shape[0] < 1) throw wrong_shape();
    const Eigen::Index outer = shape[1];
    const Eigen::Index inner = shape.size() == 3 ? shape[2] : 1;
    const TableView table = decoding_.layout == OutputLayout::kScoreColumns
                                ? TableView(values.data(), inner, outer, {1, inner})
                                : TableView(values.data(), outer, inner, {inner, 1});
    if (table.cols() < least_columns || outer != outputs_[0].shape[1]) throw wrong_shape();
    if (!Eigen::Map<const Eigen::ArrayXf>(values.data(), table.size()).allFinite()) {
      throw InputError(model_,
                       "gave numbers that are not finite. Its weights may be damaged, or "
                       "overflow in half precision");
    }
    return table;
  }

  void Add(const Box2d& box, float score, double number) {
    if (score < -kScoreSlack || score > 1 + kScoreSlack) {
      throw InputError(model_, fmt::format("gave the score {}, which is not between 0 and 1: it "
                                           "is not of the family that it was taken for",
                                           score));
    }
    if (!(score > static_cast<float>(decoding_.min_score))) return;
    if (number < 0 || number >= decoding_.class_count || number != std::floor(number)) {
      throw InputError(model_, fmt::format("gave the class number {}, but has {} classes, which "
                                           "count from 0",
                                           number, decoding_.class_count));
    }
    found_.push_back(
        {.category = static_cast<int>(number), .box = box, .score = std::min(score, 1.0F)});
  }

  template <typename Scores>
  void AddBestClass(const Box2d& box, const Scores& scores) {
    Eigen::Index best = 0;
    const float score = scores.head(decoding_.class_count).maxCoeff(&best);
    Add(box, score, static_cast<double>(best));
  }

  void GatherAnchors(int first_score) {
    const TableView table = Table(0, first_score + decoding_.class_count);
    for (const auto& row : table.rowwise()) {
      const float objectness = first_score > 4 ? row[4] : 1;
      AddBestClass(BoxFromCenter(row.head<4>()), objectness * row.tail(row.size() - first_score));
    }
  }

  void GatherChosenRows() {
    const TableView table = Table(0, 6);
    for (const auto& row : table.rowwise()) Add(BoxFromCorners(row.head<4>()), row[4], row[5]);
  }

  void GatherQueryRows() {
    const TableView table = Table(0, std::min(4 + decoding_.class_count, 6));
    // With two classes both kinds of row are as long, but only class numbers are all whole.
    const bool has_numbers = table.cols() == 6 && (decoding_.class_count != 2 ||
                                                   (table.col(5) == table.col(5).floor()).all());
    if (!has_numbers) Table(0, 4 + decoding_.class_count);
    for (const auto& row : table.rowwise()) {
      const Box2d box = BoxFromCenter(row.head<4>(), canvas_);
      if (has_numbers) {
        Add(box, row[4], row[5]);
      } else {
        AddBestClass(box, row.tail(row.size() - 4));
      }
    }
  }

  void GatherSoftmax() {
    const TableView logits = Table(0, decoding_.class_count + 1);
    const TableView boxes = Table(1, 4);
    for (Eigen::Index i = 0; i < logits.rows(); ++i) {
      const Eigen::ArrayXf odds = (logits.row(i) - logits.row(i).maxCoeff()).exp();
      AddBestClass(BoxFromCenter(boxes.row(i).head<4>(), canvas_), odds / odds.sum());
    }
  }

  void GatherSigmoid() {
    const TableView logits = Table(0, decoding_.class_count);
    const TableView boxes = Table(1, 4);
    for (Eigen::Index i = 0; i < logits.rows(); ++i) {
      const Box2d box = BoxFromCenter(boxes.row(i).head<4>(), canvas_);
      for (int k = 0; k < decoding_.class_count; ++k)
        Add(box, 1 / (1 + std::exp(-logits(i, k))), k);
    }
  }

  void GatherChosenLists() {
    const TableView numbers = Table(0, 1);
    const TableView boxes = Table(1, 4);
    const TableView scores = Table(2, 1);
    for (Eigen::Index i = 0; i < numbers.rows(); ++i) {
      Add(BoxFromCorners(boxes.row(i).head<4>()), scores(i, 0), numbers(i, 0));
    }
  }

  const std::vector<FloatTensor>& outputs_;
  const Decoding& decoding_;
  PixelSize canvas_;
  const std::filesystem::path& model_;
  std::vector<ImageObject> found_;
};

// From the canvas's pixels to the image's, and clipped to the image.
Box2d ToImagePixels(const Box2d& box, const Box2d& image_on_canvas, const Image& image) {
  const auto x = [&](double u) {
    return std::clamp((u - image_on_canvas.left) / image_on_canvas.Width(), 0.0, 1.0) * image.width;
  };
  const auto y = [&](double v) {
    return std::clamp((v - image_on_canvas.top) / image_on_canvas.Height(), 0.0, 1.0) *
           image.height;
  };
  return {x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

}  // namespace

std::vector<ImageObject> DecodeOutputs(const std::vector<FloatTensor>& outputs,
                                       const Decoding& decoding, PixelSize canvas,
                                       const std::filesystem::path& model) {
  std::vector<ImageObject> found = BoxGatherer(outputs, decoding, canvas, model).Gather();
  std::ranges::stable_sort(found, std::greater(), &ImageObject::score);
  const std::size_t most = decoding.max_boxes ? *decoding.max_boxes : outputs[0].shape[1];
  if (decoding.nms_iou) return SuppressOverlaps(found, *decoding.nms_iou, most);
  found.resize(std::min(found.size(), most));
  return found;
}

std::vector<ImageObject> ObjectsInImage(std::span<const ImageObject> decoded,
                                        const Placement& placement, const Image& image,
                                        std::span<const Category> categories) {
  std::vector<ImageObject> objects;
  for (const ImageObject& found : decoded) {
    const auto category = std::ranges::find(categories, found.category, &Category::id);
    const Box2d box = ToImagePixels(found.box, placement.nominal, image);
    if (category == categories.end() || box.IsEmpty()) continue;
    objects.push_back({.category = static_cast<int>(category - categories.begin()),
                       .box = box,
                       .score = found.score,
                       .area = box.Area()});
  }
  return objects;
}

}  // namespace frustum
