#include <algorithm>
#include <array>
#include <ranges>

#include "formats/cloud/scan_readers.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

// As in `"Points_m_XYZ:0"`, which ParaView and VeloView write, and in `X (m)`.
std::string ColumnName(std::string_view cell) {
  cell = Trimmed(cell, " \t\"'");
  // Positions in another unit than metres keep it in their names, and so are not found.
  const std::size_t unit = cell.find_first_of("([");
  const std::string_view name = unit < cell.size() ? cell.substr(unit + 1, 2) : "";
  if (!name.empty() && name != "mm" && name != "cm" && name != "ft") {
    cell = Trimmed(cell.substr(0, unit));
    if (cell.ends_with('1')) cell.remove_suffix(1);  // Ouster numbers its returns.
  }
  const std::size_t axis = cell.size() > 2 ? std::string_view("012").find(cell.back()) : 3;
  const bool is_axis =
      axis < 3 && Lowered(cell).starts_with("points") && cell[cell.size() - 2] == ':';
  return is_axis ? std::string(1, "xyz"[axis]) : std::string(cell);
}

std::vector<CloudField> NamedColumns(std::string_view row) {
  row = Trimmed(row, " \t#/%");
  const std::size_t mark = row.find_first_of(",;");
  std::vector<CloudField> fields;
  if (mark == std::string_view::npos) {
    for (const std::string_view cell : SplitAt(row, " \t")) fields.push_back({ColumnName(cell)});
    return fields;
  }
  // The first name may be empty, as that of pandas' index is.
  for (const auto cell : std::views::split(row, row[mark])) {
    fields.push_back({ColumnName({cell.begin(), cell.end()})});
  }
  while (!fields.empty() && fields.back().name.empty()) fields.pop_back();
  return fields;
}

bool NamesPositions(std::span<const CloudField> fields) {
  return std::ranges::all_of(std::array{"x", "y", "z"}, [&](const char* name) {
    return std::ranges::any_of(fields,
                               [&](const auto& field) { return Lowered(field.name) == name; });
  });
}

std::vector<CloudField> UnnamedColumns(const TextLine& line, const ScanFormat& format) {
  const std::size_t count = line.words.size();
  if (count > 4 && !format.point_width && format.intensity_field != "none") {
    line.Fail(
        fmt::format("has {0} columns, and no row that names them. If the fourth is the "
                    "intensity, pass --point-width {0}; if not, --intensity-field none",
                    count));
  }
  std::vector<CloudField> fields{{"x"}, {"y"}, {"z"}, {"intensity"}};
  fields.resize(std::max<std::size_t>(count, 3));
  return fields;
}

// pandas calls columns that have no names 0, 1, 2 and so on, after a nameless one for its index.
std::optional<std::size_t> NumberedColumnsStart(std::span<const std::string_view> words) {
  const std::size_t start = !words.empty() && words[0] == "nan" ? 1 : 0;
  for (std::size_t k = start; k < words.size(); ++k) {
    if (words[k] != fmt::to_string(k - start)) return std::nullopt;
  }
  return words.size() >= start + 3 ? std::optional(start) : std::nullopt;
}

class TableReader {
 public:
  TableReader(const std::filesystem::path& path, const ScanFormat& format)
      : format_(format), line_{.path = &path} {}

  void Read(std::string_view row) {
    ++line_.number;
    row = Trimmed(row);
    // A spreadsheet's `#N/A` starts no comment: its row is a point.
    const bool is_marked = row.starts_with('#') || row.starts_with("//") || row.starts_with('%');
    const bool is_comment = row.starts_with("sep=") || (is_marked && !IsAsWideAsAPoint(row));
    const std::string plain = is_comment ? "" : PlainRow(row);
    line_.words = SplitAt(plain, " \t");
    if (fields_.empty() && TakeHeading(row, is_comment)) return;
    // CloudCompare may write the number of points before them.
    if (line_.words.empty() || (line_.words.size() == 1 && cloud_.points.empty())) return;
    if (fields_.empty()) {
      // A comment with a word for each column may name others than those that are needed.
      const bool is_named =
          comment_.size() == line_.words.size() && comment_.size() > 4 && !format_.point_width;
      SetFields(is_named ? comment_ : UnnamedColumns(line_, format_));
    }
    if (row.ends_with(',') || row.ends_with(';')) line_.words.emplace_back("nan");
    while (line_.words.size() > fields_.size() && line_.words.back() == "nan")
      line_.words.pop_back();
    AddPoint();
  }

  StoredCloud Finish() {
    if (fields_.empty()) return {};
    StoredCloud stored = StoredCloud::For(0, fields_, wanted_);
    stored.cloud = std::move(cloud_);
    return stored;
  }

 private:
  bool IsAsWideAsAPoint(std::string_view row) const {
    const std::string plain = PlainRow(row);
    const std::vector<std::string_view> words = SplitAt(plain, " \t");
    return words.size() == fields_.size() && words[0].size() > 2 && ParseNumber(words.back());
  }

  bool TakeHeading(std::string_view row, bool is_comment) {
    if (is_comment) comment_ = NamedColumns(row);
    if (const auto start =
            row.find(',') < row.size() ? NumberedColumnsStart(line_.words) : std::nullopt) {
      line_.words.resize(line_.words.size() - *start);
      std::vector<CloudField> fields = UnnamedColumns(line_, format_);
      fields.insert(fields.begin(), *start, CloudField{"index"});
      SetFields(std::move(fields));
      return true;
    }
    const auto is_name = [](std::string_view word) { return !ParseNumber(word); };
    const bool is_heading =
        is_comment ? NamesPositions(comment_)
                   : 2 * std::ranges::count_if(line_.words, is_name) > std::ssize(line_.words);
    if (!is_heading) return false;
    SetFields(NamedColumns(row));
    return true;
  }

  void SetFields(std::vector<CloudField> fields) {
    fields_ = std::move(fields);
    wanted_ = FindWantedFields(fields_, format_, *line_.path);
  }

  void AddPoint() {
    if (line_.words.size() != fields_.size()) {
      line_.Fail(
          fmt::format("has {} values, but a point has {}", line_.words.size(), fields_.size()));
    }
    if (cloud_.points.size() == kMaxPointsPerScan) {
      line_.Fail(fmt::format("more points than the limit of {}", kMaxPointsPerScan));
    }
    cloud_.points.emplace_back();
    if (wanted_.size() > 3) cloud_.intensities.emplace_back();
    for (std::size_t place = 0; place < wanted_.size(); ++place) {
      const std::size_t column = wanted_[place];
      const std::optional<double> value = ParseNumber(line_.words[column]);
      SetCloudValue(cloud_, cloud_.points.size() - 1, place,
                    value ? *value : line_.Number(column, Quoted(fields_[column].name)));
    }
  }

  const ScanFormat& format_;
  TextLine line_;
  std::vector<CloudField> comment_;  // The last one, as if it named the columns.
  std::vector<CloudField> fields_;
  std::vector<std::size_t> wanted_;
  Scan cloud_;
};

}  // namespace

StoredCloud ReadTextScan(const std::filesystem::path& path, const ScanFormat& format) {
  const std::string text = ReadText(path);
  TableReader reader(path, format);
  for (const auto row : std::views::split(text, '\n')) reader.Read({row.begin(), row.end()});
  return reader.Finish();
}

}  // namespace frustum
