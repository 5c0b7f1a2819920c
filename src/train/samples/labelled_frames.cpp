#include "train/samples/labelled_frames.hpp"

#include "core/classes.hpp"
#include "motion/find_motion.hpp"
#include "results/finished_run.hpp"

namespace frustum {
namespace {

// Of a track's confidence or, with no track, of an object's score.
constexpr double kLeastLabelConfidence = 0.5;
constexpr double kLeastIgnoredConfidence = 0.15;

}  // namespace

bool LabelledFrames::AreResults(const std::filesystem::path& path) {
  const OutputFolder folder(path);
  if (!std::filesystem::is_directory(path) || !folder.HasRun() || !exists(folder.SummaryPath()))
    return false;
  std::error_code ignored;
  return !equivalent(path, ReadRunSummary(folder.SummaryPath()).data_path, ignored);
}

LabelledFrames LabelledFrames::Open(const std::filesystem::path& path, const SourceOptions& options,
                                    Reporter& reporter) {
  if (!AreResults(path)) return {OpenLabelledFrames(path, options, reporter)};
  const OutputFolder folder(path);
  LabelledFrames opened{OpenFramesOf(folder, ReadFinishedSummary(folder), {}), folder};
  folder.SpotCheckScans(*opened.frames, folder.ListIds());
  return opened;
}

bool LabelledFrames::HasLabels(const std::string& id) const {
  return results ? results->HasBoxes(id) : frames->HasLabels(id);
}

std::vector<FrameObject> LabelledFrames::ReadLabels(const Frame& frame) const {
  if (!results) return frames->ReadLidarLabels(frame.id);
  std::vector<FrameObject> labels;
  for (FrameObject& object : results->ReadObjects(frame, 0).objects) {
    const bool is_kept = object.status == ObjectStatus::kKept;
    const double confidence = object.confidence.value_or(object.score);
    const bool is_checked = is_kept && object.confidence == 1;
    const bool is_faint =
        !is_kept && object.is_backed != true && confidence < kLeastIgnoredConfidence;
    const bool is_deleted = !is_kept && object.confidence == 1;
    if (object.status == ObjectStatus::kDuplicate || is_faint || is_deleted ||
        (object.is_backed == false && !is_checked))
      continue;
    if (!is_kept || confidence < kLeastLabelConfidence) object.class_name = kDontCare;
    labels.push_back(std::move(object));
  }
  return labels;
}

}  // namespace frustum
