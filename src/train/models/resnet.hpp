#pragma once

#include <array>
#include <string>
#include <vector>

#include "train/models/conv.hpp"

namespace frustum {

/// A ResNet (He et al. 2016) without its classifier. Its tensors have torchvision's names.
class ResNet {
 public:
  static constexpr int kStages = 4;

  struct Shape {
    std::array<std::int64_t, kStages> widths{};  ///< Of each stage's output.
    std::array<int, kStages> blocks{};
    bool has_bottlenecks = true;
  };

  /// `prefix` starts the name of each tensor. The name in `norm` is not used.
  ResNet(ConvStore& store, const std::string& prefix, const Shape& shape, const Conv::Norm& norm);

  /// The first stage's input, at a quarter of the images' size.
  at::Tensor Stem(const at::Tensor& images, Mode mode) const;
  /// Each stage but the first halves the size. The first may overwrite its input.
  at::Tensor Stage(int index, at::Tensor x, Mode mode) const;

 private:
  struct Block {
    std::vector<const Conv*> layers;
    const Conv* shortcut = nullptr;

    Block(ConvStore& store, const std::string& name, const Conv::Shape& shape, bool is_bottleneck,
          const Conv::Norm& norm);
    at::Tensor Forward(const at::Tensor& x, Mode mode) const;
  };

  const Conv* stem_;
  std::array<std::vector<Block>, kStages> stages_;
};

}  // namespace frustum
