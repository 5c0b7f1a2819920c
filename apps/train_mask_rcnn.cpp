#include "formats/weights/model_hub.hpp"
#include "train/training/rcnn/mask_training.hpp"
#include "train_command.hpp"

namespace frustum {
namespace {

class TrainMaskCommand : public TrainCommand {
 public:
  void Declare(CLI::App& app) override {
    app.description("Train a Mask R-CNN.");
    app.footer(
        "Example: train_mask_rcnn --train annotations.json --init timm/resnet18.a1_in1k "
        "--config small --out run");
    DeclareSources(app, data_, "COCO annotation files, or KITTI folders with masks or labels");
    DeclareRun(app, MaskPresetNames());
    app.add_option("--init", init_,
                   "Start from this model, run or torchvision state dict, or from an ImageNet "
                   "backbone: a file, a folder, or a name such as timm/resnet50.a1_in1k")
        ->type_name("NAME|PATH");
    ImageSourceOptions& source = data_.source;
    AddClassesFlag(app, source.classes, "The classes to learn; by default the data's");
    app.add_flag("--boxes-only", source.boxes_only, "Use no masks; in a KITTI folder, its labels");
    app.add_option("--image-dir", source.image_dir, "Where the images are, if not in a usual place")
        ->type_name("NAME");
    app.add_option("--label-dir", source.label_dir, "Instead of label_2 or label_02")
        ->type_name("NAME");
  }

 private:
  TrainSummary Train(const Setup& setup, Reporter& reporter) override {
    MaskTrainingOptions options{{},           data_,         setup.out,    init_,
                                setup.device, setup.threads, setup.control};
    if (setup.config) options.config = LoadMaskConfig(*setup.config, setup.assignments);
    if (init_ && !setup.continues) options.init = FindWeights(*init_, reporter);
    return TrainMaskRcnn(options, reporter);
  }

  ImageDataOptions data_;
  std::optional<std::string> init_;
};

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  return frustum::RunProgram("train_mask_rcnn",
                             {{"", std::make_shared<frustum::TrainMaskCommand>()}}, argc, argv);
}
