// onnx_probe find MODEL [IMAGE | KEY=VALUE | --class NAME | --size N]...
// onnx_probe resize opencv|pillow|torchvision IMAGE WIDTH HEIGHT OUT
//
// Lets the Python tests compare ONNX detectors with their own packages. The first form prints, as
// JSON, what a detector says about itself and finds in the images. The second writes a PNG file.

#include <iostream>
#include <span>

#include "formats/image/image_file.hpp"
#include "frustum/error.hpp"
#include "geometry/smooth_resize.hpp"
#include "io/json.hpp"
#include "propose/onnx/onnx_detector.hpp"
#include "propose/onnx/opencv_resize.hpp"

namespace frustum {
namespace {

struct MessageList : Reporter {
  void Note(std::string_view message) override { messages.emplace_back(message); }
  void Warn(std::string_view message) override { messages.emplace_back(message); }

  std::vector<std::string> messages;
};

void ProbeDetector(std::span<const std::string> arguments) {
  ImageModelOptions options;
  std::vector<Image> images;
  for (std::size_t k = 1; k < arguments.size(); ++k) {
    const std::string& argument = arguments[k];
    if (argument == "--class") {
      options.class_names.push_back(arguments[++k]);
    } else if (argument == "--size") {
      options.size = std::stoi(arguments[++k]);
    } else if (HasExtension(argument, kImageExtensions)) {
      images.push_back(ReadImage(argument));
    } else {
      options.assignments.push_back(argument);
    }
  }
  MessageList reporter;
  const auto detector = LoadOnnxDetector(arguments[0], options, /*threads=*/1, reporter);
  OrderedJson out{{"messages", reporter.messages}, {"files", FilesOfOnnxDetector(arguments[0])}};
  for (const auto& [name, id] : detector->Categories()) out["names"][std::to_string(id)] = name;

  std::vector<const Image*> batch(images.size());
  for (std::size_t k = 0; k < images.size(); ++k) batch[k] = &images[k];
  for (const std::vector<ImageObject>& objects : detector->FindAll(batch)) {
    OrderedJson rows = OrderedJson::array();
    for (const ImageObject& object : objects) {
      const auto [left, top, right, bottom] = object.box;
      rows.push_back(
          {left, top, right, bottom, object.score, detector->Categories().at(object.category).id});
    }
    out["boxes"].push_back(rows);
  }
  std::cout << FormatJson(out) << '\n';
}

void ProbeResize(std::span<const std::string> arguments) {
  const Image image = ReadImage(arguments[1]);
  const int width = std::stoi(arguments[2]);
  const int height = std::stoi(arguments[3]);
  const Rounding rounding = arguments[0] == "pillow" ? Rounding::kPillow : Rounding::kTorchvision;
  WritePng(arguments[4], arguments[0] == "opencv" ? ResizeLikeOpenCv(image, width, height)
                                                  : ResizeSmoothly(image, width, height, rounding));
}

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) try {
  if (argc < 3) return 3;
  const std::vector<std::string> arguments(argv + 2, argv + argc);
  (std::string_view(argv[1]) == "resize" ? frustum::ProbeResize
                                         : frustum::ProbeDetector)(arguments);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  if (dynamic_cast<const frustum::InputError*>(&error) != nullptr) return 1;
  return dynamic_cast<const frustum::OptionError*>(&error) != nullptr ? 2 : 3;
}
