#include "results/coco_results.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "formats/coco/coco_json.hpp"
#include "frustum/error.hpp"
#include "io/ledger.hpp"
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

// Finds a result's image by its name, by that name without its folders, or else by its id.
class ImageFinder {
 public:
  explicit ImageFinder(std::span<const ImageRecord> images) {
    for (std::size_t i = 0; i < images.size(); ++i) {
      by_key_[images[i].key] = by_name_[NameOf(images[i])] = i;
      by_stem_.emplace(images[i].path.stem(), i);
    }
  }

  std::size_t Find(const nlohmann::json& entry) const {
    const std::string key = ParseImageKey(entry.at("image_id"));
    const std::string name = entry.value("file_name", "");
    if (by_name_.contains(name)) return by_name_.at(name);
    const auto [first, end] = by_stem_.equal_range(fs::path(name).stem());
    if (std::distance(first, end) == 1) return first->second;
    const auto keyed = by_key_.find(key);
    const auto is_keyed = [&](const auto& same_stem) { return same_stem.second == keyed->second; };
    if (keyed != by_key_.end() && (name.empty() || std::any_of(first, end, is_keyed)))
      return keyed->second;
    throw Error(fmt::format("the data has no image {}", Quoted(name.empty() ? key : name)));
  }

 private:
  std::map<std::string, std::size_t> by_key_;
  std::map<std::string, std::size_t> by_name_;
  std::multimap<std::string, std::size_t> by_stem_;
};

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
  const bool is_number =
      IsDigits(image.key) && image.key == ImageKey(image.key) && image.key.size() < 16;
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

void CocoResultWriter::Finish(Reporter& reporter) {
  stream_ << "\n]\n";
  stream_.close();
  Check();
  Ledger ledger(path_.parent_path());
  if (ledger.Commit(file_, Durability::kSynced)) return;
  ledger.Discard({&path_, 1}, path_.parent_path(), reporter);
  std::ignore = ledger.Commit(file_, Durability::kSynced);
}

void CocoResultWriter::Check() const {
  if (!stream_)
    throw Error(path_.string() + ": cannot write: " + std::generic_category().message(errno));
}

std::vector<std::vector<ImageObject>> ReadCocoResults(const fs::path& path,
                                                      const ImageSource& source,
                                                      Reporter& reporter) {
  const ImageFinder images(source.Images());
  std::vector<std::vector<ImageObject>> results(source.Images().size());
  std::map<std::string, std::size_t> others;
  nlohmann::json list = ReadCocoFile(path);
  ForEachEntry(list, "results", path, [&](const nlohmann::json& entry) {
    const std::size_t image = images.Find(entry);
    if (const std::optional<int> place = PlaceOf(entry, source.Categories())) {
      results[image].push_back(ParseResult(entry, *place));
    } else {
      ++others[entry.value("category", entry["category_id"].dump())];
    }
  });
  if (!others.empty()) reporter.Note(fmt::format("Results of other classes, left out: {}", others));
  return results;
}

}  // namespace frustum
