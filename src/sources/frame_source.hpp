#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/remarks.hpp"
#include "formats/image/image_file.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "sources/source_options.hpp"
#include "sources/split.hpp"

// A source is where frames come from: a folder in one of KITTI's layouts, a plain folder with a rig
// file, a drive, or a nuScenes root.

namespace frustum {

/// A part of a source that has folders of its own.
struct SourcePart {
  std::string sequence;  ///< What its frames' ids start with. Empty unless it is one of several.
  std::filesystem::path root;
  /// These two may be missing.
  std::filesystem::path scans;
  std::filesystem::path labels;
};

/// What holds for all frames of a source.
struct SourceFacts {
  std::filesystem::path root;
  std::vector<std::string> cameras;  ///< In the order of a frame's views.
  std::vector<SourcePart> parts;     ///< At least one.
  /// The user's rig file, where that calibrates the frames.
  std::optional<std::filesystem::path> rig;
  /// Whether the cameras have names of their own, as those of a rig file of version 3 and of
  /// nuScenes do. The frames then have times, and their objects are scored in the LiDAR frame.
  bool is_drive = false;
  bool is_one_scan = false;
  bool opens_images = true;            ///< As in SourceOptions.
  std::vector<std::string> class_map;  ///< The same.
  Remarks remarks;                     ///< What was assumed or left out, for the user to hear.
};

/// The files of one frame. Those that it lacks are where they were expected, but for an image.
struct FrameFiles {
  struct OfView {
    std::filesystem::path image;  ///< Empty for none.
    /// The id that a tool which knows only the images gives the frame. Empty for none.
    std::string image_id;
    std::filesystem::path calibration;
  };

  std::filesystem::path scan;
  std::vector<OfView> views;
  std::vector<std::filesystem::path> labels;  ///< Where they may be.
};

/// Safe to use from several threads.
class FrameSource : public FrameReader {
 public:
  virtual const SourceFacts& Facts() const = 0;
  void Announce(Reporter& reporter) const { Facts().remarks.Tell(reporter); }

  /// The frames that have a scan, sorted.
  virtual std::vector<std::string> Ids() const = 0;
  virtual bool HasScan(const std::string& id) const = 0;
  virtual FrameFiles FilesOf(const std::string& id) const = 0;
  /// The name of the recording that the frame is part of. Empty if the source is one recording.
  virtual std::string SequenceName(const std::string& id) const;
  /// What nuScenes' result files call the frame: its sample's token, or else its id.
  virtual std::string SampleToken(const std::string& id) const { return id; }
  /// A camera's images that go with no scan.
  virtual std::vector<std::filesystem::path> SpareImages(std::size_t /*camera*/) const {
    return {};
  }

  virtual Scan ReadCloud(const std::string& id) const = 0;
  virtual Calibration ReadCalibration(const std::string& id, std::size_t camera) const = 0;
  /// Refuses an image of another size than its calibration's.
  View ReadView(const std::string& id, std::size_t camera, const RowChoice& choose = {}) const;
  /// The same with no pixels. If there is an image, the calibration has its size.
  View ReadSizedView(const std::string& id, std::size_t camera) const;
  /// Every camera's view, with no image.
  std::vector<View> ReadBlankViews(const std::string& id) const;
  Frame ReadFrame(const std::string& id) const final { return ReadFrameRows(id, {}); }
  Frame ReadFrameRows(const std::string& id, const RowChoice& choose) const final;
  /// The frame as one camera saw it.
  Scene ReadScene(const std::string& id, std::size_t camera = 0) const;

  virtual bool HasLabels(const std::string& id) const = 0;
  /// The frames that the labels speak of, sorted. They may lack scans.
  virtual std::vector<std::string> LabelledIds() const = 0;
  /// All of a frame's labelled objects, also those that no camera sees.
  virtual std::vector<LidarLabel> ReadLidarLabels(const std::string& id) const = 0;
  /// The 2D boxes of ReadLabels(), for which nothing else of a label need be sound.
  virtual std::vector<Detection> ReadTrueBoxes(const std::string& id, std::size_t camera) const;

  /// The source's own split of this name, such as `train` or `val`.
  virtual std::optional<Split> NamedSplit(const std::string& name) const = 0;
  /// The split in the file of this name or, where there is no such file, the source's own.
  Split OpenSplit(const std::filesystem::path& file_or_name) const;
  /// Whether a split names the frame or its sequence.
  virtual bool IsIn(Split& split, const std::string& id) const { return split.Claims(id); }
  /// Those of `ids` that are in the split. Without a split, all.
  SceneChoice Choose(std::vector<std::string> ids,
                     const std::optional<std::filesystem::path>& split) const;

 private:
  // Unset if there is none, or none is to be opened.
  std::optional<ImageFile> OpenImage(const std::string& id, std::size_t camera,
                                     const Calibration& calibration) const;
};

/// Opens what `path` is: a folder of any of the known kinds, or one scan within such a folder.
std::unique_ptr<FrameSource> OpenFrames(const std::filesystem::path& path,
                                        const SourceOptions& options, Needs needs);

}  // namespace frustum
