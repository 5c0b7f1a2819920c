#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace frustum {

inline constexpr std::size_t kMaxTextBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxSettingsBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxLineBytes = 4096;

bool HasByteOrderMark(std::string_view bytes);

/// A text file as UTF-8 with `\n` line ends, whichever byte-order mark, UTF-16 or line ends it was
/// saved with. Refuses a line of more than `max_line_bytes`.
std::string ReadText(const std::filesystem::path& path, std::size_t max_bytes = kMaxTextBytes,
                     std::size_t max_line_bytes = kMaxLineBytes);

/// As ReadText, for bytes that came from `origin`.
std::string NormalizeText(std::string bytes, const std::filesystem::path& origin,
                          std::size_t max_line_bytes = kMaxLineBytes);

/// The value of a word that is wholly a number, in any locale. It may be infinite or NaN.
std::optional<double> ParseNumber(std::string_view word);

/// Whether `text` is one or more decimal digits.
bool IsDigits(std::string_view text);
std::string Base64(std::string_view bytes);

/// `text` with its ASCII letters in lower case.
std::string Lowered(std::string_view text);

/// `text` without any of `letters` at its ends.
std::string_view Trimmed(std::string_view text, std::string_view letters = " \t");

/// The parts of `text` between any of `separators`, without empty ones.
std::vector<std::string_view> SplitAt(std::string_view text, std::string_view separators);

/// A row of a table with one space between its cells, which had commas, semicolons or white space
/// between them. Decimal commas become points, and empty cells `nan`.
std::string PlainRow(std::string_view row);

/// `text` in quotes for a message: shortened, and with control characters replaced.
std::string Quoted(std::string_view text);

/// One line of a text file, split at white space.
struct TextLine {
  const std::filesystem::path* path = nullptr;
  std::size_t number = 0;
  std::vector<std::string_view> words;

  /// Words `first` to `last` inclusive, with the white space between them.
  std::string_view Span(std::size_t first, std::size_t last) const;
  /// A word as a finite number. `name` says in the error what it stands for.
  double Number(std::size_t index, std::string_view name) const;
  /// The same for a whole number, which may be written as `2.00`.
  int Integer(std::size_t index, std::string_view name) const;
  [[noreturn]] void Fail(std::string_view cause) const;
};

/// Visits each line that is neither blank nor a `#` comment.
void ForEachLine(const std::filesystem::path& path,
                 const std::function<void(const TextLine&)>& visit,
                 std::size_t max_line_bytes = kMaxLineBytes);

enum class Comments : bool { kSkipped, kVisited };

/// The same for normalised text that came from `origin`.
void ForEachLineOf(std::string_view text, const std::filesystem::path& origin,
                   const std::function<void(const TextLine&)>& visit,
                   Comments comments = Comments::kSkipped);

}  // namespace frustum
