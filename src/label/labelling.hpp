#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "label/labeller.hpp"
#include "propose/detectors.hpp"

namespace frustum {

/// How to label the frames of a source: where their 2D boxes come from, and the labeller's options.
struct LabellingOptions {
  /// Whether a model finds 2D boxes in the images, since no stored boxes are named.
  bool UsesDetector() const { return boxes.boxes.empty() && segmenter.find != Find::kLidar; }
  bool UsesProposer() const {
    return segmenter.find.value_or(Find::kCameras) != Find::kCameras && boxes_3d.empty();
  }
  /// Says where objects come from, if that was left open: from stored boxes alone where they are
  /// named, and else from the scans and any images. Throws if the source lacks what that needs.
  void SettleFind(const FrameSource& source, std::span<const std::string> ids);
  std::string DetectorName() const;
  /// Where the objects come from: a model's name, or the stored boxes' place.
  std::string BoxSource() const;
  void Check() const;

  BoxOptions boxes;
  std::optional<std::string> detector;  ///< As FindImageModel() takes it. Unset for the default.
  ImageModelOptions detector_options;
  SegmenterOptions segmenter;
  std::string boxes_3d{};  ///< A place that labels may be in, whose boxes replace the proposer's.
  /// How many seconds pass between two searches of one camera. Unset stands for a pace that lets a
  /// detector keep up with the recording, and for every image where the boxes are stored.
  std::optional<double> look_every{};
};

/// A detector and a labeller that are set up for each other, and for some frames of a source.
struct Labelling {
  std::shared_ptr<const KeptBoxes> kept;  ///< Null unless a model keeps its boxes.
  std::unique_ptr<Detector> detector;
  Labeller labeller;
  std::vector<std::string> detector_classes;  ///< Listed if objects come from both sources.
};

/// The source must outlive the result. A model keeps its boxes in `kept_boxes`, unless that is
/// empty.
Labelling OpenLabelling(const LabellingOptions& options, const FrameSource& source,
                        std::span<const std::string> ids, const MachineShare& share,
                        const std::filesystem::path& kept_boxes, Reporter& reporter);

}  // namespace frustum
