#include "train/samples/object_set.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "io/checksum.hpp"

namespace frustum {

void ObjectSet::Add(const std::shared_ptr<const Store>& store, const std::vector<bool>& chosen,
                    std::optional<double> weight, const std::string& source_name) {
  std::vector<int> class_indices;
  for (const std::string& name : store->Header().classes) {
    const std::optional<int> known = FindClass(classes_, name);
    class_indices.push_back(known.value_or(static_cast<int>(classes_.size())));
    if (!known) classes_.push_back(name);
  }
  for (std::size_t i = 0; i < store->Objects().size(); ++i) {
    if (chosen[store->SceneOf(i)]) {
      entries_.push_back({sources_.size(), i, class_indices[store->Objects()[i].class_index]});
    }
  }
  sources_.push_back({store, weight, source_name});
}

std::vector<WeightedRun> ObjectSet::Runs() const {
  const auto has_weight = [](const Source& source) { return source.weight.has_value(); };
  if (std::ranges::none_of(sources_, has_weight)) return {{Size()}};
  std::vector<WeightedRun> runs(sources_.size());
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const std::size_t count = std::ranges::count(entries_, k, &Entry::source);
    runs[k] = {count, sources_[k].weight.value_or(0)};
  }
  return runs;
}

void ObjectSet::KeepClasses(std::span<const std::string> classes) {
  for (Entry& entry : entries_) {
    entry.class_index = FindClass(classes, classes_[entry.class_index]).value_or(-1);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.class_index < 0; });
  classes_ = std::vector(classes.begin(), classes.end());
}

std::vector<std::size_t> ObjectSet::ClassCounts() const {
  std::vector<std::size_t> counts(classes_.size());
  for (const Entry& entry : entries_) ++counts[entry.class_index];
  return counts;
}

std::vector<Eigen::Vector3d> ObjectSet::MeanSizes() const {
  const std::vector<std::size_t> counts = ClassCounts();
  std::vector<Eigen::Vector3d> means(classes_.size(), Eigen::Vector3d::Zero());
  for (const Entry& entry : entries_) {
    means[entry.class_index] += StoreOf(entry).Objects()[entry.object].box.Size() /
                                static_cast<double>(counts[entry.class_index]);
  }
  return means;
}

TrainingObject ObjectSet::Read(std::size_t index) const {
  const Entry& entry = entries_.at(index);
  TrainingObject object = StoreOf(entry).Read(entry.object);
  object.record.class_index = entry.class_index;
  return object;
}

std::string ObjectSet::Id(std::size_t index) const {
  const Entry& entry = entries_.at(index);
  const Store& store = StoreOf(entry);
  const std::size_t scene = store.SceneOf(entry.object);
  std::size_t first = entry.object;
  while (first > 0 && store.SceneOf(first - 1) == scene) --first;
  return fmt::format("{}:{}#{}", sources_[entry.source].name, store.Scenes()[scene].id,
                     entry.object - first + 1);
}

std::uint32_t ObjectSet::Fingerprint() const {
  std::uint32_t sum = Checksum(fmt::format("{}", classes_));
  for (const auto& [count, weight] : Runs())
    sum = Checksum(fmt::format("{} {} ", count, weight), sum);
  for (const Entry& entry : entries_) {
    const Store& store = StoreOf(entry);
    const SceneRecord& scene = store.Scenes()[store.SceneOf(entry.object)];
    sum = Checksum(fmt::format("{} {} {} ", scene.fingerprint, entry.class_index,
                               store.Objects()[entry.object].inside_count),
                   sum);
  }
  return sum;
}

ChannelStatistics MeasureChannels(const ObjectSet& objects) {
  using Row = Eigen::Array<double, kNumChannels, 1>;
  const std::size_t samples = std::min<std::size_t>(objects.Size(), 2000);
  Row sum = Row::Zero();
  Row squares = Row::Zero();
  double count = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    const TrainingObject object = objects.Read(i * objects.Size() / samples);
    for (const FrustumPoint& point : std::span(object.points).first(object.record.inside_count)) {
      const Row row = Eigen::Array<float, kNumChannels, 1>::Map(point.data()).cast<double>();
      sum += row;
      squares += row.square();
      ++count;
    }
  }
  ChannelStatistics statistics;
  if (count == 0) return statistics;
  Row::Map(statistics.mean.data()) = sum / count;
  Row::Map(statistics.deviation.data()) = (squares / count - (sum / count).square()).max(0).sqrt();
  return statistics;
}

}  // namespace frustum
