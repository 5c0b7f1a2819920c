#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace frustum {

struct StoredTensor {
  std::string dtype;  ///< As the format spells it: F32, BF16, I64 and so on.
  std::vector<std::int64_t> shape;
  std::string bytes;  ///< Row-major.

  bool operator==(const StoredTensor&) const = default;
};

/// The content of a safetensors file.
struct TensorFile {
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> metadata;
  bool is_verified = false;  ///< Whether the file that was read had a checksum that matches.
};

/// A safetensors file that is read one tensor at a time, so that it is never in memory as a whole.
class SafetensorsReader {
 public:
  /// Checks that every tensor's span fits its shape, and that the spans tile the file exactly.
  explicit SafetensorsReader(const std::filesystem::path& path);

  /// The file's metadata, and its tensors without their bytes.
  const TensorFile& Header() const { return header_; }
  /// Whether the header is as WriteSafetensors() left it.
  bool HasOwnHeader() const { return has_own_header_; }
  /// `name` must be in the header.
  StoredTensor Read(const std::string& name);

 private:
  InputFile file_;
  TensorFile header_;
  bool has_own_header_ = false;
  std::map<std::string, std::pair<std::size_t, std::size_t>> offsets_and_sizes_;
};

/// The whole file. Also checks the checksum of a file that is as WriteSafetensors() left it.
TensorFile ReadSafetensors(const std::filesystem::path& path);

/// Writes atomically, with a checksum, and syncs to the disk.
void WriteSafetensors(const std::filesystem::path& path, const TensorFile& file);

}  // namespace frustum
