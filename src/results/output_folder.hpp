#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/kitti_label.hpp"
#include "frustum/object.hpp"
#include "sources/frame_source.hpp"

// The output folder holds what `frustum infer` found. OutputFolder alone knows its layout.

namespace frustum {

/// The clouds that can be written for each frame.
struct Exports {
  bool pcd = false;
  bool ply = false;
  bool objects = false;  ///< A cloud for each instance: PLY if only that is asked for, else PCD.

  /// From names of these members, `json` or `none`. Throws an OptionError for any other.
  static Exports Parse(std::span<const std::string> names);

  bool NeedPoints() const { return pcd || ply || objects; }
};

class OutputFolder {
 public:
  /// It may also be the untracked results within a tracked folder.
  explicit OutputFolder(const std::filesystem::path& root);

  const std::filesystem::path& Root() const { return root_; }
  /// The root, or for untracked results that of the tracked ones.
  const std::filesystem::path& Top() const { return top_; }
  /// KITTI's result lines, which exist where there is one camera.
  std::filesystem::path BoxesFolder() const { return root_ / "boxes"; }
  std::filesystem::path BoxesPath(const std::string& id) const {
    return BoxesFolder() / (id + ".txt");
  }
  /// The labels of the main LiDAR's points, or of a further one's.
  std::filesystem::path PointsPath(const std::string& id, const std::string& lidar = "") const {
    return root_ / "points" / lidar / (id + ".label");
  }
  std::filesystem::path LidarBoxesPath(const std::string& id) const;
  /// The 2D boxes that a detector's model found.
  std::filesystem::path DetectionsFolder() const { return root_ / "detections"; }
  std::filesystem::path SummaryPath() const { return root_ / "summary.json"; }
  /// The calibration that a run used, where it corrected the given one.
  std::filesystem::path RigPath() const { return root_ / "rig.toml"; }
  /// Where a run on a bag leaves the drive that it has imported.
  std::filesystem::path DrivePath() const { return top_ / "drive"; }
  /// The poses that a run used.
  std::filesystem::path PosesPath(const std::string& sequence) const {
    return sequence.empty() ? top_ / "poses.txt" : top_ / "poses" / (sequence + ".txt");
  }
  /// The motion that the results were made with, and that of a run which has not finished.
  std::filesystem::path MotionPath() const { return top_ / ".frustum-motion.json"; }
  std::filesystem::path NextMotionPath() const { return top_ / ".frustum-motion-next.json"; }
  /// For FrameSource::UseMotion(). It is empty for results that have none.
  Motion ReadMotion() const;
  /// The further LiDARs that results here may have labels for, whose folders hold no frames.
  std::vector<std::string> Lidars() const;
  void AddLidars(std::span<const std::string> names) const;
  std::filesystem::path ReportPath() const { return root_ / "index.html"; }
  std::filesystem::path ReviewPath() const { return root_ / "review.html"; }
  std::filesystem::path TracksPath() const { return root_ / "tracks.json"; }
  /// The folders of all that is exported.
  std::vector<std::filesystem::path> ExportFolders() const;
  /// Every file that a frame may have, and its folder of objects' clouds.
  std::array<std::filesystem::path, 6> PathsOf(const std::string& id) const;
  /// The files that a frame has. The one by which it is listed comes first.
  std::vector<std::filesystem::path> ListFiles(const std::string& id) const;

  /// Where a tracked folder keeps the results that tracking started from.
  OutputFolder Untracked() const { return {root_ / "untracked", root_}; }
  std::filesystem::path TrackJournalPath() const { return root_ / ".tracked.jsonl"; }
  bool IsTracked() const { return std::filesystem::exists(TrackJournalPath()); }

  /// Where the results from before any tracking are.
  OutputFolder BeforeTracking() const { return IsTracked() ? Untracked() : *this; }

  /// The mark says that `lidar_boxes` and `points` hold results, and are not the user's own.
  void Mark() const;
  void Unmark() const;
  bool IsMarked() const { return std::filesystem::exists(MarkPath()); }
  /// Corrected results are a person's work, which only another correction may replace.
  void MarkCorrected() const;
  bool IsCorrected() const { return std::filesystem::exists(CorrectedMarkPath()); }
  void RefuseCorrected() const;
  /// Where the results of a folder of recordings have a record for each.
  std::filesystem::path RecordingsFolder() const { return root_ / ".recordings"; }
  /// Throws an InputError for such results.
  void RequireOneRecording() const;

  /// Throws an InputError if the id leaves no room for the extensions of its files.
  static void CheckName(const std::string& id);

  /// Whether a run has written here, so that the files with our names are not the user's own.
  bool HasRun() const;
  /// For each frame that has results, its id and one of its files.
  std::vector<std::pair<std::string, std::filesystem::path>> ListResults() const;
  /// The frames that have results, sorted.
  std::vector<std::string> ListIds() const;
  /// Those that a frame has.
  Exports ExportsOf(const std::string& id) const;
  bool HasBoxes(const std::string& id) const;
  bool HasPoints(const std::string& id) const { return std::filesystem::exists(PointsPath(id)); }

  /// A frame's objects, with no probabilities. All points are background if the run wrote none.
  /// They come from `lidar_boxes` or, where one camera's results lack that, from KITTI's lines.
  /// Those have no status: one that has no point and scores under `min_score` is weak.
  /// Throws an InputError if the results were made from another scan than the frame's.
  FrameObjects Read(const Frame& frame, double min_score) const;
  /// The objects of Read() for a frame with no scan, so for a caller that has checked that.
  FrameObjects ReadObjects(const Frame& frame, double min_score) const;
  /// Throws as Read() does, for each of these frames that has results and a scan.
  void RequireScans(const FrameSource& source, std::span<const std::string> ids) const;
  /// The same for a few of them, for a caller that goes on to Read() those it uses.
  void SpotCheckScans(const FrameSource& source, std::span<const std::string> ids) const;
  std::vector<KittiLabel> ReadKittiLines(const std::string& id) const;
  /// The instance of each point. The files must be for as many points as the scan has.
  std::vector<std::uint16_t> ReadPointInstances(const std::string& id, const Scan& scan) const;
  /// Where the run's 2D boxes came from, if its summary is there to say.
  std::optional<std::string> ReadBoxSource() const;

 private:
  OutputFolder(std::filesystem::path root, std::filesystem::path top)
      : root_(std::move(root)), top_(std::move(top)) {}

  std::filesystem::path MarkPath() const { return root_ / ".frustum-results"; }
  std::filesystem::path CorrectedMarkPath() const { return root_ / ".frustum-corrected"; }
  std::filesystem::path LidarsPath() const { return top_ / ".frustum-lidars.json"; }
  bool HasOnlyKittiLines(const Frame& frame) const;
  void RequireScan(const Frame& frame, const StoredBoxes& boxes) const;
  void TakeEntries(const std::string& id, StoredBoxes boxes, FrameObjects& found) const;
  void ReadKittiObjects(const Frame& frame, double min_score, FrameObjects& found) const;

  std::filesystem::path root_;
  std::filesystem::path top_;
};

/// An object as KITTI's line for one view. Its 2D box is empty if it was not sighted there. That of
/// a filled object is the outline of its 3D box.
KittiLabel ToKittiLine(const FrameObject& object, const Frame& frame, std::size_t view);

}  // namespace frustum
