#include "io/text.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <ranges>

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <simdutf.h>

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Windows PowerShell redirects output as UTF-16.
std::string ToUtf8(std::string bytes, const fs::path& origin) {
  const simdutf::encoding_type encoding = simdutf::BOM::check_bom(bytes.data(), bytes.size());
  if (encoding != simdutf::UTF16_LE && encoding != simdutf::UTF16_BE) return bytes;
  const std::span units(reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2);
  std::string text(3 * units.size(), '\0');
  text.resize(encoding == simdutf::UTF16_LE ? simdutf::convert_utf16le_to_utf8(units, text)
                                            : simdutf::convert_utf16be_to_utf8(units, text));
  if (text.empty() || bytes.size() % 2 != 0) {
    throw InputError(origin, "starts as UTF-16 text, but is damaged");
  }
  return text;
}

void SplitWords(std::string_view line, std::vector<std::string_view>& words) {
  // A no-break space comes with text that was copied from a web page.
  const auto space_at = [line](std::size_t i) -> std::size_t {
    if (static_cast<unsigned char>(line[i]) <= ' ') return 1;
    return line[i] == '\xC2' && line.substr(i + 1, 1) == "\xA0" ? 2 : 0;
  };
  words.clear();
  for (std::size_t i = 0; i < line.size();) {
    const std::size_t start = i;
    while (i < line.size() && space_at(i) == 0) ++i;
    if (i > start) words.push_back(line.substr(start, i - start));
    if (i < line.size()) i += space_at(i);
  }
}

}  // namespace

bool HasByteOrderMark(std::string_view bytes) {
  return simdutf::BOM::check_bom(bytes.data(), bytes.size()) != simdutf::unspecified;
}

std::string ReadText(const fs::path& path, std::size_t max_bytes, std::size_t max_line_bytes) {
  return NormalizeText(ReadFile(path, max_bytes), path, max_line_bytes);
}

std::string NormalizeText(std::string bytes, const fs::path& origin, std::size_t max_line_bytes) {
  bytes = ToUtf8(std::move(bytes), origin);
  std::string text;
  text.reserve(bytes.size());
  std::size_t line = 1;
  std::size_t line_start = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    // Files that were joined end to end keep their byte-order marks.
    if (text.size() == line_start && bytes.compare(i, 3, "\xEF\xBB\xBF") == 0) {
      i += 2;
    } else if (bytes[i] == '\n' || bytes[i] == '\r') {
      if (bytes[i] == '\r' && bytes[i + 1] == '\n') ++i;
      text += '\n';
      line_start = text.size();
      ++line;
    } else if (bytes[i] == '\0') {
      throw InputError(origin, line, "holds a zero byte, so it is not a text file");
    } else if (text.size() - line_start == max_line_bytes) {
      throw InputError(origin, line,
                       fmt::format("is longer than the limit of {} bytes", max_line_bytes));
    } else {
      text += bytes[i];
    }
  }
  return text;
}

std::optional<double> ParseNumber(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const char* end = std::to_address(word.end());
  const auto result = fast_float::from_chars(std::to_address(word.begin()), end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return std::nullopt;
  return value;
}

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string Base64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string_view Trimmed(std::string_view text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

std::vector<std::string_view> SplitAt(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string PlainRow(std::string_view row) {
  std::string text(Trimmed(row, " \t,;"));
  if (text.find_first_of(",;") == std::string::npos) return text;
  const std::vector<std::string_view> words = SplitAt(text, " \t");
  const auto has_inner_comma_at_most = [](std::string_view word) {
    return std::ranges::count(word, ',') <= 1 && !word.starts_with(',') && !word.ends_with(',') &&
           !word.ends_with('"');
  };
  const bool has_semicolons = text.find(';') != std::string::npos;
  if (has_semicolons || (words.size() > 2 && std::ranges::all_of(words, has_inner_comma_at_most))) {
    std::ranges::replace(text, ',', '.');
    if (!has_semicolons) return text;
  }
  std::string plain;
  for (const auto cell : std::views::split(Trimmed(row), has_semicolons ? ';' : ',')) {
    std::string value(Trimmed({cell.begin(), cell.end()}, " \t\""));
    std::ranges::replace(value, ',', '.');
    (plain += value.empty() ? "nan" : value) += ' ';
  }
  // A separator at the end of the row starts no cell.
  if (Trimmed(row).ends_with(has_semicolons ? ';' : ',')) plain.resize(plain.size() - 4);
  return plain;
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxBytes = 60;
  std::string shown(text.substr(0, kMaxBytes));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > kMaxBytes ? "..." : "");
}

std::string_view TextLine::Span(std::size_t first, std::size_t last) const {
  return {std::to_address(words[first].begin()), std::to_address(words[last].end())};
}

double TextLine::Number(std::size_t index, std::string_view name) const {
  // Far above any pixel, length or score, and far below what overflows a product of floats.
  constexpr double kLimit = 1e9;
  const std::optional<double> value = ParseNumber(words[index]);
  if (value && std::abs(*value) <= kLimit) return *value;
  const bool has_comma = words[index].find(',') != std::string_view::npos;
  Fail(fmt::format("{} is {}, but must be a {}", name, Quoted(words[index]),
                   value       ? "finite number within 1e9"
                   : has_comma ? "number with a decimal point, not a comma"
                               : "number"));
}

int TextLine::Integer(std::size_t index, std::string_view name) const {
  const double value = Number(index, name);
  if (value != std::round(value)) {
    Fail(fmt::format("{} is {}, but must be a whole number", name, Quoted(words[index])));
  }
  return static_cast<int>(value);
}

void TextLine::Fail(std::string_view cause) const { throw InputError(*path, number, cause); }

void ForEachLine(const fs::path& path, const std::function<void(const TextLine&)>& visit,
                 std::size_t max_line_bytes) {
  ForEachLineOf(ReadText(path, kMaxTextBytes, max_line_bytes), path, visit);
}

void ForEachLineOf(std::string_view text, const fs::path& origin,
                   const std::function<void(const TextLine&)>& visit, Comments comments) {
  TextLine line{.path = &origin};
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    ++line.number;
    SplitWords(text.substr(start, end - start), line.words);
    if (!line.words.empty() &&
        (comments == Comments::kVisited || !line.words[0].starts_with('#'))) {
      visit(line);
    }
    start = end + 1;
  }
}

}  // namespace frustum
