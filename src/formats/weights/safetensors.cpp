#include "formats/weights/safetensors.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{2} << 30;
constexpr std::size_t kMaxHeaderBytes = std::size_t{16} << 20;
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr const char* kMetadataKey = "__metadata__";

constexpr const char* kChecksumKey = "crc32c";
// Ends the headers that frustum writes. A tool that changes the weights may copy the checksum with
// the other metadata, but pads with fewer spaces.
constexpr std::string_view kOwnPadding = "        ";

using Metadata = std::map<std::string, std::string>;

// docs/formats.md defines it.
std::string ChecksumOf(const Metadata& metadata, const TensorFile& file) {
  std::uint32_t sum = 0;
  for (const auto& [key, value] : metadata) {
    if (key != kChecksumKey) sum = Checksum(fmt::format("{}\n{}\n", key, value), sum);
  }
  for (const auto& [name, tensor] : file.tensors) {
    sum = Checksum(fmt::format("{}\n{}\n{}\n", name, tensor.dtype, fmt::join(tensor.shape, ",")),
                   sum);
    sum = Checksum(tensor.bytes, sum);
  }
  return fmt::format("{:08x}", sum);
}

struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

std::size_t ElementBytes(const std::string& dtype) {
  static const std::map<std::string, std::size_t> kSizes{
      {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"U16", 2}, {"I16", 2}, {"F16", 2}, {"BF16", 2},
      {"U32", 4},  {"I32", 4}, {"F32", 4}, {"U64", 8}, {"I64", 8}, {"F64", 8}};
  const auto found = kSizes.find(dtype);
  if (found == kSizes.end()) throw Error("unknown dtype " + Quoted(dtype));
  return found->second;
}

std::uint64_t Count(const nlohmann::json& value) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > kMaxFileBytes) {
    throw Error(fmt::format("{} is not a size within the limit", Quoted(value.dump())));
  }
  return value.get<std::uint64_t>();
}

// Fills in the tensor's type and shape, and returns where its bytes are.
Span ParseEntry(const nlohmann::json& entry, StoredTensor& tensor) {
  tensor.dtype = entry.at("dtype").get<std::string>();
  std::uint64_t bytes = ElementBytes(tensor.dtype);
  for (const nlohmann::json& side : entry.at("shape")) {
    tensor.shape.push_back(static_cast<std::int64_t>(Count(side)));
    bytes = std::min(bytes * Count(side), kMaxFileBytes + 1);
  }
  const nlohmann::json& offsets = entry.at("data_offsets");
  const Span span{Count(offsets.at(0)), Count(offsets.at(1))};
  if (span.end != span.begin + bytes) {
    throw Error(fmt::format("bytes {} to {} do not fit its type and shape", span.begin, span.end));
  }
  return span;
}

void RequireTiling(std::vector<Span> spans, std::size_t data_bytes,
                   const std::filesystem::path& path) {
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.begin, span.end); });
  std::uint64_t end = 0;
  for (const Span& span : spans) {
    if (span.begin != end) throw InputError(path, "its tensors overlap or leave a gap");
    end = span.end;
  }
  if (end != data_bytes) {
    throw InputError(path, fmt::format("is truncated or damaged: it declares {} bytes of tensors "
                                       "and holds {}",
                                       end, data_bytes));
  }
}

std::string ReadHeaderText(InputFile& file, const std::filesystem::path& path) {
  std::array<char, kLengthBytes + 1> start{};
  if (file.Size() >= start.size()) file.Read(0, start);
  if (start.back() != '{') throw InputError(path, "is not a safetensors file");
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, start.data(), kLengthBytes);
  if (header_bytes > std::min(kMaxHeaderBytes, file.Size() - kLengthBytes)) {
    throw InputError(path, fmt::format("is truncated or damaged: it declares a header of {} bytes, "
                                       "in a file of {} (the limit is {})",
                                       header_bytes, file.Size(), kMaxHeaderBytes));
  }
  std::string text(header_bytes, '\0');
  file.Read(kLengthBytes, text);
  return text;
}

}  // namespace

SafetensorsReader::SafetensorsReader(const std::filesystem::path& path)
    : file_(path, kMaxFileBytes) {
  const std::string text = ReadHeaderText(file_, path);
  has_own_header_ = text.ends_with(kOwnPadding);
  const std::size_t data_start = kLengthBytes + text.size();
  const nlohmann::json header = ParseJson(text, path);
  std::vector<Span> spans;
  for (const auto& [name, entry] : header.items()) {
    try {
      if (name == kMetadataKey) {
        if (!entry.is_null()) entry.get_to(header_.metadata);
      } else {
        const Span span = spans.emplace_back(ParseEntry(entry, header_.tensors[name]));
        offsets_and_sizes_[name] = {data_start + span.begin, span.end - span.begin};
      }
    } catch (const std::exception& error) {
      throw InputError(path, fmt::format("entry {}: {}", Quoted(name), error.what()));
    }
  }
  RequireTiling(std::move(spans), file_.Size() - data_start, path);
}

StoredTensor SafetensorsReader::Read(const std::string& name) {
  const auto [offset, size] = offsets_and_sizes_.at(name);
  StoredTensor tensor = header_.tensors.at(name);
  tensor.bytes.resize(size);
  file_.Read(offset, tensor.bytes);
  return tensor;
}

TensorFile ReadSafetensors(const std::filesystem::path& path) {
  SafetensorsReader reader(path);
  TensorFile file = reader.Header();
  for (auto& [name, tensor] : file.tensors) tensor = reader.Read(name);
  const auto stated = file.metadata.extract(kChecksumKey);
  file.is_verified = !stated.empty() && stated.mapped() == ChecksumOf(file.metadata, file);
  if (!file.is_verified && reader.HasOwnHeader() && !stated.empty()) {
    throw InputError(path, "is damaged: its checksum does not match");
  }
  return file;
}

void WriteSafetensors(const std::filesystem::path& path, const TensorFile& file) {
  // As they will be read, which is with U+FFFD for any byte that is not UTF-8.
  Metadata metadata = nlohmann::json::parse(FormatJson(file.metadata));
  metadata[kChecksumKey] = ChecksumOf(metadata, file);
  OrderedJson header{{kMetadataKey, metadata}};
  std::string data;
  for (const auto& [name, tensor] : file.tensors) {
    header[name] = {{"dtype", tensor.dtype},
                    {"shape", tensor.shape},
                    {"data_offsets", {data.size(), data.size() + tensor.bytes.size()}}};
    data += tensor.bytes;
  }
  // Padded, so that readers that map the file find the data aligned.
  std::string text = FormatJson(header).append(kOwnPadding);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::vector<std::uint64_t> length{text.size()};
  WriteFile(path, std::string(BytesOf(length)) + text + data, Durability::kSynced);
}

}  // namespace frustum
