#include "train/samples/image_data.hpp"

#include <algorithm>
#include <map>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "sources/split.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

std::optional<Split> OpenSplit(const std::optional<fs::path>& path) {
  return path ? std::optional<Split>(*path) : std::nullopt;
}

// Where a source's category is among all. A training source adds those that are new.
int PlaceOf(const Category& category, bool trains, std::vector<Category>& all) {
  const auto known = std::ranges::find_if(
      all, [&](const Category& other) { return SameClass(other.name, category.name); });
  if (known != all.end()) return static_cast<int>(known - all.begin());
  if (!trains) return kAnyCategory;
  const bool is_taken = std::ranges::count(all, category.id, &Category::id) > 0;
  all.push_back(
      {category.name, is_taken ? std::ranges::max(all, {}, &Category::id).id + 1 : category.id});
  return static_cast<int>(all.size()) - 1;
}

class Chooser {
 public:
  Chooser(const ImageDataOptions& options, ImageData& data, Reporter& reporter)
      : options_(options),
        data_(data),
        reporter_(reporter),
        train_split_(OpenSplit(options.train_split)),
        val_split_(OpenSplit(options.val_split)) {}

  void Add(const fs::path& path, bool trains, bool validates) {
    const auto source = std::make_shared<ImageSet::Source>(
        path.string(), OpenImageSource(path, options_.source, reporter_));
    const ImageSource& images = *source->images;
    for (const Category& category : images.Categories()) {
      source->places.push_back(PlaceOf(category, trains, data_.categories));
    }
    std::optional<Split> own_train = OpenSplit(images.ImageSet("train"));
    std::optional<Split> own_val = OpenSplit(images.ImageSet("val"));
    std::optional<Split>& train = train_split_ ? train_split_ : own_train;
    std::optional<Split>& val = val_split_ ? val_split_ : own_val;
    const std::size_t train_before = data_.train.Size();
    const std::size_t val_before = data_.val.Size();
    for (std::size_t i = 0; i < images.Images().size(); ++i) {
      const std::string& id = images.Images()[i].id;
      const bool is_listed = val && val->Claims(id);
      if (validates && (is_listed || (!val && !trains))) data_.val.Add(source, i);
      if (trains && (train ? train->Claims(id) : !is_listed)) data_.train.Add(source, i);
    }
    const auto note = [&](const char* verb, std::size_t count, const std::optional<Split>& split) {
      if (count == 0) return;
      reporter_.Note(fmt::format("{} on {} of the {} images of {}{}", verb, count,
                                 images.Images().size(), path.string(),
                                 split ? ", as listed in " + split->Path().string() : ""));
    };
    note("Training", data_.train.Size() - train_before, train);
    note("Validating", data_.val.Size() - val_before, val);
  }

  void ReportUnmatched() const {
    for (const std::optional<Split>* split : {&train_split_, &val_split_}) {
      if (!*split) continue;
      for (const SkippedScene& scene : (*split)->Unmatched()) {
        reporter_.WarnSkipped(data_.skipped.emplace_back(scene));
      }
    }
  }

 private:
  const ImageDataOptions& options_;
  ImageData& data_;
  Reporter& reporter_;
  std::optional<Split> train_split_;
  std::optional<Split> val_split_;
};

void RefuseCopies(const ImageData& data) {
  std::map<std::uint64_t, std::size_t> validating;
  for (std::size_t i = 0; i < data.val.Size(); ++i) validating[data.val.Fingerprint(i)] = i;
  for (std::size_t i = 0; i < data.train.Size(); ++i) {
    const auto twin = validating.find(data.train.Fingerprint(i));
    if (twin == validating.end()) continue;
    throw Error(
        fmt::format("image {} is in both the training and the validation split, there as "
                    "{}: give splits that do not overlap, or --no-val",
                    data.train.Id(i), data.val.Id(twin->second)));
  }
}

}  // namespace

ImageData LoadImageData(const ImageDataOptions& options, Reporter& reporter) {
  ImageData data;
  Chooser chooser(options, data, reporter);
  for (const fs::path& path : options.train) {
    chooser.Add(path, /*trains=*/true, options.validate && !options.val);
  }
  if (options.val) chooser.Add(*options.val, /*trains=*/false, /*validates=*/true);
  chooser.ReportUnmatched();
  data.train.Check(data.skipped, reporter);
  data.val.Check(data.skipped, reporter);
  RefuseCopies(data);
  if (data.train.ObjectCount() == 0) {
    throw Error(
        fmt::format("the {} training images that could be read hold no object", data.train.Size()));
  }
  if ((options.val || options.val_split) && data.val.ObjectCount() == 0) {
    throw Error("the validation images hold no object of the training classes");
  }
  return data;
}

}  // namespace frustum
