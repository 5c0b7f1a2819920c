#include "propose/onnx/model_inputs.hpp"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "geometry/smooth_resize.hpp"
#include "propose/onnx/opencv_resize.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

constexpr std::string_view kMaskPort = "pixel_mask";
constexpr std::int64_t kMaxFixedBatch = 256;

std::vector<float> ResizedValues(const Image& image, PixelSize size, Resize resize) {
  if (resize == Resize::kPyTorch || resize == Resize::kSmoothPyTorch) {
    const Smoothing smoothing = resize == Resize::kPyTorch ? Smoothing::kOff : Smoothing::kOn;
    return ResizeUnrounded(image, size.width, size.height, smoothing);
  }
  const Rounding rounding = resize == Resize::kPillow ? Rounding::kPillow : Rounding::kTorchvision;
  const Image resized = resize == Resize::kOpenCv
                            ? ResizeLikeOpenCv(image, size.width, size.height)
                            : ResizeSmoothly(image, size.width, size.height, rounding);
  return {resized.rgb.begin(), resized.rgb.end()};
}

// Sets the image's part of a plane of the canvas to `value_of(the pixel's index in the image)`.
template <typename ValueOf>
void FillImagePart(FloatTensor& tensor, std::ptrdiff_t plane, const Placement& placement,
                   ValueOf value_of) {
  const auto [width, height] = placement.canvas;
  std::ptrdiff_t pixel = 0;
  for (int y = 0; y < placement.scaled.height; ++y) {
    float* out = &tensor.values[(plane * height + placement.top + y) * width + placement.left];
    for (int x = 0; x < placement.scaled.width; ++x) out[x] = value_of(pixel++);
  }
}

FloatTensor PixelTensor(const Image& image, const Preprocessing& how, const Placement& placement) {
  const auto [width, height] = placement.canvas;
  const std::vector<float> rgb = ResizedValues(image, placement.scaled, how.resize);
  FloatTensor tensor{{1, 3, height, width},
                     std::vector<float>(std::size_t{3} * height * width, how.padding)};
  for (int k = 0; k < 3; ++k) {
    FillImagePart(tensor, k, placement,
                  [&](std::ptrdiff_t pixel) { return how.ValueOf(rgb[3 * pixel + k], k); });
  }
  return tensor;
}

FloatTensor MaskTensor(const OnnxPort& port, const Placement& placement) {
  // Some exports fix the mask's size but not the image's. They scale the mask themselves.
  const PixelSize size = FixedSizeOf(port).value_or(placement.canvas);
  const bool is_padded = size == placement.canvas && size != placement.scaled;
  FloatTensor tensor{
      {1, size.height, size.width},
      std::vector<float>(static_cast<std::size_t>(size.height) * size.width, is_padded ? 0 : 1)};
  if (is_padded) FillImagePart(tensor, 0, placement, [](std::ptrdiff_t) { return 1.0F; });
  return tensor;
}

bool IsImagePort(const OnnxPort& port) {
  return port.type.starts_with("float") &&
         HasShape(port, {kAnyLength, 3, kAnyLength, kAnyLength}) && port.shape[0] != 0 &&
         port.shape[0] <= kMaxFixedBatch &&
         (FixedSizeOf(port) || (port.shape[2] < 0 && port.shape[3] < 0));
}

bool IsSidePort(const OnnxPort& port) {
  return (port.name == kMaskPort && port.shape.size() == 3) ||
         (port.name == kSizesPort && HasShape(port, {kAnyLength, 2}));
}

}  // namespace

const OnnxPort& ImagePortOf(const OnnxSignature& model) {
  const auto image = std::ranges::find_if(model.inputs, IsImagePort);
  if (image == model.inputs.end() ||
      std::ranges::count_if(model.inputs, IsSidePort) + 1 != std::ssize(model.inputs)) {
    throw Refusal(model,
                  "does not take one floating-point image of shape [batch, 3, height, width]");
  }
  return *image;
}

std::vector<FloatTensor> MakeInputs(const OnnxSignature& model, const Image& image,
                                    const Preprocessing& preprocessing,
                                    const Placement& placement) {
  const OnnxPort& image_port = ImagePortOf(model);
  std::vector<FloatTensor> inputs;
  for (const OnnxPort& port : model.inputs) {
    const auto [width, height] = placement.canvas;
    FloatTensor& tensor = inputs.emplace_back(
        &port == &image_port ? PixelTensor(image, preprocessing, placement)
        : port.name == kMaskPort
            ? MaskTensor(port, placement)
            // So that the boxes come in the canvas's pixels.
            : FloatTensor{{1, 2}, {static_cast<float>(width), static_cast<float>(height)}});
    const std::size_t size = tensor.values.size();
    tensor.shape[0] = std::max<std::int64_t>(image_port.shape[0], 1);
    tensor.values.resize(size * tensor.shape[0]);
    for (std::size_t i = size; i < tensor.values.size(); ++i) {
      tensor.values[i] = tensor.values[i - size];
    }
  }
  return inputs;
}

}  // namespace frustum
