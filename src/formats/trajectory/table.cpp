#include "formats/trajectory/table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace frustum {
namespace {

std::vector<std::string> ColumnNames(std::string_view header) {
  std::string bare;
  bool is_in_brackets = false;
  for (const char letter : Lowered(Trimmed(header, "#% \t"))) {
    if (letter == '[' || letter == '(') is_in_brackets = true;
    if (!is_in_brackets) bare += letter;
    if (letter == ']' || letter == ')') is_in_brackets = false;
  }
  // A comment may say what it is before the names, as in "format: time x y z".
  if (const std::size_t colon = bare.rfind(": "); colon != std::string::npos)
    bare.erase(0, colon + 1);
  const bool has_separators = bare.find_first_of(",;") != std::string::npos;
  std::vector<std::string> names;
  for (const std::string_view name : SplitAt(bare, has_separators ? ",;" : " \t"))
    names.emplace_back(Trimmed(name, " \t\""));
  return names;
}

}  // namespace

void ForEachRow(const std::filesystem::path& path,
                const std::function<void(const TextLine&, std::span<const std::string>)>& visit) {
  std::vector<std::string> names;
  bool has_rows = false;
  bool has_plain_header = false;
  // An empty cell is read as NaN.
  const auto is_number = [](std::string_view cell) {
    return !std::isnan(ParseNumber(cell).value_or(NAN));
  };
  const auto take = [&](const TextLine& line) {
    const std::string_view text = line.Span(0, line.words.size() - 1);
    const std::string cells = PlainRow(text);
    const TextLine row{&path, line.number, SplitAt(cells, " \t")};
    if (row.words.empty()) return;
    const bool is_comment = text.starts_with('#');
    const bool is_header = !has_rows && !is_comment && !has_plain_header &&
                           std::ranges::none_of(row.words, is_number) &&
                           !IsDigits(text.substr(0, 1));
    if (is_header || (is_comment && !has_rows && !has_plain_header)) names = ColumnNames(text);
    has_plain_header = has_plain_header || is_header;
    if (is_comment || is_header) return;
    // pandas gives its index no name.
    if (!has_rows && has_plain_header && names.size() + 1 == row.words.size())
      names.emplace(names.begin());
    if (!std::exchange(has_rows, true) && names.size() != row.words.size()) names.clear();
    if (!names.empty() && names.size() != row.words.size())
      row.Fail("has another number of cells than the header has");
    visit(row, names);
  };
  ForEachLineOf(ReadText(path), path, take, Comments::kVisited);
}

}  // namespace frustum
