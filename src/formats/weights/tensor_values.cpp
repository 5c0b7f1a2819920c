#include "formats/weights/tensor_values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <Eigen/Core>
#include <fmt/ranges.h>

#include "io/text.hpp"

namespace frustum {
namespace {

// What no float can hold becomes a NaN.
template <typename Stored>
std::vector<float> Widened(const std::string& bytes) {
  std::vector<float> values(bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored stored{};
    std::memcpy(static_cast<void*>(&stored), &bytes[i * sizeof(Stored)], sizeof(Stored));
    const auto value = static_cast<double>(stored);
    values[i] =
        std::abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value) : NAN;
  }
  return values;
}

template <>
std::vector<float> Widened<float>(const std::string& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::copy_n(bytes.data(), values.size() * sizeof(float), reinterpret_cast<char*>(values.data()));
  return values;
}

}  // namespace

std::vector<float> ReadFloats(const std::map<std::string, StoredTensor>& tensors,
                              const std::string& name, const std::vector<std::int64_t>& shape,
                              const std::filesystem::path& origin) {
  static const std::map<std::string, std::vector<float> (*)(const std::string&)> kTypes{
      {"F16", Widened<Eigen::half>},
      {"BF16", Widened<Eigen::bfloat16>},
      {"F32", Widened<float>},
      {"F64", Widened<double>}};
  const auto fail = [&](const std::string& cause) {
    return InputError(origin, fmt::format("tensor '{}' {}", name, cause));
  };
  if (!tensors.contains(name)) throw fail("is missing");
  const StoredTensor& stored = tensors.at(name);
  if (stored.shape != shape) {
    throw fail(fmt::format("has shape {}, but the network needs {}", stored.shape, shape));
  }
  if (!kTypes.contains(stored.dtype)) {
    throw fail("has type " + stored.dtype + ", not a floating-point one");
  }
  std::vector<float> values = kTypes.at(stored.dtype)(stored.bytes);
  // Zero times a value is zero, unless the value is infinite or a NaN.
  if ((Eigen::ArrayXf::Map(values.data(), std::ssize(values)) * 0).sum() != 0)
    throw fail("is not finite");
  return values;
}

InputError SpareTensor(const std::string& name, const std::filesystem::path& origin) {
  return {origin, fmt::format("has a tensor {}, which the network does not", Quoted(name))};
}

}  // namespace frustum
