#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/run_mask.hpp"
#include "frustum/frame.hpp"

namespace frustum {

/// A class of the image model.
struct Category {
  std::string name;  ///< Empty if nobody has said.
  int id = 0;        ///< As in COCO's files.

  std::string Title() const { return name.empty() ? "class " + std::to_string(id) : name; }
  bool operator==(const Category&) const = default;
};

/// The class of a region in which nothing counts, whatever is found there.
inline constexpr int kAnyCategory = -1;
inline constexpr std::size_t kMaxCategories = 2000;

/// A labelled or a found object of an image.
struct ImageObject {
  int category = 0;  ///< Its place among the categories.
  Box2d box;
  std::optional<RunMask> mask;
  double score = 1;
  double area = 0;  ///< In pixels. COCO's AP sorts objects into small, medium and large by it.
  bool is_crowd = false;  ///< A region of many objects: not trained on, and not scored.
};

/// What a user may say about an image model, beyond its files.
struct ImageModelOptions {
  /// `KEY=VALUE`s for its settings, such as those that a bare state dict does not tell.
  std::vector<std::string> assignments;
  std::vector<std::string> class_names;  ///< In the model's order, without the background.
  /// The most pixels that an image's longer side has in the network. Unset for the model's own.
  std::optional<int> size;

  /// Gives `class_names`, if there are any, to the categories of the model at `origin`.
  void Name(std::vector<Category>& categories, const std::filesystem::path& origin) const;

  bool operator==(const ImageModelOptions&) const = default;
};

/// Finds the objects in an image. Safe to call from several threads.
class ImageModel {
 public:
  virtual ~ImageModel() = default;
  virtual const std::vector<Category>& Categories() const = 0;
  /// Whether it was trained on masks.
  virtual bool HasMasks() const = 0;
  /// The best first.
  virtual std::vector<ImageObject> Find(const Image& image, bool with_masks) const = 0;
  /// Find() with no masks, for each of the images. A model may pass them through together.
  virtual std::vector<std::vector<ImageObject>> FindAll(std::span<const Image* const> images) const;
};

}  // namespace frustum
