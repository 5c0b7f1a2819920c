#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/float_tensor.hpp"
#include "core/image_objects.hpp"
#include "core/placement.hpp"

namespace frustum {

/// What a model's outputs hold. A share is a length over the canvas's width or height.
enum class OutputLayout : std::uint8_t {
  kObjectnessRows,  ///< A row for each anchor: centre and size, objectness, the classes' scores.
  kScoreColumns,    ///< A column for each anchor: centre and size, the classes' scores.
  kChosenRows,      ///< A row for each object: corners, score, class.
  kQueryRows,       ///< A row for each query: centre and size as shares, then the classes' scores,
                    ///< or else a score and a class.
  kSoftmaxLogits,   ///< Logits, of which the last is for no object; centres and sizes as shares.
  kSigmoidLogits,   ///< The same with a logit for each class alone. A query may give several boxes.
  kChosenLists,     ///< Classes, corners and scores, as three outputs.
};

/// How a model's outputs become boxes.
struct Decoding {
  OutputLayout layout = OutputLayout::kScoreColumns;
  int class_count = 0;
  double min_score = 0.05;        ///< A box must score more.
  std::optional<double> nms_iou;  ///< Unset for a model that needs no non-maximum suppression.
  std::optional<int> max_boxes;   ///< Unset for as many as the model has queries or rows.
};

/// The boxes of the batch's first image, best first, in the canvas's pixels. Their categories are
/// the model's class numbers. Outputs that do not fit the layout are an InputError about `model`.
std::vector<ImageObject> DecodeOutputs(const std::vector<FloatTensor>& outputs,
                                       const Decoding& decoding, PixelSize canvas,
                                       const std::filesystem::path& model);

/// Moves decoded objects from the canvas to the image, and clips them to it. Leaves out those that
/// lie outside it, and those whose class number is the id of none of the categories.
std::vector<ImageObject> ObjectsInImage(std::span<const ImageObject> decoded,
                                        const Placement& placement, const Image& image,
                                        std::span<const Category> categories);

}  // namespace frustum
