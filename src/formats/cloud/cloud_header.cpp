#include "formats/cloud/cloud_header.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using Encoding = CloudHeader::Encoding;

// By preference.
constexpr std::array kIntensityNames{"intensity",    "scalar_intensity",    "i",
                                     "reflectivity", "scalar_reflectivity", "remission",
                                     "reflectance",  "scalar_reflectance"};

// The text up to the end of the line that starts with `last_key`.
std::string CutHeader(std::string_view file, std::string_view last_key, const fs::path& origin,
                      CloudHeader& header) {
  const std::string_view head = file.substr(0, kMaxCloudHeaderBytes);
  // A binary body may start with a line feed, which is then not the second half of a line end.
  const std::size_t first_end = std::min(head.find_first_of("\r\n"), head.size());
  const bool has_crlf = head.substr(first_end).starts_with("\r\n");
  for (std::size_t start = 0; start < head.size(); start = header.bytes) {
    const std::size_t end = std::min(head.find_first_of("\r\n", start), head.size());
    header.bytes = std::min(end + (has_crlf && head.substr(end, 2) == "\r\n" ? 2 : 1), head.size());
    const std::vector<std::string_view> words = SplitAt(head.substr(start, end - start), " \t");
    if (!words.empty() && Lowered(words[0]) == Lowered(last_key)) {
      return NormalizeText(std::string(head.substr(0, header.bytes)), origin, SIZE_MAX);
    }
  }
  throw InputError(origin, file.empty() ? "is empty: it has not even a header"
                                        : fmt::format("has no {} line in its first {} bytes: it is "
                                                      "truncated, or of another format",
                                                      last_key, head.size()));
}

std::size_t ParseCount(const TextLine& line, std::size_t index, std::size_t limit) {
  const std::optional<double> value = index < line.words.size() && IsDigits(line.words[index])
                                          ? ParseNumber(line.words[index])
                                          : std::nullopt;
  if (!value) line.Fail(fmt::format("{} needs a whole number", Quoted(line.words[0])));
  if (*value > static_cast<double>(limit)) {
    line.Fail(fmt::format("declares {}, over the limit of {}", Quoted(line.words[index]), limit));
  }
  return static_cast<std::size_t>(*value);
}

void CheckSize(const CloudHeader& header, std::size_t file_bytes, const fs::path& origin) {
  const std::size_t body = file_bytes - header.bytes;
  const std::size_t unpacked = header.points * header.PointBytes();
  // A number and its space take two bytes. LZF makes at most 264 bytes of three.
  const std::size_t least = header.encoding == Encoding::kText     ? header.points * 5
                            : header.encoding == Encoding::kBinary ? unpacked
                                                                   : unpacked / 88;
  if (body < least + header.entries_before + header.entries_after) {
    throw InputError(origin,
                     fmt::format("declares {} points of {} bytes, but has only {} bytes after its "
                                 "header: it is truncated, or the header is wrong",
                                 header.points, header.PointBytes(), body));
  }
  if (header.encoding == Encoding::kCompressed && unpacked > kMaxCloudBytes) {
    throw InputError(
        origin, fmt::format("unpacks to {} bytes, over the limit of {}", unpacked, kMaxCloudBytes));
  }
}

// SIZE, TYPE or COUNT.
void ReadPcdColumns(const TextLine& line, std::string_view key, std::vector<CloudField>& fields) {
  if (line.words.size() != fields.size() + 1) {
    line.Fail(fmt::format("has {} values, but there are {} FIELDS before it", line.words.size() - 1,
                          fields.size()));
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (key == "size") fields[i].size = ParseCount(line, i + 1, 8);
    if (key == "count") fields[i].count = ParseCount(line, i + 1, 1 << 16);
    if (key != "type") continue;
    const std::size_t type = std::string_view("fui").find(Lowered(line.words[i + 1]));
    if (type > 2) line.Fail("a TYPE must be F, U or I, not " + Quoted(line.words[i + 1]));
    fields[i].type = "FUI"[type];
  }
}

Encoding ParseEncoding(const TextLine& line) {
  const std::string name = line.words.size() < 2 ? "" : Lowered(line.words[1]);
  if (name == "ascii") return Encoding::kText;
  if (name == "binary_compressed" && Lowered(line.words[0]) == "data") return Encoding::kCompressed;
  if (name == "binary" || name == "binary_little_endian" || name == "binary_big_endian") {
    return Encoding::kBinary;
  }
  line.Fail("has the unknown encoding " + Quoted(name));
}

CloudField ParsePlyProperty(const TextLine& line) {
  static const std::map<std::string_view, std::pair<char, std::size_t>> kTypes{
      {"char", {'I', 1}},  {"int8", {'I', 1}},    {"uchar", {'U', 1}},  {"uint8", {'U', 1}},
      {"short", {'I', 2}}, {"int16", {'I', 2}},   {"ushort", {'U', 2}}, {"uint16", {'U', 2}},
      {"int", {'I', 4}},   {"int32", {'I', 4}},   {"uint", {'U', 4}},   {"uint32", {'U', 4}},
      {"float", {'F', 4}}, {"float32", {'F', 4}}, {"double", {'F', 8}}, {"float64", {'F', 8}}};
  const auto type = line.words.size() < 3 ? kTypes.end() : kTypes.find(line.words[1]);
  if (type == kTypes.end()) line.Fail("a vertex's property must be one number of a PLY type");
  return {std::string(line.words[2]), type->second.first, type->second.second};
}

}  // namespace

