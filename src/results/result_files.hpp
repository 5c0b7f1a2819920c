#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/ledger.hpp"
#include "results/output_folder.hpp"
#include "results/scene_outcome.hpp"

namespace frustum {

struct WriteOptions {
  std::span<const std::string> classes;  ///< It holds the class of every object.
  bool points = true;
  Exports exports;
};

/// Makes every change to the results in an output folder, and destroys no file that a person has
/// edited. The folder's lock must be held. Several threads may use it at once, on different frames.
class ResultFiles {
 public:
  explicit ResultFiles(OutputFolder folder, int rank = 0)
      : folder_(std::move(folder)), ledger_(folder_.Root(), rank) {}

  /// Writes the results of a frame that has none, and returns their Stamp(). The frame needs no
  /// images.
  std::string Write(const Frame& frame, const FrameObjects& in_any_order,
                    const WriteOptions& options);
  /// Replaces the summary or the report, as Discard() would.
  void Replace(const std::filesystem::path& file, std::string_view bytes, Reporter& reporter);

  /// Stands for the files that a frame has, with the content that they were written with.
  std::string Stamp(const std::string& id) const;
  /// Stands for what they hold now.
  std::string ContentStamp(const std::string& id) const;
  bool HasEditedBoxes(const std::string& id) const;
  /// Whether the frame of an earlier run's outcome is whole, and is for the scan that `source` has
  /// now. A person may have edited its JSON boxes, and `outcome` then gets their counts.
  bool CanKeep(SceneOutcome& outcome, const FrameSource& source,
               std::span<const std::string> classes) const;

  /// Throws if a person has edited a file of one of these frames.
  void RefuseEdits(std::span<const std::string> ids) const;
  /// Removes the frames' files, so that an earlier run's cannot pass for this one's. A file that is
  /// not as it was written is set aside. No other rank may be writing.
  void Remove(std::span<const std::string> ids, Reporter& reporter);
  /// The same for the summary or the report.
  void Discard(const std::filesystem::path& file, Reporter& reporter) const;
  /// Moves all results and their summary into another folder. Where that has a file already, this
  /// folder's is discarded.
  void MoveTo(const OutputFolder& target, Reporter& reporter);

 private:
  void Put(const std::filesystem::path& file, std::string_view bytes);
  std::vector<std::filesystem::path> EditedFiles(const std::string& id) const;

  OutputFolder folder_;
  Ledger ledger_;
};

}  // namespace frustum
