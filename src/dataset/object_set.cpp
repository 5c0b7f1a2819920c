#include "dataset/object_set.hpp"

#include <algorithm>

#include "core/classes.hpp"

namespace frustum {

void ObjectSet::Add(const std::shared_ptr<const Store>& store, const std::vector<bool>& chosen,
                    std::optional<double> weight) {
  std::vector<int> class_indices;
  for (const std::string& name : store->Header().classes) {
    const std::optional<int> known = FindClass(classes_, name);
    class_indices.push_back(known.value_or(static_cast<int>(classes_.size())));
    if (!known) classes_.push_back(name);
  }
  for (std::size_t i = 0; i < store->Objects().size(); ++i) {
    if (chosen[store->SceneOf(i)]) {
      entries_.push_back({store.get(), i, class_indices[store->Objects()[i].class_index]});
    }
  }
  stores_.push_back(store);
  weights_.push_back(weight);
}

std::vector<WeightedRun> ObjectSet::Runs() const {
  if (std::ranges::none_of(weights_, &std::optional<double>::has_value)) return {{Size()}};
  std::vector<WeightedRun> runs(stores_.size());
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const std::size_t count = std::ranges::count(entries_, stores_[k].get(), &Entry::store);
    runs[k] = {count, weights_[k].value_or(0)};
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
    means[entry.class_index] += entry.store->Objects()[entry.object].box.Size() /
                                static_cast<double>(counts[entry.class_index]);
  }
  return means;
}

TrainingObject ObjectSet::Read(std::size_t index) const {
  const Entry& entry = entries_.at(index);
  TrainingObject object = entry.store->Read(entry.object);
  object.record.class_index = entry.class_index;
  return object;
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
