#include "propose/onnx/signature.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text.hpp"

namespace frustum {
namespace {

std::string ListPorts(const std::vector<OnnxPort>& ports) {
  std::vector<std::string> items;
  for (const auto& [name, type, shape] : ports) {
    std::vector<std::string> lengths(shape.size());
    std::ranges::transform(shape, lengths.begin(), [](std::int64_t length) {
      return length < 0 ? "?" : std::to_string(length);
    });
    items.push_back(fmt::format("{} {} [{}]", Quoted(name), type, fmt::join(lengths, ", ")));
  }
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "));
}

}  // namespace

const OnnxPort* FindPort(const std::vector<OnnxPort>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &OnnxPort::name);
  return found == ports.end() ? nullptr : &*found;
}

bool HasShape(const OnnxPort& port, std::initializer_list<std::int64_t> shape) {
  return std::ranges::equal(port.shape, shape, [](std::int64_t declared, std::int64_t wanted) {
    return declared < 0 || wanted == kAnyLength || declared == wanted;
  });
}

std::optional<PixelSize> FixedSizeOf(const OnnxPort& port) {
  const std::int64_t width = port.shape.back();
  const std::int64_t height = port.shape.at(port.shape.size() - 2);
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxInputSide) return std::nullopt;
  return PixelSize{static_cast<int>(width), static_cast<int>(height)};
}

std::string MetadataOf(const OnnxSignature& model, const std::string& key) {
  return model.metadata.contains(key) ? model.metadata.at(key) : "";
}

InputError Refusal(const OnnxSignature& model, std::string_view cause) {
  return {model.file, fmt::format("{}. Inputs: {}. Outputs: {}", cause, ListPorts(model.inputs),
                                  ListPorts(model.outputs))};
}

}  // namespace frustum
