#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "exports/export_job.hpp"
#include "frustum/error.hpp"

namespace frustum::exports {
namespace {

constexpr std::size_t kMostBoxesOfSample = 500;
constexpr double kLeastMovingSpeed = 0.3;  // Metres a second.

struct NuscenesClass {
  std::string_view ours;
  std::string_view name;
  bool is_tracked = false;
  // The attribute of an object that stands still, and of one that moves.
  std::string_view resting;
  std::string_view moving;
};

constexpr auto kNuscenesClasses = std::to_array<NuscenesClass>({
    {"Car", "car", true, "vehicle.parked", "vehicle.moving"},
    {"Van", "car", true, "vehicle.parked", "vehicle.moving"},
    {"Truck", "truck", true, "vehicle.parked", "vehicle.moving"},
    {"Bus", "bus", true, "vehicle.stopped", "vehicle.moving"},
    {"Trailer", "trailer", true, "vehicle.parked", "vehicle.moving"},
    {"Construction", "construction_vehicle", false, "vehicle.parked", "vehicle.moving"},
    {"Pedestrian", "pedestrian", true, "pedestrian.standing", "pedestrian.moving"},
    {"Person", "pedestrian", true, "pedestrian.standing", "pedestrian.moving"},
    {"Motorcycle", "motorcycle", true, "cycle.without_rider", "cycle.with_rider"},
    {"Motorcyclist", "motorcycle", true, "cycle.with_rider", "cycle.with_rider"},
    {"Bicycle", "bicycle", true, "cycle.without_rider", "cycle.with_rider"},
    {"Cyclist", "bicycle", true, "cycle.with_rider", "cycle.with_rider"},
    {"Cone", "traffic_cone"},
    {"Barrier", "barrier"},
});

// Null for a class that nuScenes does not score.
const NuscenesClass* NuscenesClassOf(std::string_view name) {
  const auto* found = std::ranges::find_if(kNuscenesClasses, [&](const NuscenesClass& one) {
    return SameClass(one.ours, name) || SameClass(one.name, name);
  });
  return found == kNuscenesClasses.end() ? nullptr : found;
}

// One of the two result files, with a sample on each line.
class ResultFile {
 public:
  void Add(const std::string& token, const OrderedJson& boxes) {
    samples_ +=
        fmt::format("{}\n{}:{}", samples_.empty() ? "" : ",", FormatJson(token), FormatJson(boxes));
    boxes_ += boxes.size();
  }

  std::size_t Write(const char* name, ExportJob& job) const {
    if (boxes_ == 0)
      job.reporter.Warn(fmt::format("{} has no box, and the devkit refuses such a file", name));
    job.out.Write(
        name, R"({"meta":{"use_camera":true,"use_lidar":true,"use_radar":false,"use_map":false,)"
              R"("use_external":true},"results":{)" +
                  samples_ + "\n}}\n");
    return boxes_;
  }

 private:
  std::string samples_;
  std::size_t boxes_ = 0;
};

class NuscenesWriter {
 public:
  explicit NuscenesWriter(ExportJob& job) : job_(job) {}

  std::size_t Run() {
    for (ExportSequence& sequence : job_.sequences) {
      RequireOneFrameOfReference(sequence);
      for (ExportFrame& frame : sequence.frames) AddFrame(frame);
    }
    if (!left_out_.empty()) {
      job_.reporter.Note(
          fmt::format("Boxes of classes that nuScenes lacks, left out: {}", left_out_));
    }
    if (job_.HasTracks()) {
      tracks_.Write("tracking.json", job_);
    } else {
      job_.out.Remove("tracking.json");
      job_.reporter.Note(
          job_.options.prefers_labels
              ? "The boxes have no tracks, so there is no tracking.json"
              : "The results have no tracks, so there is no tracking.json: see frustum track");
    }
    return detections_.Write("detection.json", job_);
  }

 private:
  void RequireOneFrameOfReference(const ExportSequence& sequence) const {
    const auto has_pose = [](const ExportFrame& one) {
      return one.moment.world_from_lidar.has_value();
    };
    const auto lacking = std::ranges::find_if_not(sequence.frames, has_pose);
    if (lacking == sequence.frames.end() || std::ranges::none_of(sequence.frames, has_pose)) return;
    throw InputError(
        job_.source.Facts().root,
        fmt::format("has no pose for the frame {}, but nuScenes' boxes are in the world",
                    lacking->id));
  }

  void AddFrame(ExportFrame& frame) {
    const std::string token = job_.source.SampleToken(frame.id);
    const Transform pose = frame.moment.world_from_lidar.value_or(Transform::Identity());
    std::ranges::stable_sort(frame.objects, std::greater(), &FrameObject::score);
    OrderedJson detections = OrderedJson::array();
    OrderedJson tracks = OrderedJson::array();
    for (const FrameObject& object : frame.objects) {
      const NuscenesClass* known = NuscenesClassOf(object.class_name);
      if (known == nullptr) ++left_out_[object.class_name];
      if (known == nullptr || detections.size() == kMostBoxesOfSample) continue;
      const Eigen::Quaterniond turn =
          Eigen::Quaterniond(pose.linear() * object.box.axes).normalized();
      const Eigen::Vector3d velocity =
          pose.linear() * object.velocity.value_or(Eigen::Vector3d::Zero());
      const Eigen::Vector3d& size = object.box.size;
      OrderedJson box{{"sample_token", token},
                      {"translation", Numbers(Eigen::Vector3d(pose * object.box.center))},
                      {"size", Numbers({size.y(), size.x(), size.z()})},
                      {"rotation", Numbers({turn.w(), turn.x(), turn.y(), turn.z()})},
                      {"velocity", Numbers({velocity.x(), velocity.y()})}};
      if (object.track && known->is_tracked) {
        tracks.emplace_back(box).update({{"tracking_id", fmt::to_string(*object.track)},
                                         {"tracking_name", known->name},
                                         {"tracking_score", object.score}});
      }
      const bool is_known = object.velocity && frame.moment.world_from_lidar;
      const std::string_view attribute =
          velocity.norm() < kLeastMovingSpeed ? known->resting : known->moving;
      box.update({{"detection_name", known->name},
                  {"detection_score", object.score},
                  {"attribute_name", is_known ? attribute : ""}});
      detections.push_back(std::move(box));
    }
    detections_.Add(token, detections);
    tracks_.Add(token, tracks);
    job_.Advance();
  }

  ExportJob& job_;
  ResultFile detections_;
  ResultFile tracks_;
  std::map<std::string, std::size_t> left_out_;
};

}  // namespace

std::size_t ExportToNuscenes(ExportJob& job) { return NuscenesWriter(job).Run(); }

}  // namespace frustum::exports
