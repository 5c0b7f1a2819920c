#include "run/mask_runner.hpp"

#include <set>

#include <fmt/format.h>

#include "core/angles.hpp"
#include "core/classes.hpp"
#include "core/ordered_map.hpp"
#include "formats/image/image_file.hpp"
#include "frustum/error.hpp"
#include "geometry/straightening.hpp"
#include "io/folder_lock.hpp"
#include "results/coco_results.hpp"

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
  return path += ".png";
}

// Its overlays would replace some, or be taken for images the next time.
void RefuseImageFolder(const fs::path& out, std::span<const ImageRecord> images) {
  std::set<fs::path> folders;
  for (const ImageRecord& image : images) folders.insert(fs::absolute(image.path).parent_path());
  const std::string own = out.string();
  for (const fs::path& folder : folders) {
    const std::string other = fs::weakly_canonical(folder).string();
    if (other == own || (other + '/').starts_with(own + "/overlays/")) {
      throw OptionError(fmt::format("{} holds the images: choose another --out", folder.string()));
    }
  }
}

// Results are in the pixels of the stored image.
void TurnBack(const Straightening& straightening, std::span<ImageObject> objects) {
  const Straightening back = straightening.Inverse();
  for (ImageObject& object : objects) {
    object.box = back.Upright(Detection{.box = object.box});
    if (!object.mask) continue;
    Image pixels{object.mask->Width(), object.mask->Height()};
    pixels.rgb.resize(std::size_t{3} * pixels.width * pixels.height);
    const auto at = [&](std::size_t x, std::size_t y) -> auto& {
      return pixels.rgb[3 * (y * pixels.width + x)];
    };
    object.mask->ForEachSpan([&](int x, int top, int bottom) {
      for (int y = top; y < bottom; ++y) at(x, y) = 1;
    });
    pixels = back.Upright(pixels);
    RunMask& mask = object.mask.emplace(pixels.width, pixels.height);
    for (int x = 0; x < pixels.width; ++x) {
      for (int y = 0; y < pixels.height; ++y) {
        if (at(x, y) != 0) mask.AddPixel(x, y);
      }
    }
  }
}

std::vector<Category> WithIdsOf(std::vector<Category> own, std::span<const Category> others) {
  for (Category& category : own) {
    for (const Category& other : others) {
      if (SameClass(category.name, other.name)) category.id = other.id;
    }
  }
  return own;
}

}  // namespace

MaskRunSummary RunMasks(std::span<const ImageRecord> images, const ImageModel& model,
                        const MaskRunOptions& options, Reporter& reporter) {
  const FolderLock lock(options.out);
  RefuseImageFolder(fs::canonical(options.out), images);
  RemoveTemporaries(options.out);
  CocoResultWriter results(options.out / "results.json",
                           WithIdsOf(model.Categories(), options.categories));
  const auto work = [&](std::size_t i) {
    Image image;
    int turns = 0;
    try {
      image = ReadImage(images[i], &turns);
    } catch (const InputError& error) {
      return Outcome{.fault = error.what()};
    }
    const Straightening straightening({0, 0, 1.0 * image.width, 1.0 * image.height},
                                      turns * kPi / 2);
    if (turns != 0) image = straightening.Upright(image);
    Outcome outcome{model.Find(image, model.HasMasks())};
    if (options.draw) {
      options.draw(image, outcome.objects);
      lock.RequireInPlace();
      WritePng(OverlayPath(options.out, images[i]), image);
    }
    if (turns != 0) TurnBack(straightening, outcome.objects);
    return outcome;
  };

  MaskRunSummary summary;
  std::size_t done = 0;
  const auto collect = [&](const Outcome& outcome) {
    const ImageRecord& image = images[done++];
    if (outcome.fault) {
      reporter.WarnSkipped(summary.skipped.emplace_back(image.id, *outcome.fault));
    } else {
      results.Add(image, outcome.objects);
      ++summary.images;
      summary.objects += outcome.objects.size();
    }
  };
  tbb::task_arena(options.parallel_images).execute([&] {
    OrderedMap("Finding objects", reporter, images.size(), work, collect);
  });
  if (summary.images == 0) {
    throw Error(fmt::format("none of the {} images could be read", images.size()));
  }
  lock.RequireInPlace();
  results.Finish(reporter);
  return summary;
}

}  // namespace frustum
