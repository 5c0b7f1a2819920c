#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include "formats/weights/safetensors.hpp"
#include "train/models/device.hpp"

namespace frustum {

using NamedTensors = std::map<std::string, at::Tensor>;

/// A network's fp32 tensors by name: what PyTorch calls its state dict. Layers keep handles to
/// them. It stands in for torch::nn::Module, whose headers take several times as long to compile.
class Weights {
 public:
  Weights(const Device& device, std::uint64_t seed) : device_(device), seed_(seed) {}

  const Device& GetDevice() const { return device_; }
  at::Device Place() const;

  /// A parameter drawn from [-bound, bound). Its values depend on the seed and its name alone.
  at::Tensor AddUniform(const std::string& name, at::IntArrayRef shape, double bound);
  at::Tensor AddConstant(const std::string& name, std::int64_t size, double value);
  /// State that has no gradient, such as running statistics.
  at::Tensor AddBuffer(const std::string& name, std::int64_t size, double value);

  /// Keeps the parameters whose names start with `prefix` out of training, and perhaps the buffers.
  void Freeze(const std::string& prefix, bool with_buffers = false);

  const NamedTensors& Tensors() const { return tensors_; }
  /// The tensors that have gradients, sorted by name.
  std::vector<at::Tensor> Parameters() const;
  /// Those that have none, and yet change in training.
  std::vector<at::Tensor> Buffers() const;
  std::int64_t ParameterCount() const;
  bool AreFinite() const;

  std::map<std::string, StoredTensor> Export() const;
  /// Overwrites the tensors in `names`. `stored` must hold exactly those, finite and in the same
  /// shapes, in any floating-point type.
  void Import(const std::map<std::string, StoredTensor>& stored,
              const std::vector<std::string>& names, const std::filesystem::path& origin);
  std::vector<std::string> Names() const;

 private:
  at::Tensor Add(const std::string& name, const at::Tensor& values, bool has_gradient);

  Device device_;
  std::uint64_t seed_;
  NamedTensors tensors_;
  std::set<std::string> frozen_;
};

/// The type of an image network's activations.
inline at::ScalarType ActivationType(const Device& device) {
  return device.bf16 ? at::kBFloat16 : at::kFloat;
}

/// What the Weights' functions of these names do, for any tensors.
bool AreFinite(const NamedTensors& tensors);
std::map<std::string, StoredTensor> Export(const NamedTensors& tensors);
void Import(const std::map<std::string, StoredTensor>& stored, const NamedTensors& targets,
            const std::filesystem::path& origin);

/// A copy in fp32.
StoredTensor StoreTensor(const at::Tensor& tensor);

/// A copy on the CPU in fp32. Undefined if `stored` is not of a floating-point type.
at::Tensor RestoreTensor(const StoredTensor& stored);

}  // namespace frustum
