#include "io/coco_results.hpp"

#include <cerrno>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "io/coco_json.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

double Rounded(double value, double steps) { return std::round(value * steps) / steps; }

std::string NameOf(const ImageRecord& image) { return image.id + image.path.extension().string(); }

std::optional<int> PlaceOf(const nlohmann::json& entry, std::span<const Category> categories) {
  const std::string name = entry.value("category", "");
  const double id = entry.at("category_id");
  std::optional<int> place;
  for (int k = 0; k < std::ssize(categories); ++k) {
    const bool has_id = categories[k].id == id;
    if (name.empty() ? has_id : SameClass(categories[k].name, name) && (has_id || !place))
      place = k;
  }
  return place;
}

ImageObject ParseResult(const nlohmann::json& entry, int category) {
  ImageObject object{.category = category, .score = entry.at("score")};
  if (entry.contains("segmentation")) object.mask = ParseRunMask(entry["segmentation"]);
  // COCO's tools size a result by its box where it has one, also when they score masks.
  if (object.mask && entry.value("bbox", nlohmann::json()).empty()) {
    object.box = object.mask->Bounds();
    object.area = object.mask->Area();
  } else {
    object.box = ParseCocoBox(entry.at("bbox"));
    object.area = object.box.Area();
  }
  return object;
}

}  // namespace

CocoResultWriter::CocoResultWriter(const fs::path& path, std::vector<Category> categories)
    : path_(path), categories_(std::move(categories)), file_(path), stream_(file_.TemporaryPath()) {
  stream_ << '[';
  Check();
}

void CocoResultWriter::Add(const ImageRecord& image, std::span<const ImageObject> objects) {
  const bool is_number = IsDigits(image.key) && image.key.size() < 16;
  for (const ImageObject& object : objects) {
    const Box2d& box = object.box;
    const Category& category = categories_[object.category];
    OrderedJson entry{
        {"image_id", is_number ? OrderedJson(std::stoll(image.key)) : OrderedJson(image.key)},
        {"file_name", NameOf(image)},
        {"category_id", category.id}};
    if (!category.name.empty()) entry["category"] = category.name;
    entry["score"] = Rounded(object.score, 1e7);
    for (const double value : {box.left, box.top, box.Width(), box.Height()}) {
      entry["bbox"].push_back(Rounded(value, 1e3));
    }
    if (const std::optional<RunMask>& mask = object.mask) {
      entry["segmentation"] = {{"size", {mask->Height(), mask->Width()}},
                               {"counts", FormatRunText(*mask)}};
    }
    stream_ << (std::exchange(is_empty_, false) ? "\n" : ",\n") << FormatJson(entry);
  }
  Check();
}

void CocoResultWriter::Finish() {
  stream_ << "\n]\n";
  stream_.close();
  Check();
  file_.Commit(Durability::kSynced);
}

void CocoResultWriter::Check() const {
  if (!stream_)
    throw Error(path_.string() + ": cannot write: " + std::generic_category().message(errno));
}

std::vector<std::vector<ImageObject>> ReadCocoResults(const fs::path& path,
                                                      const ImageSource& source,
                                                      Reporter& reporter) {
  std::map<std::string, std::size_t> by_key;
  std::map<std::string, std::size_t> by_name;
  for (std::size_t i = 0; i < source.Images().size(); ++i) {
    by_key[source.Images()[i].key] = by_name[NameOf(source.Images()[i])] = i;
  }
  std::vector<std::vector<ImageObject>> results(source.Images().size());
  std::map<std::string, std::size_t> others;
  nlohmann::json list = ReadCocoFile(path);
  ForEachEntry(list, "results", path, [&](const nlohmann::json& entry) {
    const std::string key = ParseImageKey(entry.at("image_id"));
    const auto named = by_name.find(entry.value("file_name", ""));
    if (named == by_name.end() && !by_key.contains(key)) {
      throw Error(fmt::format("the data has no image {}", Quoted(key)));
    }
    if (const std::optional<int> place = PlaceOf(entry, source.Categories())) {
      results[named != by_name.end() ? named->second : by_key[key]].push_back(
          ParseResult(entry, *place));
    } else {
      ++others[entry.value("category", entry["category_id"].dump())];
    }
  });
  if (!others.empty()) reporter.Note(fmt::format("Results of other classes, left out: {}", others));
  return results;
}

}  // namespace frustum
