#include "pipeline/mask_runner.hpp"

#include <fmt/format.h>

#include "core/ordered_map.hpp"
#include "frustum/error.hpp"
#include "io/coco_results.hpp"
#include "io/folder_lock.hpp"
#include "io/image_file.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  std::vector<ImageObject> objects;
  std::optional<std::string> fault;
};

// An annotation file's names may be absolute or lead upwards, and must not lead out of the folder.
fs::path OverlayPath(const fs::path& out, const ImageRecord& image) {
  fs::path path = out / "overlays";
  for (const fs::path& part : fs::path(image.id).relative_path())
    path /= part == ".." ? "up" : part;
  path += ".png";
  if (std::error_code ignored; fs::equivalent(path, image.path, ignored)) {
    throw OptionError(
        fmt::format("its overlay would overwrite {}: choose another --out", path.string()));
  }
  return path;
}

}  // namespace

MaskRunSummary RunMasks(std::span<const ImageRecord> images, const ImageModel& model,
                        const MaskRunOptions& options, Reporter& reporter) {
  const FolderLock lock(options.out);
  RemoveTemporaries(options.out);
  CocoResultWriter results(options.out / "results.json", model.Categories());
  const auto work = [&](std::size_t i) {
    Image image;
    try {
      image = ReadImage(images[i]);
    } catch (const InputError& error) {
      return Outcome{.fault = error.what()};
    }
    Outcome outcome{model.Find(image, model.HasMasks())};
    if (options.draw) {
      options.draw(image, outcome.objects);
      WritePng(OverlayPath(options.out, images[i]), image);
    }
    return outcome;
  };

  constexpr std::string_view kTask = "Finding objects";
  MaskRunSummary summary;
  std::size_t done = 0;
  const auto collect = [&](const Outcome& outcome) {
    const ImageRecord& image = images[done];
    if (outcome.fault) {
      reporter.WarnSkipped(summary.skipped.emplace_back(image.id, *outcome.fault));
    } else {
      results.Add(image, outcome.objects);
      ++summary.images;
      summary.objects += outcome.objects.size();
    }
    reporter.Progress(kTask, ++done, images.size(), "");
  };
  reporter.Progress(kTask, 0, images.size(), "");
  tbb::task_arena(options.parallel_images).execute([&] {
    OrderedMap(images.size(), work, collect);
  });
  if (summary.images == 0) {
    throw Error(fmt::format("none of the {} images could be read", images.size()));
  }
  results.Finish();
  return summary;
}

}  // namespace frustum
