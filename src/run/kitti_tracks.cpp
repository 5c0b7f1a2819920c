#include "run/kitti_tracks.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "core/options.hpp"
#include "core/remarks.hpp"
#include "core/upright.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "formats/trajectory/trajectory_files.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "results/export_folder.hpp"
#include "sources/box_sequences.hpp"
#include "sources/view_labels.hpp"
#include "track/find_tracks.hpp"
#include "track/given_ids.hpp"

namespace frustum {
namespace tracking {
namespace {

namespace fs = std::filesystem;

// A filled box is written only if this share of its outline is in the image.
constexpr double kLeastFilledInImage = 0.5;
// A 2D box is this much of the track's projected box, and the rest of the detector's 2D box.
constexpr double kProjectedShare = 0.8;

// A detector's scores, and what they mean to the tracker.
class ScoreScale {
 public:
  ScoreScale(std::span<const BoxSequence> sequences, const KittiTrackOptions& options) {
    for (const BoxSequence& sequence : sequences) {
      for (const auto& [frame, labels] : sequence.frames) {
        for (const KittiLabel& label : labels) {
          has_logits_ = has_logits_ || label.detection.score < 0 || label.detection.score > 1;
        }
      }
    }
    min_score = options.min_score.value_or(has_logits_ ? 3.5 : 0.25);
    min_track_score = options.min_track_score.value_or(has_logits_ ? 5.5 : 0.5);
  }

  // A LiDAR detector's logit falls with the object's points. This is about what the box would score
  // if it were of a car's length, and 30 m away.
  double Levelled(double score, const LidarBox& box) const {
    if (!has_logits_) return score;
    return score + 0.06 * (std::min(box.center.norm(), 60.0) - 30) +
           0.7 * std::clamp(4 - box.size.x(), -2.0, 3.0);
  }

  // Logits are flattened, since most of a detector's would otherwise come out as 1.
  double Share(double score) const {
    return has_logits_ ? 1 / (1 + std::exp(1 - score / 3)) : score;
  }
  double Score(double share) const {
    return has_logits_ ? 3 - 3 * std::log(1 / std::clamp(share, 1e-9, 1 - 1e-9) - 1) : share;
  }

  double min_score = 0;
  double min_track_score = 0;

 private:
  bool has_logits_ = false;
};

// The upright frame has the camera's forward, left and up.
Eigen::Matrix3d CameraFromUpright() { return Eigen::Matrix3d{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}}; }

class SequenceTracker {
 public:
  SequenceTracker(const BoxSequence& sequence, const KittiTrackOptions& options,
                  const ScoreScale& scale)
      : sequence_(sequence), scale_(scale) {
    if (options.calibration) calibration_ = ReadKittiCalibration(FileIn(*options.calibration));
    if (sequence.frames.empty()) return;
    first_ = sequence.frames.begin()->first;
    frames_.resize(sequence.frames.rbegin()->first - first_ + 1);
    labels_.resize(frames_.size());
    for (std::size_t k = 0; k < frames_.size(); ++k)
      frames_[k].seconds = static_cast<double>(k) / options.rate;
    if (options.poses) AddPoses(FileIn(*options.poses), options.rate);
    for (const auto& [frame, labels] : sequence.frames) {
      for (const KittiLabel& label : labels) Observe(frame - first_, label);
    }
    if (image_.IsEmpty() && calibration_) image_ = ImageBounds(View{.calibration = *calibration_});
  }

  std::string Run(KittiTrackSummary& summary, Reporter& reporter) {
    SettleGivenIds(frames_, {}, reporter);
    std::vector<std::string> lines(frames_.size());
    for (const Track& track :
         FindTracks(frames_, {scale_.Share(scale_.min_track_score)}, Guesses::kNone, next_id_)) {
      ++summary.tracks;
      for (std::size_t k = 0; k < track.states.size(); ++k) {
        const std::optional<KittiLabel> line = LineOf(track, k);
        if (!line) continue;
        const std::size_t frame = track.first_frame + k;
        lines[frame] += FormatTrackingLine(static_cast<int>(frame) + first_, *line);
        ++summary.boxes;
        if (!track.states[k].observation) ++summary.filled;
      }
    }
    return fmt::to_string(fmt::join(lines, ""));
  }

 private:
  fs::path FileIn(const fs::path& path) const {
    return fs::is_directory(path) ? path / (sequence_.name + ".txt") : path;
  }

  void AddPoses(const fs::path& path, double rate) {
    const Trajectory trajectory = ReadPoses(path);
    const auto& [poses, seconds] = trajectory;
    // These frames have no times of their own, by which poses could be matched.
    const auto is_no_frame_step = [rate](double a, double b) {
      return std::abs((b - a) * rate - 1) > 0.4;
    };
    if (const auto odd = std::ranges::adjacent_find(seconds, is_no_frame_step);
        odd != seconds.end() && !trajectory.CountsFrames()) {
      throw InputError(
          path,
          fmt::format(
              "needs one line for each frame, but goes from {:.3f} to {:.3f} s, and --rate is {}",
              odd[0], odd[1], rate));
    }
    if (poses.size() < first_ + frames_.size()) {
      throw InputError(path, fmt::format("has {} lines, but needs one for each frame from 0 to {}",
                                         poses.size(), first_ + frames_.size() - 1));
    }
    for (std::size_t k = 0; k < frames_.size(); ++k) {
      frames_[k].world_from_upright = poses[first_ + k] * Transform(CameraFromUpright());
    }
  }

