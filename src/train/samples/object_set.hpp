#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "train/samples/store.hpp"

namespace frustum {

/// Consecutive objects, and how often they are drawn from, relative to other such runs.
struct WeightedRun {
  std::size_t count = 0;
  double weight = 1;
};

/// Chosen objects of one or more stores, under one list of classes.
class ObjectSet {
 public:
  /// Adds the objects of the scenes for which `chosen` is true, whatever their class. Once one
  /// store has a weight, those without are never drawn from.
  void Add(const std::shared_ptr<const Store>& store, const std::vector<bool>& chosen,
           std::optional<double> weight = {}, const std::string& source_name = {});

  /// Keeps the objects of `classes`, and numbers the classes in that order.
  void KeepClasses(std::span<const std::string> classes);

  /// At first, those of the stores in the order in which they were met.
  const std::vector<std::string>& Classes() const { return classes_; }
  std::vector<std::size_t> ClassCounts() const;
  /// The mean length, width and height of each class; zero for one with no objects.
  std::vector<Eigen::Vector3d> MeanSizes() const;

  /// One for each store if they have weights, or else one for all objects.
  std::vector<WeightedRun> Runs() const;

  std::size_t Size() const { return entries_.size(); }
  /// Safe to call from several threads.
  TrainingObject Read(std::size_t index) const;
  /// `SOURCE:SCENE#K` for the scene's object K, from 1, of those that its store holds.
  std::string Id(std::size_t index) const;
  /// Differs between sets of other scenes, objects, classes or weights, wherever their files lie.
  std::uint32_t Fingerprint() const;

 private:
  struct Entry {
    std::size_t source = 0;
    std::size_t object = 0;
    int class_index = 0;
  };

  struct Source {
    std::shared_ptr<const Store> store;
    std::optional<double> weight;
    std::string name;
  };

  const Store& StoreOf(const Entry& entry) const { return *sources_[entry.source].store; }

  std::vector<Source> sources_;
  std::vector<std::string> classes_;
  std::vector<Entry> entries_;
};

struct ChannelStatistics {
  std::array<double, kNumChannels> mean{};
  std::array<double, kNumChannels> deviation{};
};

/// Over the frustums' points, of at most 2,000 evenly spaced objects.
ChannelStatistics MeasureChannels(const ObjectSet& objects);

}  // namespace frustum
