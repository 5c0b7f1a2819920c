#include "propose/onnx/external_data.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The limits of Protocol Buffers, in which an ONNX file is written.
constexpr std::size_t kMaxModelBytes = std::size_t{2} << 30;
constexpr int kMaxMessageDepth = 100;

// The messages of onnx.proto that can hold a tensor.
enum class Message : std::uint8_t {
  kModel,
  kFunction,
  kGraph,
  kNode,
  kAttribute,
  kSparse,
  kTensor
};

const Message* MessageInField(Message parent, std::uint64_t number) {
  using enum Message;
  static const std::map<Message, std::map<std::uint64_t, Message>> kFields{
      {kModel, {{7, kGraph}, {25, kFunction}}},
      {kFunction, {{7, kNode}, {11, kAttribute}}},
      {kGraph, {{1, kNode}, {5, kTensor}, {15, kSparse}}},
      {kNode, {{5, kAttribute}}},
      {kAttribute,
       {{5, kTensor}, {6, kGraph}, {10, kTensor}, {11, kGraph}, {22, kSparse}, {23, kSparse}}},
      {kSparse, {{1, kTensor}, {2, kTensor}}}};
  const auto& fields = kFields.at(parent);
  return fields.contains(number) ? &fields.at(number) : nullptr;
}

// Walks through a model's messages, and gathers where its tensors are kept.
class LocationFinder {
 public:
  explicit LocationFinder(fs::path model) : model_(std::move(model)) {}

  // Each location, with the number of bytes that its file must have.
  std::map<std::string, double> Find() {
    const std::string bytes = ReadFile(model_, kMaxModelBytes);
    if (bytes.starts_with("version https://git-lfs")) {
      throw InputError(model_, "is a Git LFS pointer, not the model: run `git lfs pull`");
    }
    Walk(bytes, Message::kModel, 0);
    if (!has_graph_) Fail();
    return locations_;
  }

 private:
  [[noreturn]] void Fail() const {
    throw InputError(model_, "is cut short, damaged or not an ONNX model");
  }

  std::uint64_t TakeNumber(std::string_view& bytes) const {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes.front());
      bytes.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    Fail();
  }

  // Visits the number and the bytes of each field that is a string or a message.
  template <typename Visit>
  void ForEachField(std::string_view bytes, Visit visit) const {
    enum : std::uint8_t { kNumber = 0, kEightBytes = 1, kSized = 2, kFourBytes = 5 };
    while (!bytes.empty()) {
      const std::uint64_t tag = TakeNumber(bytes);
      std::uint64_t size = 0;
      switch (tag % 8) {
        case kNumber:
          TakeNumber(bytes);
          break;
        case kEightBytes:
          size = 8;
          break;
        case kSized:
          size = TakeNumber(bytes);
          break;
        case kFourBytes:
          size = 4;
          break;
        default:
          Fail();
      }
      if (tag < 8 || size > bytes.size()) Fail();
      if (tag % 8 == kSized) visit(tag / 8, bytes.substr(0, size));
      bytes.remove_prefix(size);
    }
  }

  void Walk(std::string_view bytes, Message message, int depth) {
    if (depth > kMaxMessageDepth) Fail();
    if (message == Message::kTensor) return ReadTensor(bytes);
    has_graph_ |= message == Message::kGraph;
    ForEachField(bytes, [&](std::uint64_t number, std::string_view field) {
      if (const Message* inner = MessageInField(message, number)) Walk(field, *inner, depth + 1);
    });
  }

  void ReadTensor(std::string_view bytes) {
    constexpr std::uint64_t kExternalData = 13;  // Pairs of a key, in field 1, and a value.
    std::multimap<std::string_view, std::string_view> entries;
    ForEachField(bytes, [&](std::uint64_t number, std::string_view entry) {
      if (number != kExternalData) return;
      std::map<std::uint64_t, std::string_view> parts;
      ForEachField(entry, [&](std::uint64_t part, std::string_view text) { parts[part] = text; });
      entries.emplace(parts[1], parts[2]);
    });
    double end = 0;
    for (const auto& [key, value] : entries) {
      if (key == "offset" || key == "length") end += ParseNumber(value).value_or(0);
    }
    for (const auto& [key, value] : entries) {
      if (key != "location") continue;
      double& needed = locations_[std::string(value)];
      needed = std::max(needed, end);
    }
  }

  fs::path model_;
  bool has_graph_ = false;
  std::map<std::string, double> locations_;
};

fs::path CheckedDataFile(const fs::path& model, const fs::path& location, double needed_bytes) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(model,
                      fmt::format("its external data {} {}", Quoted(location.native()), cause));
  };
  if (location.is_absolute() || std::ranges::count(location, fs::path("..")) > 0) {
    throw refusal("lies outside the model's folder");
  }
  std::error_code error;
  fs::path file = model.parent_path() / location;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) throw refusal("cannot be read: " + error.message());

  const fs::path real = fs::canonical(file, error);
  const fs::path folder = fs::canonical(fs::absolute(model).parent_path(), error);
  const bool is_inside = std::ranges::mismatch(folder, real).in1 == folder.end();
  // In a Hugging Face cache, the model and its data are both links into one folder of blobs.
  const bool is_beside = real.parent_path() == fs::canonical(model, error).parent_path();
  if (!is_inside && !is_beside) {
    throw refusal(fmt::format("is a link to {}, outside the model's folder", real.string()));
  }
  if (static_cast<double>(size) < needed_bytes) {
    throw refusal(fmt::format("is cut short: it has {} bytes of {:.0f}", size, needed_bytes));
  }
  return file;
}

}  // namespace

std::vector<fs::path> ListExternalData(const fs::path& model) {
  std::vector<fs::path> files;
  for (const auto& [location, bytes] : LocationFinder(model).Find()) {
    files.push_back(CheckedDataFile(model, location, bytes));
  }
  return files;
}

}  // namespace frustum
