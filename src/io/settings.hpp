#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace frustum {

/// A value that may be a list of numbers, a list of such lists, which are joined, or a string.
struct NumbersOrText {
  std::vector<double> numbers;
  std::string text;

  bool IsSet() const { return !numbers.empty() || !text.empty(); }
};

/// Ties a dotted TOML key to the variable that holds its value.
struct Setting {
  std::string key;
  std::variant<bool*, int*, double*, std::string*, std::vector<int>*, std::vector<double>*,
               std::vector<std::string>*, NumbersOrText*, std::optional<bool>*, std::optional<int>*,
               std::optional<double>*>
      target;
};

/// Everything that a kind of settings file may hold.
using Settings = std::vector<Setting>;

/// The text of a settings file, within the size limit for those.
std::string ReadSettingsText(const std::filesystem::path& path);

/// Assigns each value of a TOML text. An unknown key or a wrong type is an InputError, and so is a
/// `version` key above `version`. Returns that key's value, if the text has it.
std::optional<int> ApplyToml(std::string_view text, const std::filesystem::path& origin,
                             int version, const Settings& settings);

/// The names of the tables `[section.NAME]` of a TOML text, each with its line.
std::vector<std::pair<std::string, std::size_t>> ListTomlTables(std::string_view text,
                                                                const std::filesystem::path& origin,
                                                                std::string_view section);

/// Assigns one `KEY=VALUE`, or throws an OptionError. The value is TOML, but strings need no quotes
/// and lists no brackets.
void ApplyAssignment(std::string_view assignment, const Settings& settings);

/// A new value for a key of a TOML text. An empty one removes the key.
struct TomlChange {
  std::vector<std::string> tables;  ///< The names that lead to the key's table, which must exist.
  std::string key;
  std::variant<std::monostate, int, double, std::string, std::vector<std::vector<double>>> value{};
};

/// The text with those changes, and without its comments.
std::string ChangeToml(std::string_view text, const std::filesystem::path& origin,
                       const std::vector<TomlChange>& changes);

/// The current values as TOML that ApplyToml() reads back exactly.
std::string FormatToml(int version, const Settings& settings);

}  // namespace frustum
