#include "sources/label_source.hpp"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <ranges>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "sources/scene_files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

class LabelFolder : public LabelSource {
 public:
  LabelFolder(const fs::path& folder, LabelFields fields)
      : files_(folder, {".txt"}), fields_(fields) {}

  bool Has(const std::string& id) const override {
    return files_.Has(id) || files_.Has(std::string(SequenceOf(id)));
  }

  std::vector<KittiLabel> Read(const std::string& id) const override {
    const std::string sequence(SequenceOf(id));
    if (sequence.empty() || files_.Has(id)) return ReadKittiLabels(files_.PathOf(id), fields_);

    int frame = 0;
    const char* end = id.data() + id.size();
    if (std::from_chars(id.data() + sequence.size() + 1, end, frame).ptr != end) {
      throw InputError(files_.PathOf(sequence),
                       "counts frames by number, but the scene is " + Quoted(id));
    }
    const std::scoped_lock lock(mutex_);
    // Scenes are read nearly in order, so a few sequences in memory are enough.
    if (!sequences_.contains(sequence)) {
      if (sequences_.size() == 4) sequences_.erase(sequences_.begin());
      sequences_.emplace(sequence, ReadTrackingLabels(files_.PathOf(sequence), fields_));
    }
    return sequences_.at(sequence)[frame];
  }

  std::vector<std::string> Ids() const override {
    std::vector<std::string> stems = files_.Ids();
    // One folder has one format. Its first few files tell which, even if some are empty.
    const auto probed = std::span(stems).first(std::min<std::size_t>(stems.size(), 8));
    if (std::ranges::none_of(
            probed, [&](const std::string& stem) { return IsTrackingFile(files_.PathOf(stem)); })) {
      return stems;
    }
    std::vector<std::string> ids;
    for (const std::string& sequence : stems) {
      for (const auto& [frame, labels] : ReadTrackingLabels(files_.PathOf(sequence), fields_)) {
        ids.push_back(fmt::format("{}/{:06}", sequence, frame));
      }
    }
    return ids;
  }

 private:
  SceneFiles files_;
  LabelFields fields_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::map<int, std::vector<KittiLabel>>> sequences_;
};

class RgbDetectionFile : public LabelSource {
 public:
  explicit RgbDetectionFile(const fs::path& path) : scenes_(ReadRgbDetections(path)) {}

  bool Has(const std::string& id) const override { return Find(id) != nullptr; }

  std::vector<KittiLabel> Read(const std::string& id) const override {
    const std::vector<KittiLabel>* labels = Find(id);
    return labels == nullptr ? std::vector<KittiLabel>() : *labels;
  }

  std::vector<std::string> Ids() const override {
    const auto ids = std::views::keys(scenes_);
    return {ids.begin(), ids.end()};
  }

 private:
  const std::vector<KittiLabel>* Find(const std::string& id) const {
    const auto found = scenes_.find(id);
    return found == scenes_.end() ? nullptr : &found->second;
  }

  std::map<std::string, std::vector<KittiLabel>> scenes_;
};

}  // namespace

bool IsTrackingFile(const fs::path& path) {
  std::optional<bool> is_tracking;
  try {
    ForEachLine(path, [&](const TextLine& line) {
      if (!is_tracking) {
        is_tracking = line.words.size() > 2 && ParseNumber(line.words[0]) &&
                      ParseNumber(line.words[1]) && !ParseNumber(line.words[2]);
      }
    });
  } catch (const InputError&) {
    return false;  // Reading its scene will name the fault.
  }
  return is_tracking.value_or(false);
}

std::unique_ptr<LabelSource> OpenLabelFolder(const fs::path& folder, LabelFields fields) {
  return std::make_unique<LabelFolder>(folder, fields);
}

std::unique_ptr<LabelSource> OpenResults(const fs::path& path, LabelFields fields) {
  if (fs::is_directory(path)) return OpenLabelFolder(path, fields);
  return std::make_unique<RgbDetectionFile>(path);
}

std::vector<Detection> DetectionsOf(std::vector<KittiLabel> labels) {
  std::vector<Detection> detections;
  for (KittiLabel& label : labels) {
    if (!SameClass(label.detection.class_name, kDontCare)) {
      detections.push_back(std::move(label.detection));
    }
  }
  return detections;
}

std::string StampOf(std::span<const Detection> detections) {
  std::string stamp;
  for (const auto& [name, box, score, track, line, upright_box] : detections) {
    stamp += fmt::format("{} {} {} {} {} {} {}\n", name, box.left, box.top, box.right, box.bottom,
                         score, track.value_or(-1));
  }
  return stamp;
}

}  // namespace frustum
