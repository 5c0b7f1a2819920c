#include "io/settings.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/text.hpp"
#include "io/toml.hpp"

namespace frustum {
namespace {

// toml++ converts between number types where nothing is lost, but also to and from bool.
template <typename Value>
bool Assign(const toml::node& node, Value* target) {
  if (node.is_boolean() != std::is_same_v<Value, bool>) return false;
  if constexpr (std::is_same_v<Value, int>) {
    const std::optional<double> number = node.value<double>();
    if (!number || !(std::abs(*number) <= std::numeric_limits<int>::max())) return false;
  }
  const std::optional<Value> value = node.value<Value>();
  if (value) *target = *value;
  return value.has_value();
}

template <typename Value>
bool Assign(const toml::node& node, std::vector<Value>* target) {
  const toml::array* array = node.as_array();
  if (array == nullptr) return false;
  target->clear();
  return std::ranges::all_of(
      *array, [&](const toml::node& item) { return Assign(item, &target->emplace_back()); });
}

template <typename Value>
bool Assign(const toml::node& node, std::optional<Value>* target) {
  return Assign(node, &target->emplace());
}

bool Assign(const toml::node& node, NumbersOrText* target) {
  *target = {};
  if (node.is_string()) return Assign(node, &target->text);
  if (Assign(node, &target->numbers)) return true;
  std::vector<std::vector<double>> rows;
  target->numbers.clear();
  if (!Assign(node, &rows)) return false;
  for (const auto& row : rows)
    target->numbers.insert(target->numbers.end(), row.begin(), row.end());
  return true;
}

bool Assign(const toml::node& node, const Setting& setting) {
  return std::visit([&](auto* target) { return Assign(node, target); }, setting.target);
}

std::string WrongType(const Setting& setting) {
  constexpr std::array kKinds{"true or false",
                              "a whole number",
                              "a number",
                              "a string",
                              "a list of whole numbers",
                              "a list of numbers",
                              "a list of strings",
                              "a string or a list of numbers",
                              "true or false",
                              "a whole number",
                              "a number"};
  return fmt::format("{} must be {}", setting.key, kKinds.at(setting.target.index()));
}

const Setting* Find(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? nullptr : &*found;
}

std::string_view SectionOf(std::string_view key) {
  return key.substr(0, key.rfind('.') + 1);  // With its dot; empty at the top level.
}

std::string UnknownKey(const Settings& settings, std::string_view key) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> beside;
  for (const Setting& setting : settings) {
    all.emplace_back(setting.key);
    if (SectionOf(setting.key) == SectionOf(key)) beside.emplace_back(setting.key);
  }
  if (beside.empty() || SectionOf(key).empty()) beside = all;
  return fmt::format("unknown key {}. Known: {}", Quoted(key), fmt::join(beside, ", "));
}

void ApplyTable(const toml::table& table, const std::string& section,
                const std::filesystem::path& origin, const Settings& settings) {
  for (const auto& [name, node] : table) {
    const std::string key = section + std::string(name.str());
    const std::size_t line = node.source().begin.line;
    const auto is_within = [&](const Setting& other) { return other.key.starts_with(key + '.'); };
    if (const Setting* setting = Find(settings, key)) {
      if (!Assign(node, *setting)) throw InputError(origin, line, WrongType(*setting));
    } else if (node.is_table() && std::ranges::any_of(settings, is_within)) {
      ApplyTable(*node.as_table(), key + '.', origin, settings);
    } else {
      throw InputError(origin, line, UnknownKey(settings, key));
    }
  }
}

// Adds the one value that `text` spells, which is a string if it is nothing else.
void AppendValue(toml::array& values, std::string_view text) {
  text = Trimmed(text, " ");
  if (const std::optional<double> number = ParseNumber(text)) {
    values.push_back(*number);
  } else if (text == "true" || text == "false") {
    values.push_back(text == "true");
  } else {
    values.push_back(std::string(Trimmed(text, "\"'")));
  }
}

template <typename Value>
std::string FormatValue(const Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    std::ostringstream text;
    text << toml::toml_formatter(toml::value(value), toml::format_flags::allow_unicode_strings);
    return text.str();
  } else {
    return fmt::to_string(value);
  }
}

template <typename Value>
std::string FormatValue(const std::vector<Value>& values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(),
                         [](const Value& item) { return FormatValue(item); });
  return fmt::format("[{}]", fmt::join(items, ", "));
}

