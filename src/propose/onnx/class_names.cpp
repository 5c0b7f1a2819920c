#include "propose/onnx/class_names.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "formats/yolo/box_classes.hpp"
#include "io/text.hpp"
#include "propose/onnx/signature.hpp"

namespace frustum {
namespace {

constexpr int kCocoClassCount = 80;
constexpr int kCocoIdCount = 91;

// What transformers writes where nobody gave a name.
bool IsPlaceholder(const std::pair<const int, std::string>& entry) {
  return entry.second == fmt::format("LABEL_{}", entry.first);
}

std::map<int, std::string> GivenNames(const OnnxSignature& model, const DetectorForm& form,
                                      const std::vector<std::string>& given, Reporter& reporter) {
  const int count = form.decoding.class_count;
  const bool omits_spare = form.has_spare_class && std::ssize(given) == count - 1;
  RequireOption(std::ssize(given) == count || omits_spare, "--detector-classes",
                fmt::format("a list of {} names", given.size()),
                fmt::format("a list of {} for {}", count, model.file.string()));
  if (omits_spare) {
    reporter.Note(fmt::format(
        "{} has {} class numbers, and the last is taken as unused. If its classes count from 1, "
        "start --detector-classes with N/A",
        model.file.string(), count));
  }
  return NamesByNumber(given, model.file);
}

std::map<int, std::string> CocoNames(const OnnxSignature& model, int count, Reporter& reporter) {
  if (count == 0) {
    throw Refusal(model,
                  "does not say which classes it has: name them with --detector-classes, "
                  "or give --detector-set class_count=80 for COCO's");
  }
  if (count != kCocoClassCount && count != kCocoIdCount) {
    throw Refusal(model,
                  fmt::format("does not name its {} classes: give --detector-classes", count));
  }
  reporter.Note(
      fmt::format("{} does not name its {} classes, so they are taken for COCO's. "
                  "--detector-classes gives other names",
                  model.file.string(), count));
  return CocoBoxClasses(/*by_id=*/count == kCocoIdCount).names;
}

}  // namespace

std::map<int, std::string> NamesByNumber(const nlohmann::json& names,
                                         const std::filesystem::path& origin) {
  std::map<int, std::string> numbered;
  for (const auto& [key, name] : names.items()) {
    const double number = IsDigits(key) ? ParseNumber(key).value_or(-1) : -1;
    if (!name.is_string() || number < 0 || number >= kMaxCategories) {
      throw InputError(origin, fmt::format("its classes must be names with numbers below {}, but "
                                           "class {} is not",
                                           kMaxCategories, Quoted(key)));
    }
    numbered[static_cast<int>(number)] = name.get<std::string>();
  }
  return numbered;
}

int ClassCountOf(const std::map<int, std::string>& names) {
  return names.empty() ? 0 : names.rbegin()->first + 1;
}

std::vector<Category> NameClasses(const OnnxSignature& model, const DetectorForm& form,
                                  const std::vector<std::string>& given, Reporter& reporter) {
  std::map<int, std::string> names = form.names;
  if (!given.empty()) {
    names = GivenNames(model, form, given, reporter);
  } else if (std::ranges::all_of(names, IsPlaceholder)) {
    names = CocoNames(model, form.decoding.class_count, reporter);
  }
  std::vector<Category> categories;
  for (const auto& [number, name] : names) {
    if (name != "N/A" && name != "__background__") categories.push_back({name, number});
  }
  return categories;
}

}  // namespace frustum
