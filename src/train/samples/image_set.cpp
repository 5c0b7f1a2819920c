#include "train/samples/image_set.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/ordered_map.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"

namespace frustum {

void ImageSet::Check(std::vector<SkippedScene>& skipped, Reporter& reporter) {
  const auto check = [&](std::size_t index) -> std::optional<SkippedScene> {
    try {
      const auto [image, objects] = Read(index);
      // Two halves, since 32 bits would make false twins in a large data set.
      const std::string_view bytes = BytesOf(image.rgb);
      entries_[index].fingerprint = std::uint64_t{Checksum(bytes.substr(0, bytes.size() / 2))}
                                        << 32 |
                                    Checksum(bytes.substr(bytes.size() / 2));
      entries_[index].objects = std::ranges::count(objects, false, &ImageObject::is_crowd);
      return std::nullopt;
    } catch (const InputError& error) {
      return SkippedScene{Id(index), error.what()};
    }
  };
  std::vector<Entry> kept;
  std::size_t done = 0;
  OrderedMap("Checking images", reporter, Size(), check,
             [&](const std::optional<SkippedScene>& fault) {
               if (fault) {
                 reporter.WarnSkipped(skipped.emplace_back(*fault));
               } else {
                 kept.push_back(entries_[done]);
               }
               ++done;
             });
  entries_ = std::move(kept);
}

LabeledImage ImageSet::Read(std::size_t index) const {
  const Entry& entry = entries_.at(index);
  const ImageRecord& record = entry.source->images->Images()[entry.image];
  LabeledImage read{ReadImage(record), entry.source->images->Objects(entry.image)};
  for (ImageObject& object : read.objects) {
    if (object.mask &&
        (object.mask->Width() != read.image.width || object.mask->Height() != read.image.height)) {
      throw InputError(record.path, fmt::format("has {} x {} pixels, but its masks have {} x {}",
                                                read.image.width, read.image.height,
                                                object.mask->Width(), object.mask->Height()));
    }
    if (object.category != kAnyCategory) object.category = entry.source->places.at(object.category);
    object.is_crowd = object.is_crowd || object.category == kAnyCategory;
  }
  return read;
}

std::string ImageSet::Id(std::size_t index) const {
  const Entry& entry = entries_.at(index);
  return entry.source->name + ':' + entry.source->images->Images()[entry.image].id;
}

bool ImageSet::HasMasks() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return entry.source->images->HasMasks(); });
}

std::uint32_t ImageSet::Fingerprint() const {
  std::uint32_t sum = HasMasks() ? 1 : 0;
  for (const Entry& entry : entries_) {
    sum = Checksum(fmt::format("{} {} ", entry.fingerprint, entry.objects), sum);
  }
  return sum;
}

std::size_t ImageSet::ObjectCount() const {
  std::size_t count = 0;
  for (const Entry& entry : entries_) count += entry.objects;
  return count;
}

}  // namespace frustum
