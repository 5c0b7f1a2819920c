#include "train/samples/prepare.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/random.hpp"
#include "geometry/straightening.hpp"
#include "geometry/true_object.hpp"
#include "sources/split.hpp"

namespace frustum {
namespace {

struct PreparedScene {
  SceneRecord record;
  bool lacks_image = false;  // Examples are meant to have none.
  std::vector<KittiLabel> labels;
  std::vector<TrainingObject> objects;
  std::optional<std::string> fault;
};

std::uint64_t Fingerprint(const Scan& cloud, const CameraView& view) {
  std::uint64_t sum = 0;
  for (const ViewPoint& point : view.Points()) sum += HashOf(cloud.points[point.scan_index]);
  return sum;
}

void AddExamples(const SceneTask& task, const StoreHeader& header, PreparedScene& prepared) {
  // Training draws a few hundred points at a time, so more would only fill the store.
  constexpr std::size_t kMostPoints = 700;
  for (const ExampleFrame& made : task.make_examples()) {
    const View& seen = made.frame.views.at(0);
    const CameraView view(made.frame.cloud, seen, header.near_clip);
    prepared.record.fingerprint += Fingerprint(made.frame.cloud, view);
    for (const Example& example : made.examples) {
      const std::optional<int> class_index =
          FindClass(header.classes, example.detection.class_name);
      if (!class_index) continue;
      if (auto object = ExtractExample(view, seen.calibration, example, *class_index, kMostPoints))
        prepared.objects.push_back(std::move(*object));
    }
  }
}

void AddLabelled(const SceneTask& task, const StoreHeader& header, PreparedScene& prepared) {
  std::uint64_t fingerprint = 0;
  std::size_t points = 0;
  const Frame frame = task.source->ReadFrame(task.record.id);
  for (std::size_t camera = 0; camera < frame.views.size(); ++camera) {
    const Straightening straightening(frame.views[camera]);
    const View seen = straightening.Upright(frame.views[camera]);
    std::vector<KittiLabel> labels = task.source->ReadLabels(frame.id, camera);
    for (KittiLabel& label : labels) label.detection.box = straightening.Upright(label.detection);
    const CameraView view(frame.cloud, seen, header.near_clip);

    fingerprint += Fingerprint(frame.cloud, view);
    for (const KittiLabel& label : labels) {
      for (TrainingObject& object :
           ExtractTrainingObjects(view, seen.calibration, {&label, 1}, header.classes)) {
        points += prepared.objects.emplace_back(std::move(object)).points.size();
      }
      if (points <= kMaxFrustumPointsPerScene) continue;
      throw InputError(frame.id,
                       fmt::format("its boxes together hold more points than the limit of {}",
                                   kMaxFrustumPointsPerScene));
    }
    prepared.labels.insert(prepared.labels.end(), labels.begin(), labels.end());
  }
  prepared.record.fingerprint = fingerprint;
  prepared.lacks_image = std::ranges::all_of(frame.views, &Image::IsEmpty, &View::image);
}

PreparedScene PrepareScene(const SceneTask& task, const StoreHeader& header) {
  PreparedScene prepared{.record = task.record};
  try {
    if (task.source != nullptr) AddLabelled(task, header, prepared);
    if (task.make_examples) AddExamples(task, header, prepared);
  } catch (const InputError& error) {
    prepared.fault = error.what();
  }
  return prepared;
}

void Count(const PreparedScene& scene, const StoreHeader& header, PrepareSummary& summary) {
  ++summary.scenes;
  if (scene.lacks_image) ++summary.scenes_without_image;
  for (const TrainingObject& object : scene.objects) {
    ClassCounts& counts = summary.counts[object.record.class_index];
    ++counts.frustums;
    counts.points += object.record.inside_count;
    counts.object_points +=
        std::ranges::count(std::span(object.foreground).first(object.record.inside_count), 1);
  }
  for (const KittiLabel& label : scene.labels) {
    const std::string& name = label.detection.class_name;
    if (!FindClass(header.classes, name) && !SameClass(name, kDontCare)) {
      ++summary.other_classes[name];
    }
  }
}

[[noreturn]] void FailWithoutObjects(const PrepareSummary& summary, const StoreHeader& header) {
  if (summary.scenes == 0) {
    throw Error(fmt::format("none of the {} scenes could be read", summary.skipped.size()));
  }
  throw Error(fmt::format(
      "the {} scenes hold no {} that is {} pixels high and has a point in its 3D box. {}",
      summary.scenes, fmt::join(header.classes, " or "), kMinObjectHeight,
      summary.other_classes.empty()
          ? "Are the labels in the camera frame, and is the calibration right?"
          : fmt::format("For --classes, the labels also have {}", summary.other_classes)));
}

}  // namespace

std::uint64_t HashOf(const Eigen::Vector3f& point) {
  const auto bits = [&](int axis) -> std::uint64_t {
    return std::bit_cast<std::uint32_t>(point[axis]);
  };
  return MixBits(MixBits(bits(0) << 32 | bits(1)) + bits(2));
}

std::vector<SceneRecord> ListScenes(const FrameSource& source) {
  std::optional<Split> train = source.NamedSplit("train");
  std::optional<Split> val = source.NamedSplit("val");
  std::vector<SceneRecord> scenes;
  for (const std::string& id : source.Ids()) {
    const bool for_validation = val && source.IsIn(*val, id);
    scenes.push_back({id, train ? source.IsIn(*train, id) : !for_validation, for_validation});
  }
  return scenes;
}

PrepareSummary PrepareStore(std::span<const SceneTask> tasks, const StoreHeader& header,
                            const std::filesystem::path& path, Reporter& reporter) {
  CheckClasses(header.classes);
  RequireInRange("--near-clip", header.near_clip, 0, 100);
  StoreWriter writer(path, header);
  PrepareSummary summary{.counts = std::vector<ClassCounts>(header.classes.size())};

  OrderedMap(
      "Preparing scenes", reporter, tasks.size(),
      [&](std::size_t i) { return PrepareScene(tasks[i], header); },
      [&](const PreparedScene& scene) {
        if (scene.fault) {
          reporter.WarnSkipped(
              summary.skipped.emplace_back(SkippedScene{scene.record.id, *scene.fault}));
        } else {
          writer.Add(scene.record, scene.objects);
          Count(scene, header, summary);
        }
      });

  if (std::ranges::max(summary.counts, {}, &ClassCounts::frustums).frustums == 0) {
    FailWithoutObjects(summary, header);
  }
  writer.Finish();
  if (summary.scenes_without_image > 0) {
    reporter.Note(fmt::format("{} of {} scenes have no image, so their points have no colour",
                              summary.scenes_without_image, summary.scenes));
  }
  return summary;
}

}  // namespace frustum
