#pragma once

#include <string>
#include <vector>

#include "exports/export.hpp"
#include "io/json.hpp"
#include "results/export_folder.hpp"

namespace frustum::exports {

inline constexpr std::string_view kExportTask = "Exporting scenes";

struct ExportFrame {
  std::string id;
  /// For file names. It has no folder, and no other frame of the job has it.
  std::string name;
  Moment moment;
  std::vector<FrameObject> objects;  ///< The kept ones.
  std::string scan_checksum;
};

struct ExportSequence {
  std::string name;  ///< For file names. Empty if the source is one recording.
  std::vector<ExportFrame> frames;
};

/// What each tool's writer works with.
struct ExportJob {
  /// Counts a frame as done, for the progress.
  void Advance();
  /// Whether any object has a track.
  bool HasTracks() const;

  const FrameSource& source;
  const ExportOptions& options;
  ExportFolder& out;
  Reporter& reporter;
  std::vector<std::string> classes;  ///< It has every object's class, spelled as the object has it.
  std::vector<ExportSequence> sequences;
  std::size_t frames = 0;
  std::size_t done = 0;
};

// Each returns how many boxes it has written.
std::size_t ExportToCvat(ExportJob& job);
std::size_t ExportToSustech(ExportJob& job);
std::size_t ExportToLabelCloud(ExportJob& job);
std::size_t ExportToOpenPcdet(ExportJob& job);
std::size_t ExportToNuscenes(ExportJob& job);
std::size_t ExportToKittiMot(ExportJob& job);

/// Rounded to a micrometre or a microradian.
OrderedJson Numbers(std::initializer_list<double> values);
OrderedJson Numbers(const Eigen::Vector3d& values);
OrderedJson NamedNumbers(const Eigen::Vector3d& values,
                         std::array<const char*, 3> names = {"x", "y", "z"});

/// That of an object on a track, in hundredths. It is rounded down, so that only a checked track
/// has 1.
double ShownConfidence(const FrameObject& object);

/// `#rrggbb`, for the class at this place.
std::string ClassColor(std::size_t index);

/// Numbers for the objects of a sequence that have no track, above those of the tracks.
class TrackNumbers {
 public:
  explicit TrackNumbers(const ExportSequence& sequence);
  std::int64_t Of(const FrameObject& object) { return object.track ? *object.track : ++last_; }

 private:
  std::int64_t last_ = 0;
};

}  // namespace frustum::exports