std::vector<std::size_t> FindWantedFields(std::span<const CloudField> fields,
                                          const ScanFormat& format, const fs::path& origin) {
  std::vector<std::string> names;
  std::vector<std::string> spelt;
  for (const CloudField& field : fields) {
    names.push_back(field.count == 0 ? "" : Lowered(field.name));
    if (spelt.size() < 40) spelt.push_back(Quoted(field.name));
  }
  std::vector<std::size_t> wanted;
  const auto has = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  const auto add = [&](const std::string& name) {
    if (has(name)) wanted.push_back(std::ranges::find(names, name) - names.begin());
    return has(name);
  };
  if (!add("x") || !add("y") || !add("z")) {
    throw InputError(
        origin, fmt::format("needs the fields x, y and z, but has {}", fmt::join(spelt, ", ")));
  }
  if (!format.intensity_field.empty()) {
    if (add(Lowered(format.intensity_field)) || format.intensity_field == "none") return wanted;
    throw InputError(origin, fmt::format("has no field {} for the intensity, but {}",
                                         Quoted(format.intensity_field), fmt::join(spelt, ", ")));
  }
  // Ouster's `intensity` counts photons, and so falls with the range. A scale above 255 can only
  // be meant for that.
  const bool is_ouster = has("ambient") || has("near_ir") || has("noise");
  if (is_ouster && format.intensity_max.value_or(255) <= 255 && add("reflectivity")) return wanted;
  for (const char* name : kIntensityNames) {
    if (add(name)) break;
  }
  return wanted;
}

std::size_t CloudHeader::PointBytes() const {
  std::size_t sum = 0;
  for (const CloudField& field : fields) sum += field.size * field.count;
  return sum;
}

CloudHeader ParsePcdHeader(std::string_view file, const ScanFormat& format,
                           const fs::path& origin) {
  CloudHeader header;
  std::map<std::string, std::size_t> counts{{"height", 1}};
  ForEachLineOf(CutHeader(file, "DATA", origin, header), origin, [&](const TextLine& line) {
    const std::string key = Lowered(line.words[0]);
    header.lines = line.number;
    if (key == "fields" || key == "columns") {
      header.fields.clear();
      for (std::size_t i = 1; i < line.words.size(); ++i) {
        header.fields.push_back({std::string(line.words[i])});
      }
    } else if (key == "size" || key == "type" || key == "count") {
      ReadPcdColumns(line, key, header.fields);
    } else if (key == "width" || key == "height" || key == "points") {
      counts[key] = ParseCount(line, 1, kMaxPointsPerScan);
    } else if (key == "data") {
      header.encoding = ParseEncoding(line);
    }
  });
  for (const CloudField& field : header.fields) {
    if (!std::has_single_bit(field.size) || (field.type == 'F' && field.size < 4)) {
      throw InputError(origin, fmt::format("the field {} has TYPE {} and SIZE {}, which is no type",
                                           Quoted(field.name), field.type, field.size));
    }
  }
  if (counts.size() == 1) throw InputError(origin, "has neither POINTS nor WIDTH");
  header.points = counts.contains("width") ? counts["width"] * counts["height"] : counts["points"];
  if (header.points > kMaxPointsPerScan ||
      (counts.contains("points") && counts["points"] != header.points)) {
    throw InputError(origin, fmt::format("WIDTH times HEIGHT is {}, but must equal POINTS and be "
                                         "within the limit of {}",
                                         header.points, kMaxPointsPerScan));
  }
  header.wanted = FindWantedFields(header.fields, format, origin);
  CheckSize(header, file.size(), origin);
  return header;
}

CloudHeader ParsePlyHeader(std::string_view file, const ScanFormat& format,
                           const fs::path& origin) {
  CloudHeader header;
  bool in_vertices = false;
  bool has_vertices = false;
  ForEachLineOf(CutHeader(file, "end_header", origin, header), origin, [&](const TextLine& line) {
    const std::string key = Lowered(line.words[0]);
    if (header.lines == 0 && key != "ply") line.Fail("a PLY file starts with 'ply'");
    header.lines = line.number;
    if (key == "format") {
      header.encoding = ParseEncoding(line);
      header.is_big_endian = Lowered(line.words[1]) == "binary_big_endian";
    } else if (key == "element") {
      in_vertices = line.words.size() > 1 && line.words[1] == "vertex";
      if (in_vertices && has_vertices) line.Fail("declares its vertices twice");
      std::size_t& count = in_vertices    ? header.points
                           : has_vertices ? header.entries_after
                                          : header.entries_before;
      count += ParseCount(line, 2, in_vertices ? kMaxPointsPerScan : kMaxCloudBytes);
      has_vertices = has_vertices || in_vertices;
    } else if (key == "property" && in_vertices) {
      header.fields.push_back(ParsePlyProperty(line));
    }
  });
  header.wanted = FindWantedFields(header.fields, format, origin);
  CheckSize(header, file.size(), origin);
  return header;
}

}  // namespace frustum
