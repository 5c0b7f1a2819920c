#include <fmt/format.h>

#include "frustum/error.hpp"
#include "propose/detectors.hpp"
#include "run/directory_runner.hpp"
#include "train/bench/jobs.hpp"

namespace frustum {
namespace {

std::unique_ptr<FrameSource> OpenScenes(const BenchCase& given) {
  return OpenFrames(given.scratch / "scenes", {}, Needs::kScansAndLabels);
}

// Links to the case's scenes, each several times over, so that a few files make a long run.
std::filesystem::path RepeatScenes(const BenchCase& given, int repeats) {
  namespace fs = std::filesystem;
  fs::path folder = given.scratch / "repeated";
  if (fs::exists(folder)) return folder;
  for (const fs::directory_entry& file :
       fs::recursive_directory_iterator(given.scratch / "scenes/training")) {
    const fs::path place = folder / file.path().parent_path().filename();
    for (int k = 0; k < repeats && file.is_regular_file(); ++k) {
      fs::create_directories(place);
      fs::create_hard_link(file, place / fmt::format("{}{}", k, file.path().filename().string()));
    }
  }
  return folder;
}

}  // namespace

double TimeScene(const BenchCase& given) {
  const std::unique_ptr<FrameSource> source = OpenScenes(given);
  const std::vector<std::string> ids = source->Ids();
  const Frame frame = source->ReadFrame(ids[0]);
  const Labeller labeller(MakeBenchSegmenter(given), {.min_score = 0});
  // The boxes of all scenes, for their mix of sizes, as far as they hold points in this one.
  std::vector<Detection> boxes;
  for (const std::string& id : ids) {
    for (const KittiLabel& label : source->ReadLabels(id, 0)) {
      if (std::ssize(boxes) < given.batch &&
          !labeller.GetProposer().Propose(frame, {{label.detection}}).frustums.empty()) {
        boxes.push_back(label.detection);
      }
    }
  }
  if (std::ssize(boxes) < given.batch) throw Error("the simulated scenes have too few objects");
  return TimeCalls(given.options, [&] { labeller.Label(frame, {boxes}); });
}

double TimeScenes(const BenchCase& given) {
  const Labeller labeller(MakeBenchSegmenter(given), {});
  // Enough for every thread to stay busy between the pipeline's start and its end.
  const int repeats =
      given.options.device.cuda_index ? 2 * given.options.threads : given.options.threads;
  const auto source = OpenFrames(RepeatScenes(given, repeats), {}, Needs::kScansAndLabels);
  const std::vector<std::string> ids = source->Ids();
  Reporter silent;
  const std::unique_ptr<Detector> labels =
      OpenDetector({.stored = {"labels"}}, *source, ids, silent);
  const FolderLock lock(given.scratch / "out");
  const FrameWork work{.source = *source,
                       .detector = *labels,
                       .labeller = labeller,
                       .out = given.scratch / "out",
                       .lock = &lock};
  return TimeCalls(given.options, [&] { RunDirectory(work, ids, silent); }) / repeats;
}

}  // namespace frustum
