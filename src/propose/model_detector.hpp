#pragma once

#include <memory>

#include "propose/kept_boxes.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

struct DetectorModel {
  std::shared_ptr<const ImageModel> model;
  std::string stamp;                      ///< Stands for the model and its settings.
  std::optional<int> detr_size;           ///< The size that the user chose, if the model is a DETR.
  std::shared_ptr<const KeptBoxes> kept;  ///< May be null.
  bool takes_any_shape = false;           ///< Whether an image with fewer rows takes it less time.
  bool skips_sky = false;
  bool remembers = false;  ///< Whether it holds every image's boxes in memory, to search it once.
};

/// For each view, what a model finds in its image turned upright, under the model's own names for
/// the classes. Each view has an image.
FrameDetections DetectInViews(const ImageModel& model, std::span<const View* const> views,
                              bool skips_sky = false);

/// Whether a run kept a model's boxes in this folder, but not for all of these frames' images.
bool AreSparseKeptBoxes(const std::filesystem::path& folder, const FrameSource& source,
                        std::span<const std::string> ids);

/// How many images the frames `ids` have, but at most `limit`.
std::size_t CountImages(const FrameSource& source, std::span<const std::string> ids,
                        std::size_t limit);

/// Finds the boxes of a source's images with a model, unless they are kept. In a drive, a view with
/// no image has no boxes; in KITTI's layouts that is an InputError. The source must outlive the
/// result.
std::unique_ptr<Detector> OpenModelDetector(DetectorModel model, const FrameSource& source);

}  // namespace frustum
