#include <fmt/format.h>

#include "frustum/error.hpp"
#include "label/object_finder.hpp"
#include "run/directory_runner.hpp"
#include "sim/kitti_dataset.hpp"
#include "train/bench/jobs.hpp"

namespace frustum {
namespace {

std::unique_ptr<FrameSource> OpenScenes(const BenchCase& given) {
  return OpenFrames(given.scratch / "scenes", {}, Needs::kScansAndLabels);
}

// Reads the scene that an id starts with, so that a few files make a long run.
class RepeatedScenes : public FrameReader, public Detector {
 public:
  explicit RepeatedScenes(const FrameSource& source) : source_(source) {}
  bool NeedsPixels() const override { return false; }
  Frame ReadFrame(const std::string& id) const override { return ReadFrameRows(id, {}); }
  Frame ReadFrameRows(const std::string& id, const RowChoice& choose) const override {
    Frame frame = source_.ReadFrameRows(Stem(id), choose);
    frame.id = id;
    return frame;
  }
  std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const override {
    return source_.ReadLabels(Stem(id), camera);
  }
  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& /*view*/) const override {
    return source_.ReadTrueBoxes(Stem(id), camera);
  }

 private:
  static std::string Stem(const std::string& id) { return id.substr(0, id.find('-')); }

  const FrameSource& source_;
};

}  // namespace

double TimeScene(const BenchCase& given) {
  const std::unique_ptr<FrameSource> source = OpenScenes(given);
  const std::vector<std::string> ids = source->Ids();
  const Frame frame = source->ReadFrame(ids[0]);
  const std::unique_ptr<Segmenter> segmenter = MakeBenchSegmenter(given);
  const CutOptions cut{segmenter->Classes(), segmenter->NearClip(), segmenter->Margin()};
  // The boxes of all scenes, for their mix of sizes, as far as they hold points in this one.
  std::vector<Detection> boxes;
  for (const std::string& id : ids) {
    for (const KittiLabel& label : source->ReadLabels(id, 0)) {
      if (std::ssize(boxes) < given.batch &&
          !CutFrustums(frame, {{label.detection}}, cut).frustums.empty()) {
        boxes.push_back(label.detection);
      }
    }
  }
  if (std::ssize(boxes) < given.batch) throw Error("the simulated scenes have too few objects");
  return TimeCalls(given.options,
                   [&] { FindObjects(frame, {boxes}, *segmenter, {.min_score = 0}); });
}

double TimeScenes(const BenchCase& given) {
  const std::unique_ptr<FrameSource> source = OpenScenes(given);
  const RepeatedScenes scenes(*source);
  const std::unique_ptr<Segmenter> segmenter = MakeBenchSegmenter(given);
  // Enough for every thread to stay busy between the pipeline's start and its end.
  const int repeats =
      given.options.device.cuda_index ? 2 * given.options.threads : given.options.threads;
  std::vector<std::string> ids;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (const std::string& id : source->Ids()) ids.push_back(fmt::format("{}-{}", id, repeat));
  }
  Reporter silent;
  return TimeCalls(given.options,
                   [&] {
                     RunDirectory(scenes, ids, scenes, *segmenter,
                                  {.out = given.scratch / "out", .assembly = {.nms_iou = 1}},
                                  silent);
                   }) /
         repeats;
}

}  // namespace frustum
