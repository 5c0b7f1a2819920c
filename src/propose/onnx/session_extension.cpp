#include <algorithm>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>
#include <onnxruntime_cxx_api.h>
#include <tensor_places.pb.h>

#include "frustum/error.hpp"
#include "propose/onnx/session.hpp"

namespace frustum {
namespace {

// Calls `visit` with a value of the type and with its name. Does nothing for other types.
template <typename Visit>
bool VisitType(ONNXTensorElementDataType type, Visit visit) {
  const auto visit_if_same = [&]<typename Value>(Value value, std::string_view name) {
    if (Ort::TypeToTensorType<Value>::type != type) return false;
    visit(value, name);
    return true;
  };
  return visit_if_same(float{}, "float32") || visit_if_same(Ort::Float16_t(), "float16") ||
         visit_if_same(double{}, "float64") || visit_if_same(std::int64_t{}, "int64") ||
         visit_if_same(std::int32_t{}, "int32") || visit_if_same(std::uint8_t{}, "uint8") ||
         visit_if_same(bool{}, "bool");
}

// ONNX Runtime's own logger would print. What matters of its messages also comes as exceptions.
void IgnoreLog(void* /*context*/, OrtLoggingLevel /*severity*/, const char* /*category*/,
               const char* /*logger*/, const char* /*place*/, const char* /*message*/) {}

Ort::Env QuietEnvironment() {
  Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "frustum", IgnoreLog, nullptr);
  environment.DisableTelemetryEvents();
  return environment;
}

// The data must outlive the options.
Ort::SessionOptions OptionsFor(std::map<std::string, std::string>& data_by_location, int threads) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads);
  // Between runs, the cores belong to the rest of the pipeline.
  options.AddConfigEntry("session.force_spinning_stop", "1");
  std::vector<std::string> locations;
  std::vector<char*> contents;
  std::vector<std::size_t> sizes;
  for (auto& [location, bytes] : data_by_location) {
    locations.push_back(location);
    contents.push_back(bytes.data());
    sizes.push_back(bytes.size());
  }
  if (!locations.empty())
    options.AddExternalInitializersFromFilesInMemory(locations, contents, sizes);
  return options;
}

OnnxPort PortOf(std::string name, const Ort::TypeInfo& info) {
  OnnxPort port{std::move(name), "other"};
  if (info.GetONNXType() != ONNX_TYPE_TENSOR) return port;
  const auto tensor = info.GetTensorTypeAndShapeInfo();
  port.shape = tensor.GetShape();
  VisitType(tensor.GetElementType(), [&](auto, std::string_view type) { port.type = type; });
  return port;
}

InputError Failure(const std::filesystem::path& file, std::string_view step,
                   const Ort::Exception& error) {
  std::string cause = error.what();
  std::ranges::replace(cause, '\n', ' ');
  return {file, fmt::format("ONNX Runtime cannot {} it: {:.600}", step, cause)};
}

class CpuSession : public OnnxSession {
 public:
  CpuSession(const std::filesystem::path& file, const Ort::SessionOptions& options)
      : session_(environment_, file.c_str(), options), signature_{file} {
    for (const std::string& name : session_.GetInputNames()) {
      signature_.inputs.push_back(
          PortOf(name, session_.GetInputTypeInfo(signature_.inputs.size())));
    }
    for (const std::string& name : session_.GetOutputNames()) {
      signature_.outputs.push_back(
          PortOf(name, session_.GetOutputTypeInfo(signature_.outputs.size())));
    }
    const Ort::AllocatorWithDefaultOptions allocator;
    const Ort::ModelMetadata metadata = session_.GetModelMetadata();
    for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator)) {
      signature_.metadata[key.get()] =
          metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get();
    }
  }

  const OnnxSignature& Signature() const override { return signature_; }

  std::vector<FloatTensor> Run(const std::vector<FloatTensor>& inputs,
                               const std::vector<std::string>& outputs) const override try {
    std::vector<const char*> input_names(inputs.size());
    std::vector<Ort::Value> values;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      input_names[k] = signature_.inputs.at(k).name.c_str();
      values.push_back(ToValue(inputs[k], k));
    }
    std::vector<const char*> output_names(outputs.size());
    std::ranges::transform(outputs, output_names.begin(), &std::string::c_str);
    values = session_.Run(Ort::RunOptions(), input_names.data(), values.data(), values.size(),
                          output_names.data(), output_names.size());
    std::vector<FloatTensor> tensors(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) tensors[k] = FromValue(values[k], outputs[k]);
    return tensors;
  } catch (const Ort::Exception& error) {
    throw Failure(signature_.file, "run", error);
  }

 private:
  InputError WrongType(const std::string& port) const {
    return {signature_.file, fmt::format("'{}' has a type that frustum does not read", port)};
  }

  Ort::Value ToValue(const FloatTensor& tensor, std::size_t input) const {
    const auto type = session_.GetInputTypeInfo(input).GetTensorTypeAndShapeInfo().GetElementType();
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                                tensor.shape.data(), tensor.shape.size(), type);
    const auto fill = [&]<typename Value>(Value, std::string_view) {
      std::ranges::transform(tensor.values, value.GetTensorMutableData<Value>(),
                             [](float number) { return static_cast<Value>(number); });
    };
    if (!VisitType(type, fill)) throw WrongType(signature_.inputs[input].name);
    return value;
  }

  FloatTensor FromValue(const Ort::Value& value, const std::string& name) const {
    const auto info = value.GetTensorTypeAndShapeInfo();
    FloatTensor tensor{info.GetShape(), std::vector<float>(info.GetElementCount())};
    const auto fill = [&]<typename Value>(Value, std::string_view) {
      const auto* data = value.GetTensorData<Value>();
      std::transform(data, data + tensor.values.size(), tensor.values.begin(),
                     [](Value number) { return static_cast<float>(number); });
    };
    if (!VisitType(info.GetElementType(), fill)) throw WrongType(name);
    return tensor;
  }

  Ort::Env environment_ = QuietEnvironment();  // ONNX Runtime shares one among all sessions.
  mutable Ort::Session session_;
  OnnxSignature signature_;
};

std::unique_ptr<OnnxSession> OpenSession(const std::filesystem::path& file,
                                         std::map<std::string, std::string> data_by_location,
                                         int threads) try {
  return std::make_unique<CpuSession>(file, OptionsFor(data_by_location, threads));
} catch (const Ort::Exception& error) {
  throw Failure(file, "load", error);
}

void GatherPlaces(const google::protobuf::Message& message, std::vector<TensorPlace>& places) {
  if (const auto* tensor = dynamic_cast<const tensor_places::Tensor*>(&message)) {
    TensorPlace& place = places.emplace_back();
    for (const auto& entry : tensor->external_data()) place.emplace(entry.key(), entry.value());
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    for (int k = 0; k < reflection.FieldSize(message, field); ++k) {
      GatherPlaces(reflection.GetRepeatedMessage(message, field, k), places);
    }
  }
}

std::vector<TensorPlace> ListTensorPlaces(const std::string& bytes,
                                          const std::filesystem::path& file) {
  tensor_places::Model model;
  if (!model.ParseFromString(bytes) || model.graph().empty()) {
    throw InputError(file, "is cut short, damaged or not an ONNX model");
  }
  std::vector<TensorPlace> places;
  GatherPlaces(model, places);
  return places;
}

}  // namespace

const void* FrustumExtension() {
  static constexpr OnnxRuntime kRuntime{OpenSession, ListTensorPlaces};
  return &kRuntime;
}

}  // namespace frustum
