#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "sources/images/image_source.hpp"

namespace frustum {

struct LabeledImage {
  Image image;
  std::vector<ImageObject> objects;
};

/// Chosen images of one or more sources, under one list of categories.
class ImageSet {
 public:
  struct Source {
    std::string name;
    std::unique_ptr<const ImageSource> images;
    /// For each of its categories, the place among the set's, or kAnyCategory.
    std::vector<int> places;
  };

  void Add(std::shared_ptr<const Source> source, std::size_t image) {
    entries_.push_back({std::move(source), image});
  }
  /// Reads every image once, and leaves out those that cannot be read, so that none ends a run.
  void Check(std::vector<SkippedScene>& skipped, Reporter& reporter);

  std::size_t Size() const { return entries_.size(); }
  /// Safe to call from several threads.
  LabeledImage Read(std::size_t index) const;
  /// `SOURCE:IMAGE`
  std::string Id(std::size_t index) const;
  bool HasMasks() const;

  // These need Check().

  /// A checksum of an image's pixels.
  std::uint64_t Fingerprint(std::size_t index) const { return entries_[index].fingerprint; }
  /// Differs between sets of other images or numbers of objects.
  std::uint32_t Fingerprint() const;
  std::size_t ObjectCount() const;

 private:
  struct Entry {
    std::shared_ptr<const Source> source;
    std::size_t image = 0;
    std::uint64_t fingerprint = 0;
    std::size_t objects = 0;
  };

  std::vector<Entry> entries_;
};

}  // namespace frustum