  void Observe(std::size_t frame, const KittiLabel& label) {
    const std::string& name = label.detection.class_name;
    const Box2d& outline = label.detection.box;
    if (SameClass(name, kDontCare)) return;
    if (!label.box) {
      throw InputError(
          sequence_.origin,
          fmt::format("frame {} has a line with no 3D box, which tracking needs", frame + first_));
    }
    if (!FindClass(classes_, name)) classes_.push_back(name);
    CheckClassCount();
    const LidarBox box{CameraFromUpright().transpose() * label.box->Center(), label.box->Size(),
                       YawAxes(-label.box->heading - kPi / 2)};
    const double score = scale_.Levelled(label.detection.score, box);
    frames_[frame].observations.push_back({FindClass(classes_, name).value_or(0), box,
                                           scale_.Share(score), score < scale_.min_score,
                                           label.detection.track});
    labels_[frame].push_back(&label);
    next_id_ = std::max(next_id_, IdAfter(label.detection.track));
    // KITTI's calibrations do not say how large the images are, but the boxes are cut to them.
    if (!LacksBox2d(label))
      image_ = {0, 0, std::max(image_.right, outline.right),
                std::max(image_.bottom, outline.bottom)};
  }

  void CheckClassCount() const {
    if (classes_.size() <= kMaxClasses) return;
    throw InputError(sequence_.origin,
                     fmt::format("has more classes than the limit of {}", kMaxClasses));
  }

  // Between the nearest 2D boxes of the detector's, before and after.
  Box2d DetectedOutline(const Track& track, std::size_t k) const {
    std::size_t before = k;
    std::size_t after = k;
    while (!track.states[before].observation) --before;
    while (!track.states[after].observation) ++after;
    const auto outline = [&](std::size_t i) {
      return labels_[track.first_frame + i][track.states[i].observation.value_or(0)]->detection.box;
    };
    return Between(
        outline(before), outline(after),
        after == k ? 1 : static_cast<double>(k - before) / static_cast<double>(after - before));
  }

  static Box2d Between(const Box2d& a, const Box2d& b, double share) {
    return {std::lerp(a.left, b.left, share), std::lerp(a.top, b.top, share),
            std::lerp(a.right, b.right, share), std::lerp(a.bottom, b.bottom, share)};
  }

  // Unset for a filled box that is out of the image.
  std::optional<KittiLabel> LineOf(const Track& track, std::size_t k) const {
    const TrackState& state = track.states[k];
    if (state.is_guess) return std::nullopt;
    const KittiBox box =
        ToCameraFrame(state.box, {.camera_from_lidar = Transform(CameraFromUpright())});
    Box2d outline = DetectedOutline(track, k);
    if (calibration_) {
      const Box2d whole = Projector(*calibration_).Outline(Corners(box));
      const Box2d seen = Intersection(whole, image_);
      if (seen.Area() <= kLeastFilledInImage * whole.Area() && !state.observation)
        return std::nullopt;
      if (!seen.IsEmpty())
        outline = state.observation && !outline.IsEmpty() ? Between(outline, seen, kProjectedShare)
                                                          : seen;
    }
    const std::string& name = classes_[track.class_index];
    return KittiLabel{.detection = {name == "Person_sitting" ? "Person" : name, outline,
                                    scale_.Score(track.score), track.id},
                      .alpha = ObservationAngle(box),
                      .box = box};
  }

  const BoxSequence& sequence_;
  const ScoreScale& scale_;
  std::optional<Calibration> calibration_;
  Box2d image_;
  int first_ = 0;  // The number of the first frame.
  std::vector<ObservedFrame> frames_;
  std::vector<std::vector<const KittiLabel*>> labels_;  // For each observation.
  std::vector<std::string> classes_;
  int next_id_ = 1;
};

}  // namespace
}  // namespace tracking

void KittiTrackOptions::Check() const {
  RequireInRange("--rate", rate, 0.2, 1000);
  RequireInRange("--min-score", min_score.value_or(0), -1e9, 1e9);
  RequireInRange("--min-track-score", min_track_score.value_or(0), -1e9, 1e9);
}

KittiTrackSummary TrackKittiBoxes(const KittiTrackOptions& options, Reporter& reporter) {
  options.Check();
  const std::vector<BoxSequence> sequences = ReadBoxSequences(options.boxes, options.split);
  const tracking::ScoreScale scale(sequences, options);
  reporter.Note(fmt::format(
      "A track starts at a box that scores {}, and its three best boxes must average {}",
      scale.min_score, scale.min_track_score));
  ExportFolder out(options.out, reporter);
  KittiTrackSummary summary;
  Remarks once(&reporter);
  constexpr std::string_view kTask = "Tracking sequences";
  reporter.Progress(kTask, 0, sequences.size(), "");
  for (const BoxSequence& sequence : sequences) {
    out.Write("data/" + sequence.name + ".txt",
              tracking::SequenceTracker(sequence, options, scale).Run(summary, once));
    reporter.Progress(kTask, ++summary.sequences, sequences.size(), "");
  }
  summary.spared = out.Spared();
  return summary;
}

}  // namespace frustum
