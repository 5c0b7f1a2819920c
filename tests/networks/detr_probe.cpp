// detr_probe MODEL WAY IMAGE...
//
// Prints a DETR's logits and boxes as JSON, for images of one size. The ways are `engine`;
// `rounded`, which is the engine with the arithmetic of bf16; and `batch`, which is the code that a
// GPU runs.

#include <iostream>

#include <nlohmann/json.hpp>

#include "engine/rounded_matrix.hpp"
#include "formats/image/image_file.hpp"
#include "geometry/smooth_resize.hpp"
#include "train/models/detr/torch_detr.hpp"

namespace frustum {
namespace {

void Probe(const DetrFiles& files, std::string_view way, std::span<char*> paths) {
  std::vector<Image> images;
  Placement placement;
  for (const char* path : paths) {
    const Image image = ReadImage(path);
    placement = Place({image.width, image.height}, files.preprocessing.placement);
    images.push_back(ResizeSmoothly(image, placement.scaled.width, placement.scaled.height,
                                    Rounding::kTorchvision));
  }
  const auto network =
      way == "batch" ? LoadTorchDetr(files, Device())
                     : LoadEngineDetr(files, way == "rounded" ? PackWithRounding : PackInFp32);
  const std::size_t together = way == "batch" ? images.size() : 1;
  nlohmann::json found;
  for (std::size_t k = 0; k < images.size(); k += together) {
    for (const DetrOutputs& outputs :
         network->Run({{&images[k], together}, placement.canvas, files.preprocessing})) {
      found["logits"].push_back(outputs[0].values);
      found["boxes"].push_back(outputs[1].values);
    }
  }
  std::cout << found;
}

}  // namespace
}  // namespace frustum

int main(int count, char** arguments) try {
  if (count < 4) return 2;
  frustum::Probe(frustum::ReadDetrFiles(arguments[1]), arguments[2],
                 {arguments + 3, arguments + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
