#include "train/models/weights.hpp"

#include <algorithm>
#include <cstring>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <fmt/ranges.h>

#include "core/random.hpp"
#include "formats/weights/tensor_values.hpp"

namespace frustum {

at::Device Weights::Place() const {
  if (!device_.cuda_index) return at::kCPU;
  return {at::kCUDA, static_cast<c10::DeviceIndex>(*device_.cuda_index)};
}

at::Tensor Weights::Add(const std::string& name, const at::Tensor& values, bool has_gradient) {
  return tensors_[name] = values.to(Place()).requires_grad_(has_gradient);
}

at::Tensor Weights::AddUniform(const std::string& name, at::IntArrayRef shape, double bound) {
  std::uint64_t name_hash = 0;
  for (const unsigned char letter : name) name_hash = MixBits(name_hash + letter);
  Random random({seed_, name_hash});
  const at::Tensor values = at::empty(shape);
  std::generate_n(values.data_ptr<float>(), values.numel(),
                  [&] { return static_cast<float>(random.Symmetric(bound)); });
  return Add(name, values, true);
}

at::Tensor Weights::AddConstant(const std::string& name, std::int64_t size, double value) {
  return Add(name, at::full({size}, value, at::kFloat), true);
}

at::Tensor Weights::AddBuffer(const std::string& name, std::int64_t size, double value) {
  return Add(name, at::full({size}, value, at::kFloat), false);
}

std::vector<at::Tensor> Weights::Parameters() const {
  std::vector<at::Tensor> parameters;
  for (const auto& [name, tensor] : tensors_) {
    if (tensor.requires_grad()) parameters.push_back(tensor);
  }
  return parameters;
}

void Weights::Freeze(const std::string& prefix, bool with_buffers) {
  for (const auto& [name, tensor] : tensors_) {
    if (!name.starts_with(prefix) || !(with_buffers || tensor.requires_grad())) continue;
    tensor.requires_grad_(false);
    frozen_.insert(name);
  }
}

std::vector<at::Tensor> Weights::Buffers() const {
  std::vector<at::Tensor> buffers;
  for (const auto& [name, tensor] : tensors_) {
    if (!tensor.requires_grad() && !frozen_.contains(name)) buffers.push_back(tensor);
  }
  return buffers;
}

std::int64_t Weights::ParameterCount() const {
  std::int64_t count = 0;
  for (const at::Tensor& parameter : Parameters()) count += parameter.numel();
  return count;
}

bool Weights::AreFinite() const { return frustum::AreFinite(tensors_); }

std::vector<std::string> Weights::Names() const {
  std::vector<std::string> names;
  names.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) names.push_back(name);
  return names;
}

std::map<std::string, StoredTensor> Weights::Export() const { return frustum::Export(tensors_); }

void Weights::Import(const std::map<std::string, StoredTensor>& stored,
                     const std::vector<std::string>& names, const std::filesystem::path& origin) {
  NamedTensors targets;
  for (const std::string& name : names) targets[name] = tensors_.at(name);
  frustum::Import(stored, targets, origin);
}

bool AreFinite(const NamedTensors& tensors) {
  return std::ranges::all_of(tensors, [](const NamedTensors::value_type& entry) {
    return entry.second.isfinite().all().item<bool>();
  });
}

std::map<std::string, StoredTensor> Export(const NamedTensors& tensors) {
  std::map<std::string, StoredTensor> stored;
  for (const auto& [name, tensor] : tensors) stored[name] = StoreTensor(tensor);
  return stored;
}

void Import(const std::map<std::string, StoredTensor>& stored, const NamedTensors& targets,
            const std::filesystem::path& origin) {
  for (const auto& [name, tensor] : stored) {
    if (!targets.contains(name)) throw SpareTensor(name, origin);
  }
  for (const auto& [name, target] : targets) {
    std::vector<float> values = ReadFloats(stored, name, target.sizes().vec(), origin);
    target.detach().copy_(at::from_blob(values.data(), target.sizes()));
  }
}

StoredTensor StoreTensor(const at::Tensor& tensor) {
  const at::Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return {"F32",
          values.sizes().vec(),
          {static_cast<const char*>(values.const_data_ptr()), values.nbytes()}};
}

at::Tensor RestoreTensor(const StoredTensor& stored) {
  static const std::map<std::string, at::ScalarType> kTypes{
      {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F32", at::kFloat}, {"F64", at::kDouble}};
  if (!kTypes.contains(stored.dtype)) return {};
  const at::Tensor values = at::empty(stored.shape, kTypes.at(stored.dtype));
  if (values.numel() > 0) std::memcpy(values.data_ptr(), stored.bytes.data(), values.nbytes());
  return values.to(at::kFloat);
}

}  // namespace frustum