template <typename Value>
std::string FormatValue(const std::optional<Value>& value) {
  return FormatValue(value.value_or(Value{}));
}

std::string FormatValue(const NumbersOrText& value) {
  return value.text.empty() ? FormatValue(value.numbers) : FormatValue(value.text);
}

}  // namespace

std::string ReadSettingsText(const std::filesystem::path& path) {
  return ReadText(path, kMaxSettingsBytes);
}

std::optional<int> ApplyToml(std::string_view text, const std::filesystem::path& origin,
                             int version, const Settings& settings) {
  toml::table table = ParseToml(text, origin);
  std::optional<int> stated;
  if (const toml::node* node = table.get("version")) {
    int& found = stated.emplace(0);
    if (!Assign(*node, &found) || found < 1 || found > version) {
      throw InputError(
          origin, node->source().begin.line,
          fmt::format("this release reads version 1 to {}; a later version needs a later frustum",
                      version));
    }
    table.erase("version");
  }
  ApplyTable(table, "", origin, settings);
  return stated;
}

std::vector<std::pair<std::string, std::size_t>> ListTomlTables(std::string_view text,
                                                                const std::filesystem::path& origin,
                                                                std::string_view section) {
  const toml::table table = ParseToml(text, origin);
  const toml::node* tables = table.get(section);
  std::vector<std::pair<std::string, std::size_t>> names;
  if (tables == nullptr) return names;
  const auto fail = [&](const toml::node& node) {
    throw InputError(origin, node.source().begin.line,
                     fmt::format("each entry of {0} must be a table [{0}.NAME]", section));
  };
  if (!tables->is_table()) fail(*tables);
  for (const auto& [name, node] : *tables->as_table()) {
    if (!node.is_table()) fail(node);
    names.emplace_back(name.str(), node.source().begin.line);
  }
  return names;
}

void ApplyAssignment(std::string_view assignment, const Settings& settings) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw OptionError(fmt::format("expected KEY=VALUE, but got {}", Quoted(assignment)));
  }
  const std::string_view key = Trimmed(assignment.substr(0, equals), " ");
  const Setting* setting = Find(settings, key);
  if (setting == nullptr) throw OptionError(UnknownKey(settings, key));

  const std::string_view text = assignment.substr(equals + 1);
  toml::array whole;
  AppendValue(whole, text);
  toml::array items;
  std::istringstream list{std::string(Trimmed(text, " []"))};
  for (std::string item; std::getline(list, item, ',');) AppendValue(items, item);
  if (!Assign(whole[0], *setting) && !Assign(items, *setting)) {
    throw OptionError(fmt::format("{}, but is {}", WrongType(*setting), Quoted(text)));
  }
}

std::string ChangeToml(std::string_view text, const std::filesystem::path& origin,
                       const std::vector<TomlChange>& changes) {
  toml::table root = ParseToml(text, origin);
  for (const TomlChange& change : changes) {
    toml::table* table = &root;
    for (const std::string& name : change.tables) table = table->at(name).as_table();
    const auto set = [&]<typename Value>(const Value& value) {
      if constexpr (std::is_same_v<Value, std::monostate>) {
        table->erase(change.key);
      } else if constexpr (std::is_same_v<Value, std::vector<std::vector<double>>>) {
        toml::array rows;
        for (const std::vector<double>& row : value) {
          toml::array& numbers = rows.emplace_back<toml::array>();
          numbers.insert(numbers.end(), row.begin(), row.end());
        }
        table->insert_or_assign(change.key, std::move(rows));
      } else {
        table->insert_or_assign(change.key, value);
      }
    };
    std::visit(set, change.value);
  }
  std::ostringstream out;
  const auto style =
      toml::format_flags::allow_unicode_strings | toml::format_flags::indent_array_elements;
  out << toml::toml_formatter(root, style) << '\n';
  return out.str();
}

std::string FormatToml(int version, const Settings& settings) {
  std::string text = fmt::format("version = {}\n", version);
  std::string_view section;
  for (const Setting& setting : settings) {
    if (SectionOf(setting.key) != section) {
      section = SectionOf(setting.key);
      text += fmt::format("\n[{}]\n", section.substr(0, section.size() - 1));
    }
    text +=
        fmt::format("{} = {}\n", setting.key.substr(section.size()),
                    std::visit([](auto* value) { return FormatValue(*value); }, setting.target));
  }
  return text;
}

}  // namespace frustum
