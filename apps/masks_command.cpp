#include <fmt/format.h>

#include "commands.hpp"
#include "propose/image_models.hpp"
#include "report/overlay.hpp"
#include "run/mask_runner.hpp"
#include "sources/split.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Each image in the network takes about a gigabyte.
constexpr int kMostParallelImages = 4;

class MasksCommand : public Command {
 public:
  void Declare(CLI::App& app) override {
    app.description(
        "Find objects and their masks in images, with a Mask R-CNN. The other detectors give only "
        "boxes.");
    app.footer("Example: frustum masks photos --model run --out results");
    app.add_option("IMAGES", images_, "A folder of images or of scenes, a COCO file, or one image")
        ->required();
    app.add_option("--model", model_,
                   "A model file, a run's folder, a torchvision state dict, or any --detector of "
                   "frustum infer")
        ->required()
        ->type_name("NAME|PATH");
    app.add_option("--out", out_, "The folder for results.json and overlays/")
        ->required()
        ->type_name("FOLDER");
    app.add_option("--split", split_, "Only these images")->type_name("FILE");
    app.add_option("--set", model_options_.assignments,
                   "Override a setting, as in image.min_size=600")
        ->type_name("KEY=VALUE");
    AddClassesFlag(app, model_options_.class_names,
                   "Names for a state dict's classes, in its order");
    app.add_option("--min-score", min_score_, "Objects that score less are written, but not drawn")
        ->capture_default_str();
    app.add_flag("--no-overlays", no_overlays_, "Write no pictures");
    app.add_option("--image-dir", source_.image_dir,
                   "Where the images are, if not in a usual place")
        ->type_name("NAME");
    AddDeviceFlags(app, device_options_);
  }

  ExitStatus Run(const Launch& launch, Reporter& reporter) override {
    RefuseOverwriting(images_, out_ / "results.json", "--out");
    ImageList list = ListImages(images_, source_, reporter);
    std::vector<ImageRecord>& images = list.images;
    std::vector<SkippedScene> skipped;
    if (split_) {
      Split split(*split_);
      std::erase_if(images, [&](const ImageRecord& image) { return !split.Claims(image.id); });
      skipped = split.Unmatched();
    }
    for (const SkippedScene& image : skipped) reporter.WarnSkipped(image);
    const ImageModelFiles files = FindImageModel(model_, reporter);
    const Device device = files.ChooseDevice(device_options_, reporter);

    MaskRunOptions options{out_, device.cuda_index ? launch.threads : kMostParallelImages};
    options.parallel_images = static_cast<int>(std::clamp<std::size_t>(
        images.size(), 1, std::min(options.parallel_images, launch.threads)));
    // The engine's threads are those of the images, and help each other when images are few.
    if (files.kind == ImageModelFiles::Kind::kDetr && device.UsesEngine())
      options.parallel_images = launch.threads;
    const int threads = launch.threads / options.parallel_images;
    const auto model = OpenImageModel(files, model_options_, device, threads, reporter);
    options.categories = list.categories;
    if (!no_overlays_) {
      options.draw = [&](Image& image, std::span<const ImageObject> objects) {
        DrawObjects(image, objects, model->Categories(), min_score_);
      };
    }
    const MaskRunSummary summary = RunMasks(images, *model, options, reporter);
    skipped.insert(skipped.end(), summary.skipped.begin(), summary.skipped.end());
    PrintResult(fmt::format("Wrote {}: {} objects in {} images; {} images skipped\n", out_.string(),
                            summary.objects, summary.images, skipped.size()));
    return DoneUnless(skipped);
  }

 private:
  fs::path images_;
  std::string model_;
  fs::path out_;
  std::optional<fs::path> split_;
  double min_score_ = 0.5;
  bool no_overlays_ = false;
  ImageModelOptions model_options_;
  ImageSourceOptions source_;
  DeviceOptions device_options_;
};

}  // namespace

std::shared_ptr<Command> MakeMasksCommand() { return std::make_shared<MasksCommand>(); }

}  // namespace frustum
