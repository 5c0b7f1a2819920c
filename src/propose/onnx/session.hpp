#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/float_tensor.hpp"
#include "io/extensions.hpp"

// A session is an ONNX model that ONNX Runtime has loaded. This header is free of that library.

namespace frustum {

/// An input or an output, as the model declares it.
struct OnnxPort {
  std::string name;
  std::string type;                 ///< Such as "float32".
  std::vector<std::int64_t> shape;  ///< With -1 for a length that is not fixed.
};

/// What a model says about itself.
struct OnnxSignature {
  std::filesystem::path file;
  std::vector<OnnxPort> inputs;
  std::vector<OnnxPort> outputs;
  std::map<std::string, std::string> metadata;
};

class OnnxSession {
 public:
  virtual ~OnnxSession() = default;
  virtual const OnnxSignature& Signature() const = 0;
  /// Takes a tensor for each input, in their order, and returns the named outputs. It converts
  /// the values to and from each port's own type. Safe to call from several threads.
  virtual std::vector<FloatTensor> Run(const std::vector<FloatTensor>& inputs,
                                       const std::vector<std::string>& outputs) const = 0;
};

/// Where a tensor's data is kept: its `location`, `offset` and `length`. Empty inside the model.
using TensorPlace = std::multimap<std::string, std::string>;

struct OnnxRuntime {
  static constexpr Extension kExtension{"onnx", "ONNX Runtime", "FRUSTUM_WITH_ONNX"};

  /// A session on the CPU, each run of which uses this many threads. It is given the content of the
  /// external data, since ONNX Runtime itself would not follow all of a model cache's links.
  std::unique_ptr<OnnxSession> (*open)(const std::filesystem::path& file,
                                       std::map<std::string, std::string> data_by_location,
                                       int threads);
  /// The place of each tensor in the bytes of a model's file. Opens no other file.
  std::vector<TensorPlace> (*list_tensor_places)(const std::string& bytes,
                                                 const std::filesystem::path& file);
};

}  // namespace frustum
