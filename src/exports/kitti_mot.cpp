#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/frame_id.hpp"
#include "exports/export_job.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "io/text.hpp"
#include "sources/box_sequences.hpp"
#include "sources/view_labels.hpp"

namespace frustum::exports {
namespace {

// TrackEval stops at any other type.
std::string KittiTypeOf(std::string_view name) {
  if (SameClass(name, "Person_sitting")) return "Person";
  if (SameClass(name, "Person")) return "Pedestrian";
  for (const char* known : {"Car", "Van", "Truck", "Pedestrian", "Cyclist", "Tram"}) {
    if (SameClass(name, known)) return known;
  }
  return "Misc";
}

// KITTI's own frames keep their numbers, by which its labels know them. Others count from 0.
std::vector<int> FrameNumbers(const ExportSequence& sequence, const SourceFacts& facts) {
  std::vector<int> own;
  std::vector<int> counted;
  for (const ExportFrame& frame : sequence.frames) {
    const double number = ParseNumber(FrameOf(frame.id)).value_or(-1);
    if (IsDigits(FrameOf(frame.id)) && number < kMaxSequenceFrames)
      own.push_back(static_cast<int>(number));
    counted.push_back(static_cast<int>(counted.size()));
  }
  return !facts.is_kitti || own.size() < counted.size() ? counted : own;
}

// In the LiDAR frame: where the vehicle drives, or else the x axis.
Eigen::Vector3d ForwardDirection(const ExportSequence& sequence) {
  constexpr double kLeastTravel = 1;  // In metres. A standing vehicle's poses only jitter.
  Eigen::Vector3d travel = Eigen::Vector3d::Zero();
  for (std::size_t k = 1; k < sequence.frames.size(); ++k) {
    const std::optional<Transform>& from = sequence.frames[k - 1].moment.world_from_lidar;
    const std::optional<Transform>& to = sequence.frames[k].moment.world_from_lidar;
    if (from && to) travel += from->inverse() * to->translation();
  }
  return travel.norm() > kLeastTravel ? travel : Eigen::Vector3d::UnitX();
}

// Where some cameras' names say that they face forward, only those count.
std::size_t ForwardCamera(const ExportJob& job) {
  const std::vector<View> views = job.source.ReadRig(job.sequences[0].frames[0].id).cameras;
  const Eigen::Vector3d forward = ForwardDirection(job.sequences[0]);
  const auto merit = [&](const View& view) {
    const auto says = [name = Lowered(view.camera)](const char* word) {
      return name.find(word) != std::string::npos;
    };
    return std::pair((says("front") || says("forward")) && !says("left") && !says("right"),
                     view.calibration.camera_from_lidar.linear().row(2).dot(forward));
  };
  return std::ranges::max_element(views, {}, merit) - views.begin();
}

class KittiMotWriter {
 public:
  explicit KittiMotWriter(ExportJob& job) : job_(job), cameras_(job.source.Facts().cameras) {
    camera_ = job.options.camera
                  ? std::ranges::find(cameras_, *job.options.camera) - cameras_.begin()
                  : ForwardCamera(job);
  }

  std::size_t Run() {
    if (cameras_.size() > 1 && !job_.options.camera) {
      job_.reporter.Note(fmt::format("The boxes are those in the camera {}: --camera names another",
                                     cameras_[camera_]));
    }
    if (!job_.HasTracks())
      job_.reporter.Warn(
          "the results have no tracks, so each box is a track by itself: see frustum track");
    std::string map;
    for (const ExportSequence& sequence : job_.sequences) {
      std::string name = sequence.name.empty() ? "0000" : sequence.name;
      std::ranges::replace(name, ' ', '_');
      map += fmt::format("{} empty 000000 {:06}\n", name, WriteSequence(sequence, name + ".txt"));
    }
    job_.out.Write("evaluate_tracking.seqmap.training", map);
    return boxes_;
  }

 private:
  // Returns the number after its last frame's.
  int WriteSequence(const ExportSequence& sequence, const std::string& file) {
    const std::vector<int> numbers = FrameNumbers(sequence, job_.source.Facts());
    TrackNumbers tracks(sequence);
    std::string results;
    std::string labels;
    std::string ids;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const ExportFrame& frame = sequence.frames[k];
      results += FormatResults(frame, numbers[k], tracks);
      labels += FormatLabels(frame.id, numbers[k]);
      ids += fmt::format("{} {}\n", numbers[k], frame.id);
      job_.Advance();
    }
    job_.out.Write("data/" + file, results);
    job_.out.Write("frames/" + file, ids);
    labels.empty() ? job_.out.Remove("label_02/" + file)
                   : job_.out.Write("label_02/" + file, labels);
    job_.out.Write("calib/" + file, [&](const std::filesystem::path& path) {
      WriteKittiCalibration(path, job_.source.ReadCalibration(sequence.frames[0].id, camera_));
    });
    return std::ranges::max(numbers) + 1;
  }

  std::string FormatResults(const ExportFrame& exported, int number, TrackNumbers& tracks) {
    Frame frame = job_.source.ReadBlankFrame(exported.id);
    const View& view = frame.views[camera_] =
        job_.source.ReadView(exported.id, camera_, ImageNeed::kNothing);
    std::string lines;
    for (const FrameObject& object : exported.objects) {
      KittiLabel line = ToKittiLine(object, frame, camera_);
      if (line.detection.box.IsEmpty()) line.detection.box = OutlineIn(view, object.box);
      if (line.detection.box.IsEmpty()) continue;
      line.detection.class_name = KittiTypeOf(object.class_name);
      line.detection.track = static_cast<int>(std::min<std::int64_t>(tracks.Of(object), INT_MAX));
      lines += FormatTrackingLine(number, line);
      ++boxes_;
    }
    return lines;
  }

  // Only for a drive: KITTI's own sequences have their labels in this form already.
  std::string FormatLabels(const std::string& id, int number) const {
    if (job_.source.Facts().is_kitti || job_.options.prefers_labels || !job_.source.HasLabels(id))
      return {};
    std::string lines;
    for (KittiLabel& label : job_.source.ReadLabels(id, camera_)) {
      if (!label.detection.track) continue;
      label.detection.class_name = KittiTypeOf(label.detection.class_name);
      // Here it is a level: 1 for a label that is partly outside the image, and 2 for largely.
      label.truncation = label.truncation > 0.5 ? 2 : label.truncation > 0.1 ? 1 : 0;
      lines += FormatTrackingLine(number, label);
    }
    return lines;
  }

  ExportJob& job_;
  const std::vector<std::string>& cameras_;
  std::size_t camera_ = 0;
  std::size_t boxes_ = 0;
};

}  // namespace

std::size_t ExportToKittiMot(ExportJob& job) { return KittiMotWriter(job).Run(); }

}  // namespace frustum::exports
