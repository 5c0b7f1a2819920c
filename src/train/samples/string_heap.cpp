#include "train/samples/string_heap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

// HDF5 calls such a heap a global heap collection. It starts with this signature and its size. Each
// entry has a number in its first two bytes and its size in the last eight of its header. Entry 0
// is the free space at the end.
constexpr std::string_view kHeapSignature("GCOL\1\0\0\0", 8);
constexpr std::size_t kHeapHeaderBytes = 16;

template <typename Value>
Value ValueAt(InputFile& file, std::size_t offset) {
  Value value = 0;
  file.Read(offset, {reinterpret_cast<char*>(&value), sizeof value});
  return value;
}

bool IsWholeHeap(InputFile& file, std::size_t start) {
  if (file.Size() - start < kHeapHeaderBytes) return false;
  const auto size = ValueAt<std::uint64_t>(file, start + 8);
  if (size < kHeapHeaderBytes || size > file.Size() - start) return false;
  const std::size_t end = start + size;
  for (std::size_t at = start + kHeapHeaderBytes; at + kHeapHeaderBytes <= end;) {
    const auto bytes = ValueAt<std::uint64_t>(file, at + 8);
    if (ValueAt<std::uint16_t>(file, at) == 0) return bytes == end - at;
    if (bytes > end - at - kHeapHeaderBytes) return false;
    at += kHeapHeaderBytes + (bytes + 7) / 8 * 8;
  }
  return true;
}

}  // namespace

// Only the strings' own entries say where the heaps are, so the whole file is searched.
void CheckStringHeaps(const std::filesystem::path& path) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
  InputFile file(path, SIZE_MAX);
  std::string piece;
  for (std::size_t offset = 0; offset < file.Size(); offset += kPieceBytes) {
    piece.resize(std::min(file.Size() - offset, kPieceBytes + kHeapSignature.size() - 1));
    file.Read(offset, piece);
    for (std::size_t at = 0; (at = piece.find(kHeapSignature, at)) != piece.npos; ++at) {
      if (!IsWholeHeap(file, offset + at))
        throw Error(fmt::format("it is damaged among its names, after byte {}", offset + at));
    }
  }
}

}  // namespace frustum
