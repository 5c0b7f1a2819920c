#include "core/classes.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/options.hpp"

namespace frustum {
namespace {

char Fold(char letter) {
  if (letter == ' ') return '_';
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

std::vector<std::string> DefaultClasses() { return {"Car", "Pedestrian", "Cyclist"}; }

bool SameClass(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, Fold, Fold);
}

std::optional<int> FindClass(std::span<const std::string> classes, std::string_view name) {
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (SameClass(classes[i], name)) return static_cast<int>(i);
  }
  return std::nullopt;
}

void CheckClasses(std::span<const std::string> classes) {
  RequireInRange("the number of classes", classes.size(), 1, kMaxClasses);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const std::string& name = classes[i];
    const bool printable = std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
    const bool is_new = !FindClass(classes.first(i), name);
    RequireOption(!name.empty() && printable && is_new && !SameClass(name, kDontCare),
                  "the list of classes", classes, "distinct names other than DontCare");
  }
}

std::vector<std::uint16_t> SemanticIds(std::span<const std::string> classes) {
  constexpr std::array<std::pair<std::string_view, std::uint16_t>, 3> kKnown{
      {{"Car", 10}, {"Pedestrian", 30}, {"Cyclist", 31}}};
  std::vector<std::uint16_t> ids;
  for (const std::string& name : classes) {
    auto id = static_cast<std::uint16_t>(1000 + ids.size());
    for (const auto& [known_name, known_id] : kKnown) {
      if (SameClass(known_name, name)) id = known_id;
    }
    ids.push_back(id);
  }
  return ids;
}

}  // namespace frustum
