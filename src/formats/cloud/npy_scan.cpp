#include <algorithm>
#include <array>
#include <bit>

#include "formats/cloud/scan_readers.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "io/yaml.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Value `place` of point `i` is at `starts[place] + i * stride`, counted from the end of the
// header.
struct ArrayLayout {
  std::vector<CloudField> fields;
  std::vector<std::size_t> starts;
  std::size_t stride = 0;
  std::size_t points = 0;
  std::size_t bytes = 0;
  bool is_big_endian = false;
};

// As in '<f4'. Padding and other types that hold no number get a count of 0.
CloudField ParseNumpyType(std::string name, const std::string& type, ArrayLayout& layout) {
  const bool has_size = type.size() > 2 && type.size() < 7 && IsDigits(type.substr(2));
  if (!has_size) throw Error(fmt::format("its type {} holds no plain numbers", Quoted(type)));
  const std::size_t size = std::stoul(type.substr(2));
  const std::size_t kind = std::string_view("fui").find(type[1]);
  if (kind > 2 || !std::has_single_bit(size) || size > 8 || (kind == 0 && size < 4)) {
    return {std::move(name), 'U', size, 0};
  }
  layout.is_big_endian = layout.is_big_endian || type[0] == '>';
  return {std::move(name), "FUI"[kind], size};
}

std::vector<std::size_t> ParseShape(const nlohmann::json& shape) {
  std::vector<std::size_t> sides;
  double values = 1;
  for (const nlohmann::json& side : shape) {
    if (side.is_null()) continue;  // After the comma of `(5,)`.
    const std::string text(Trimmed(side.get<std::string>(), "L"));
    if (!IsDigits(text) || text.size() > 10) throw Error("its shape is not whole numbers");
    sides.push_back(std::stoul(text));
    values *= static_cast<double>(std::max<std::size_t>(sides.back(), 1));
  }
  if (values > kMaxCloudBytes) throw Error("its shape is larger than any file within the limit");
  return sides;
}

ArrayLayout ParseNumpyHeader(const nlohmann::json& header) {
  ArrayLayout layout{.points = 1};
  std::vector<std::size_t> shape = ParseShape(header.at("shape"));
  const nlohmann::json& types = header.at("descr");
  bool is_by_field = header.at("fortran_order") == "True";
  if (is_by_field && shape.size() > (types.is_string() ? 2 : 1)) {
    throw Error("it is an image of points in Fortran's order: save it in C's order");
  }
  if (types.is_string()) {
    // Some tools keep a row for each field.
    const auto is_width = [](std::size_t side) { return side >= 3 && side <= kMaxPointWidth; };
    if (shape.size() == 2 && !is_width(shape[1]) && is_width(shape[0])) {
      std::swap(shape[0], shape[1]);
      is_by_field = !is_by_field;
    }
    if (shape.size() < 2 || !is_width(shape.back())) {
      throw Error(fmt::format("its shape is ({}), but must be points by 3 to {} values",
                              fmt::join(shape, ", "), kMaxPointWidth));
    }
    constexpr std::array kNames{"x", "y", "z", "intensity"};
    for (std::size_t k = 0; k < shape.back(); ++k) {
      layout.fields.push_back(
          ParseNumpyType(k < 4 ? kNames.at(k) : fmt::to_string(k), types, layout));
    }
    if (layout.fields[0].count == 0) {
      throw Error(
          fmt::format("its type is {}: save it as float32", Quoted(types.get<std::string>())));
    }
    shape.pop_back();
  } else {
    is_by_field = false;
    for (const nlohmann::json& field : types) {
      if (field.size() != 2) throw Error("each of its fields must be one number");
      layout.fields.push_back(ParseNumpyType(field.at(0), field.at(1), layout));
    }
  }
  for (const std::size_t side : shape) layout.points *= side;
  std::size_t point_bytes = 0;
  for (const CloudField& field : layout.fields) {
    layout.starts.push_back(is_by_field ? point_bytes * layout.points : point_bytes);
    point_bytes += field.size;
  }
  layout.stride = is_by_field ? layout.fields[0].size : point_bytes;
  layout.bytes = point_bytes * layout.points;
  return layout;
}

// Leaves the array's bytes in `file`.
ArrayLayout TakeNumpyHeader(std::string_view& file, const fs::path& path) {
  if (file.size() < 12 || !file.starts_with("\x93NUMPY")) {
    throw InputError(path, "is no NumPy array: it does not start as numpy.save writes one");
  }
  const std::size_t start = file[6] == 1 ? 10 : 12;
  const auto size = static_cast<std::size_t>(file[6] == 1 ? LoadValue<std::uint16_t>(&file[8])
                                                          : LoadValue<std::uint32_t>(&file[8]));
  if (size > kMaxCloudHeaderBytes || start + size > file.size()) {
    throw InputError(path,
                     fmt::format("declares a header of {} bytes: it is truncated, or over the "
                                 "limit of {}",
                                 size, kMaxCloudHeaderBytes));
  }
  // With lists for its tuples, a Python literal is YAML.
  std::string text(file.substr(start, size));
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  const nlohmann::json header = ParseYaml(std::move(text), path);
  file.remove_prefix(start + size);
  try {
    return ParseNumpyHeader(header);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, fmt::format("has a bad header: {:.200}", error.what()));
  } catch (const Error& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace

StoredCloud ReadNpyScan(const fs::path& path, const ScanFormat& format) {
  const std::string file = ReadFile(path, kMaxCloudBytes);
  std::string_view body = file;
  const ArrayLayout layout = TakeNumpyHeader(body, path);
  if (layout.points > kMaxPointsPerScan) {
    throw InputError(path, fmt::format("has more points than the limit of {}", kMaxPointsPerScan));
  }
  if (layout.bytes != body.size()) {
    throw InputError(path,
                     fmt::format("declares {} bytes of points, but has {}: it is truncated or "
                                 "damaged",
                                 layout.bytes, body.size()));
  }
  const std::vector<std::size_t> wanted = FindWantedFields(layout.fields, format, path);
  StoredCloud stored = StoredCloud::For(layout.points, layout.fields, wanted);
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    const CloudField& field = layout.fields[wanted[place]];
    const ValueLoader load = LoaderOf(field);
    std::array<char, 8> value{};
    for (std::size_t i = 0; i < layout.points; ++i) {
      std::copy_n(&body[layout.starts[wanted[place]] + i * layout.stride], field.size,
                  value.data());
      if (layout.is_big_endian) std::ranges::reverse(std::span(value).first(field.size));
      SetCloudValue(stored.cloud, i, place, load(value.data()));
    }
  }
  return stored;
}

}  // namespace frustum
