#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/remarks.hpp"
#include "core/sweep.hpp"
#include "formats/image/image_file.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "sources/motion.hpp"
#include "sources/source_options.hpp"
#include "sources/split.hpp"

// A source is where frames come from: a folder in one of KITTI's layouts, a drive,
// or a nuScenes root.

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
  std::vector<std::string> cameras;   ///< In the order of a frame's views.
  std::vector<std::string> lidars{};  ///< Those beside the main one.
  std::vector<SourcePart> parts;      ///< At least one.
  /// The user's rig file, where that calibrates the frames.
  std::optional<std::filesystem::path> rig;
  /// Whether KITTI's calibration files calibrate the frames. Such a layout has no times or poses,
  /// and every frame has its labels. Any other source is a drive.
  bool is_kitti = false;
  /// Whether its poses also place its labels and its cameras, so that no others can serve.
  bool is_bound_to_poses = false;
  Protocol protocol = Protocol::kWhole;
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
    /// Set where the camera's clock is off: the frame that the image is stored with, or empty for
    /// none.
    std::optional<std::string> stored_with{};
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

  /// From now on, it takes the place of the recorded poses, and deskews the scans. No other thread
  /// may be using the source.
  virtual void UseMotion(Motion motion);

  /// The points of all LiDARs in the main one's frame, with their times after the frame's.
  Sweep ReadSweep(const std::string& id) const;
  /// The same, deskewed as far as the motion is known.
  Scan ReadCloud(const std::string& id) const;
  /// A text that is quick to get, and changes whenever the frame or its moment would.
  virtual std::string Stamp(const std::string& id) const = 0;
  /// Unset in KITTI's layouts.
  std::optional<Moment> MomentOf(const std::string& id) const;
  /// A frame's moment, with the pose of the motion that is in use, if that has the frame.
  Moment WithMotion(const std::string& id, Moment moment) const;
  /// The sensors as they were for this frame.
  virtual Rig ReadRig(const std::string& id) const = 0;
  Calibration ReadCalibration(const std::string& id, std::size_t camera) const {
    return ReadRig(id).cameras.at(camera).calibration;
  }

  /// The calibration has the image's size, if that can be known. The image is opened only for that
  /// or for `need`, and is refused if it is of another size than its calibration's.
  View ReadView(const std::string& id, std::size_t camera,
                ImageNeed need = ImageNeed::kPixels) const;
  /// The frame with no scan, and with no image opened.
  Frame ReadBlankFrame(const std::string& id) const;
  Frame ReadFrame(const std::string& id) const final { return ReadFrame(id, ImageNeed::kPixels); }
  /// With `broken_images`, a drive's image that cannot be decoded is left out, and its error goes
  /// there.
  Frame ReadFrame(const std::string& id, ImageNeed need,
                  std::vector<std::string>* broken_images = nullptr) const;

  /// Gives one of a frame's views as much of its image as ReadFrame() would.
  void AddImage(const std::string& id, std::size_t camera, ImageNeed need, View& view,
                std::vector<std::string>* broken_images = nullptr) const;

  /// The same frames, with the labels that `--label-dir` would read from this place.
  std::unique_ptr<FrameSource> WithLabels(const std::string& label_dir) const;
  virtual bool HasLabels(const std::string& id) const = 0;
  /// The frames that the labels speak of, sorted. They may lack scans.
  virtual std::vector<std::string> LabelledIds() const = 0;
  /// All of a frame's labelled objects, also those that no camera sees.
  virtual std::vector<FrameObject> ReadLidarLabels(const std::string& id) const = 0;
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

 protected:
  virtual Sweep ReadMainSweep(const std::string& id) const = 0;
  /// Of the further LiDARs that have a scan in this frame.
  virtual std::vector<MountedSweep> ReadFurtherSweeps(const std::string& id) const = 0;
  virtual std::optional<Moment> RecordedMoment(const std::string& id) const = 0;
  /// The part of Stamp() that stands for the frame's moment and its deskewing.
  std::string MotionStamp(const std::string& id) const;

 private:
  const FrameMotion* FindMotion(const std::string& id) const;

  friend std::unique_ptr<FrameSource> OpenFrames(const std::filesystem::path& path,
                                                 const SourceOptions& options, Needs needs);
  std::filesystem::path opened_path_;
  SourceOptions opened_options_;
  Motion motion_;
};

/// Opens what `path` is: a folder of any of the known kinds, or one scan within such a folder.
std::unique_ptr<FrameSource> OpenFrames(const std::filesystem::path& path,
                                        const SourceOptions& options, Needs needs);

}  // namespace frustum
