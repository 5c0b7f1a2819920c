#include <fmt/format.h>

#include "formats/cloud/binary_cloud.hpp"
#include "formats/cloud/point_times.hpp"
#include "formats/cloud/scan_readers.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCloudLineBytes = std::size_t{1} << 16;

// Not through PCL, which takes a word that is no number for 0, and names no line.
void DecodeText(const CloudHeader& header, std::string_view text, const fs::path& path,
                StoredCloud& stored) {
  std::vector<std::size_t> first_words{0};
  for (const CloudField& field : header.fields) {
    first_words.push_back(first_words.back() + field.count);
  }
  const std::optional<std::size_t> time = FindTimeField(header.fields);
  std::size_t entries = 0;
  std::size_t points = 0;
  ForEachLineOf(text, path, [&](const TextLine& line) {
    if (line.number <= header.lines || entries++ < header.entries_before) return;
    if (points == header.points) {
      if (entries <= header.entries_before + points + header.entries_after) return;
      line.Fail(fmt::format("goes on after the {} points that its header declares", points));
    }
    if (line.words.size() != first_words.back()) {
      line.Fail(fmt::format("has {} values, but the header declares {} for a point",
                            line.words.size(), first_words.back()));
    }
    for (std::size_t place = 0; place < header.wanted.size(); ++place) {
      const std::size_t field = header.wanted[place];
      const std::optional<double> value = ParseNumber(line.words[first_words[field]]);
      SetCloudValue(stored.cloud, points, place,
                    value ? *value : line.Number(first_words[field], header.fields[field].name));
    }
    if (time) stored.times.push_back(ParseNumber(line.words[first_words[*time]]).value_or(NAN));
    ++points;
  });
  if (points < header.points) {
    throw InputError(path, fmt::format("ends after {} of its {} points: it is truncated", points,
                                       header.points));
  }
}

}  // namespace

StoredCloud ReadCloudFile(const fs::path& path, const ScanFormat& format) {
  std::string file = ReadFile(path, kMaxCloudBytes);
  // Only a text editor leaves a byte-order mark.
  if (HasByteOrderMark(file)) file = NormalizeText(std::move(file), path, kMaxCloudLineBytes);
  const bool is_ply = LowerExtension(path) == ".ply";
  const CloudHeader header =
      is_ply ? ParsePlyHeader(file, format, path) : ParsePcdHeader(file, format, path);

  StoredCloud stored = StoredCloud::For(header.points, header.fields, header.wanted);
  if (header.encoding == CloudHeader::Encoding::kText) {
    DecodeText(header, NormalizeText(std::move(file), path, kMaxCloudLineBytes), path, stored);
  } else {
    (is_ply ? DecodePlyBody : DecodePcdBody)(header, std::string_view(file).substr(header.bytes),
                                             path, stored);
  }
  return stored;
}

}  // namespace frustum
