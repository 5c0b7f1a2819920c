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

struct WriteOptions {
  std::span<const std::string> classes;  ///< It holds the class of every object.
  bool points = true;
  Exports exports;
};

class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& Root() const { return root_; }
  /// KITTI's result lines, which exist where there is one camera.
  std::filesystem::path BoxesFolder() const { return root_ / "boxes"; }
  std::filesystem::path BoxesPath(const std::string& id) const {
    return BoxesFolder() / (id + ".txt");
  }
  std::filesystem::path PointsPath(const std::string& id) const {
    return root_ / "points" / (id + ".label");
  }
  std::filesystem::path LidarBoxesPath(const std::string& id) const;
  /// The 2D boxes that a detector's model found.
  std::filesystem::path DetectionsFolder() const { return root_ / "detections"; }
  std::filesystem::path SummaryPath() const { return root_ / "summary.json"; }
  std::filesystem::path ReportPath() const { return root_ / "index.html"; }
  /// The folders of all that is exported.
  std::vector<std::filesystem::path> ExportFolders() const;
  /// Every file that a frame may have, and its folder of objects' clouds.
  std::array<std::filesystem::path, 6> PathsOf(const std::string& id) const;
  /// A text that changes whenever one of those does.
  std::string StampOf(const std::string& id) const;
  /// Whether the frame's JSON boxes have changed since they had this stamp.
  bool WasEdited(const std::string& id, std::string_view stamp) const;

  /// Where a tracked folder keeps the results that tracking started from.
  OutputFolder Untracked() const { return OutputFolder(root_ / "untracked"); }
  std::filesystem::path TrackJournalPath() const { return root_ / ".tracked.jsonl"; }
  bool IsTracked() const { return std::filesystem::exists(TrackJournalPath()); }

  /// Where the results from before any tracking are.
  OutputFolder BeforeTracking() const { return IsTracked() ? Untracked() : *this; }

  /// The mark says that `lidar_boxes` and `points` hold results, and are not the user's own.
  void Mark() const;
  void Unmark() const;
  bool IsMarked() const { return std::filesystem::exists(MarkPath()); }

  /// Throws an InputError if the id leaves no room for the extensions of its files.
  static void CheckName(const std::string& id);

  /// Writes a frame's results. The frame needs no images, and its points only for clouds.
  void Write(const Frame& frame, const FrameObjects& found, const WriteOptions& options) const;
  /// Removes a frame's files, so that those of an earlier run cannot pass for this one's.
  void Remove(const std::string& id) const;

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
  FrameObjects Read(const Frame& frame, double min_score) const;
  /// Adds the objects of Read() to `found`. For that the frame needs no scan.
  FrameObjects ReadObjects(const Frame& frame, double min_score, FrameObjects found = {}) const;
  std::vector<KittiLabel> ReadKittiLines(const std::string& id) const;
  /// The instance of each point. The file must have `point_count` of them.
  std::vector<std::uint16_t> ReadPointInstances(const std::string& id,
                                                std::size_t point_count) const;
  /// Where the run's 2D boxes came from, if its summary is there to say.
  std::optional<std::string> ReadBoxSource() const;

 private:
  std::filesystem::path MarkPath() const { return root_ / ".frustum-results"; }
  void ReadLidarObjects(const Frame& frame, FrameObjects& found) const;
  void ReadKittiObjects(const Frame& frame, double min_score, FrameObjects& found) const;

  std::filesystem::path root_;
};

/// An object as KITTI's line for one view. Its 2D box is empty if it was not sighted there. That of
/// a filled object is the outline of its 3D box.
KittiLabel ToKittiLine(const FrameObject& object, const Frame& frame, std::size_t view);

}  // namespace frustum
