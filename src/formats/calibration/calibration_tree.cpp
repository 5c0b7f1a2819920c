#include "formats/calibration/calibration_tree.hpp"

#include <map>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "io/xml.hpp"
#include "io/yaml.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kPunctuation = " \t,;[](){}";

struct TextEntry {
  std::string section;
  std::string key;
  std::string value;
  std::size_t line = 0;
};

// The key ends at a colon or an equals sign, or else before the first number.
std::pair<std::string_view, std::string_view> SplitKey(std::string_view line) {
  // As in tf_echo's `- Rotation: in Quaternion [0, 0, 0, 1]`.
  if (const std::size_t list = line.find(" ["); line.find(": in ") < list && list < line.size()) {
    return {line.substr(0, list), line.substr(list)};
  }
  if (const std::size_t mark = line.find_first_of(":="); mark != std::string_view::npos) {
    return {Trimmed(line.substr(0, mark)), Trimmed(line.substr(mark + 1))};
  }
  for (const std::string_view word : SplitAt(line, kPunctuation)) {
    const std::size_t start = word.data() - line.data();
    if (ParseNumber(word))
      return {Trimmed(line.substr(0, start), kPunctuation), line.substr(start)};
  }
  return {Trimmed(line, kPunctuation), ""};
}

json ReadKeyedText(const fs::path& path) {
  std::vector<TextEntry> entries;
  std::string section;
  ForEachLineOf(ReadText(path, kMaxSettingsBytes, SIZE_MAX), path, [&](const TextLine& line) {
    std::string words;
    for (const std::string_view word : line.words) (words += word) += ' ';
    const std::string_view text = Trimmed(std::string_view(words).substr(0, words.find('#')));
    if (text.starts_with("//") || text.starts_with('%')) return;
    const auto [key, value] = SplitKey(text);
    if (text.starts_with('[') && text.ends_with(']') && !key.empty()) {
      section = Trimmed(text, "[] ");
    } else if (!key.empty() || entries.empty()) {
      entries.push_back({section, std::string(key.empty() ? kBareNumbers : key), std::string(value),
                         line.number});
    } else {
      (entries.back().value += ' ') += value;
    }
  });
  std::map<std::string, json> sections{{"", json::object()}};
  for (const TextEntry& entry : entries) {
    json& value = sections[entry.section][entry.key];
    if (!value.is_null() && value != entry.value) {
      throw InputError(path, entry.line, Quoted(entry.key) + " was given differently before");
    }
    value = entry.value;
  }
  json tree = std::move(sections.extract("").mapped());
  for (auto& [name, members] : sections) tree[name] = std::move(members);
  return tree;
}

json ReadAnyTree(const fs::path& path) {
  if (HasExtension(path, {".json", ".yaml", ".yml"})) return ReadYamlOrJson(path);
  if (HasExtension(path, {".xml"})) return ReadXml(path);
  // Tools also write YAML and JSON under names such as calib.txt.
  try {
    if (json tree = ReadYamlOrJson(path); tree.is_object()) return tree;
  } catch (const InputError&) {
    return ReadKeyedText(path);
  }
  return ReadKeyedText(path);
}

// ORB-SLAM and others write `Camera.fx` for the member `fx` of `Camera`.
void NestDottedKeys(json& object) {
  for (const auto& [key, value] : json(object).get<json::object_t>()) {
    const std::size_t dot = key.find('.');
    if (dot == std::string::npos) continue;
    const std::string head = key.substr(0, dot);
    if (object.contains(head) && !object[head].is_object()) continue;
    object[head][key.substr(dot + 1)] = value;
    object.erase(key);
  }
}

}  // namespace

json ReadCalibrationTree(const fs::path& path) {
  json tree = ReadAnyTree(path);
  if (!tree.is_object()) return tree.is_null() ? json::object() : json{{kBareNumbers, tree}};
  NestDottedKeys(tree);
  return tree;
}

}  // namespace frustum
