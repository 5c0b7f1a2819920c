#include "formats/calibration/key_index.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "core/options.hpp"
#include "formats/calibration/calibration_values.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

bool HasName(const Key& key, std::string_view name) {
  if (name.starts_with('=')) return key.name == name.substr(1);
  return std::ranges::equal(key.folded,
                            name | std::views::filter([](char letter) { return letter != '_'; }));
}

const Key* FindChild(const Key& holder, std::string_view names) {
  for (const std::string_view name : SplitAt(names, "|")) {
    for (const Key* child : holder.children) {
      if (HasName(*child, name) && !child->value->is_null()) return child;
    }
  }
  return nullptr;
}

bool HoldsKeys(const nlohmann::json& value) {
  if (value.is_array()) return !value.empty() && value[0].is_object();
  const nlohmann::json* data = MatrixData(value);
  return value.is_object() && (data == nullptr || HoldsKeys(*data));
}

}  // namespace

std::string FoldedKey(std::string_view text) {
  std::string folded = Lowered(text);
  std::erase_if(folded, [](char letter) {
    return letter == '_' || letter == '-' || letter == ' ' || letter == ':';
  });
  return folded;
}

std::string Key::Path() const {
  return parent == nullptr || parent->parent == nullptr ? name : parent->Path() + '.' + name;
}

bool Key::IsWithin(const Key& other) const {
  return this == &other || (parent != nullptr && parent->IsWithin(other));
}

std::vector<const Key*> Key::Subtree() const {
  std::vector<const Key*> keys{this};
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const Key* key = keys[k];
    std::ranges::copy(key->children, std::back_inserter(keys));
  }
  return keys;
}

bool Key::Mentions(std::string_view words) const {
  return std::ranges::any_of(SplitAt(words, " "), [&](std::string_view word) {
    return folded.find(word) != std::string::npos;
  });
}

std::vector<double> Key::Numbers() const {
  is_read = true;
  if (const std::optional<KeyMatch> parts = MatchKeys(*this, "x y z?")) {
    std::vector<double> numbers = parts->Numbers();
    if (parts->keys[2] == nullptr) numbers.pop_back();
    return numbers;
  }
  return NumbersOf(*value, Quoted(name));
}

std::vector<double> Key::PeekNumbers() const {
  try {
    return children.empty() ? NumbersOf(*value, "") : std::vector<double>();
  } catch (const OptionError&) {
    return {};
  }
}

std::string Key::Text() const {
  return value->is_string() ? std::string(Trimmed(value->get_ref<const std::string&>(), " \t\n\"'"))
                            : FormatJson(*value);
}

std::vector<double> KeyMatch::Numbers() const {
  std::vector<double> numbers;
  for (const Key* key : keys) {
    std::ranges::copy(key == nullptr ? std::vector{0.0} : key->Numbers(),
                      std::back_inserter(numbers));
  }
  return numbers;
}

std::optional<KeyMatch> MatchKeys(const Key& holder, KeyPattern pattern) {
  if (holder.children.empty()) return std::nullopt;
  KeyMatch match{.holder = &holder};
  for (const std::string_view names : SplitAt(pattern, " ")) {
    match.keys.push_back(FindChild(holder, Trimmed(names, "?")));
    if (match.keys.back() == nullptr && !names.ends_with('?')) return std::nullopt;
  }
  return match;
}

KeyIndex::KeyIndex(const nlohmann::json& tree) { Add("", tree, nullptr); }

void KeyIndex::Add(std::string name, const nlohmann::json& value, Key* parent) {
  if (keys_.size() > kMaxCalibrationKeys) {
    throw OptionError(fmt::format("has more keys than the limit of {}", kMaxCalibrationKeys));
  }
  Key& key = keys_.emplace_back(Key{.name = std::move(name), .value = &value, .parent = parent});
  key.folded = FoldedKey(key.name);
  if (parent != nullptr) parent->children.push_back(&key);
  if (parent != nullptr && !HoldsKeys(value)) return;
  for (const auto& member : value.items()) Add(member.key(), member.value(), &key);
}

const Key* KeyIndex::FindNamed(const std::string& name) const {
  const std::vector<const Key*> keys = Root().Subtree();
  const auto has_it = [&](const Key* key) { return key->name == name || key->Path() == name; };
  const auto is_its_link = [&](const Key* key) { return key->name.starts_with(name + '/'); };
  const auto calls_itself = [&](const Key* key) {
    const Key* own = FindChild(*key, "name|camera_name|sensor_name|channel|frame_id|id|key");
    return own != nullptr && own->Text() == name;
  };
  auto found = std::ranges::find_if(keys, has_it);
  if (found == keys.end()) found = std::ranges::find_if(keys, is_its_link);
  if (found == keys.end()) found = std::ranges::find_if(keys, calls_itself);
  return found == keys.end() ? nullptr : *found;
}

std::string ListKeys(std::span<const Key* const> keys) {
  constexpr std::size_t kMostListed = 40;
  std::vector<std::string> paths;
  for (const Key* key : keys.first(std::min(keys.size(), kMostListed))) {
    const std::string path = key->Path();
    // The end of a long path is what tells it from the others.
    const std::size_t cut = path.size() > 60 ? path.size() - 57 : 0;
    paths.push_back(path.empty() ? "the top level"
                                 : Quoted((cut > 0 ? "..." : "") + path.substr(cut)));
  }
  if (keys.size() > kMostListed) paths.push_back(fmt::format("{} more", keys.size() - kMostListed));
  return paths.empty() ? "none" : fmt::to_string(fmt::join(paths, ", "));
}

std::string ListLeaves(const Key& scope) {
  std::vector<const Key*> keys = scope.Subtree();
  std::erase_if(keys,
                [](const Key* key) { return !key->children.empty() || key->parent == nullptr; });
  return ListKeys(keys);
}

}  // namespace frustum
