#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "frustum/error.hpp"
#include "sources/folder/label_store.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// What is known of whether a person has looked at a frame's labels.
enum class LabelReview : std::uint8_t {
  kUnknown,
  kReviewed,    ///< Its exported file was saved again, or the folder's list names it.
  kPassedOver,  ///< Other frames of its folder were reviewed, so its boxes are no labels.
};

/// A split file in an export or in corrected results, with the frames that a person has reviewed.
inline std::filesystem::path ReviewedListPath(const std::filesystem::path& folder) {
  return folder / "reviewed.txt";
}

/// Finds each frame's labels in the folders of labels that a source has or was given. Labels that
/// come back from an annotation tool have the names and the folders that the export gave them.
class LabelFinder {
 public:
  struct Place {
    const LabelStore* store = nullptr;
    std::string name;  ///< Within the store.
    /// Set if the boxes are in a frame that an export has turned level: the file of that turn.
    std::filesystem::path level_from_lidar{};
    LabelReview review = LabelReview::kUnknown;
  };

  explicit LabelFinder(std::optional<LabelFrame> frame) : frame_(frame) {}

  /// Looks for the labels of these frames in `path`, and returns the store of `path` itself.
  /// Of a folder of results, that is its `lidar_boxes`. If that has none and `is_given`, the
  /// folders within it are searched. Throws an InputError for labels that may be those of several
  /// sequences, or that were exported with other scans.
  const LabelStore& Add(const std::filesystem::path& path, bool is_given, const FrameSource& source,
                        std::span<const std::string> ids, Reporter& reporter);

  /// Null for a frame that has no labels.
  const Place* Find(const std::string& id) const;
  /// The labels at such a place, in the LiDAR frame.
  static std::vector<FrameObject> Read(const Place& place, const Frame& frame);

 private:
  // The frames whose labels are in an export or in results, by that folder.
  using FramesByFolder = std::map<std::filesystem::path, std::vector<std::string>>;

  std::size_t Search(const LabelStore& store, int depth, const FrameSource& source,
                     std::span<const std::string> ids, FramesByFolder& exported);
  void JudgeReview(const std::filesystem::path& folder, std::span<const std::string> ids,
                   const FrameSource& source, Reporter& reporter);

  std::optional<LabelFrame> frame_;
  std::deque<LabelStore> stores_;
  std::map<std::string, Place> places_;
};

/// The error for a `--label-dir` that has the labels of none of the source's frames.
InputError NoLabelsFor(const std::filesystem::path& path, const FrameSource& source);

}  // namespace frustum
