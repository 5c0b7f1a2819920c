#pragma once

#include <functional>

#include "core/interfaces.hpp"
#include "engine/box_math.hpp"
#include "engine/model_spec.hpp"

namespace frustum {

/// What every Segmenter that runs a Frustum-PointNet shares, whatever does its arithmetic.
class SpecSegmenter : public Segmenter {
 public:
  explicit SpecSegmenter(ModelSpec spec) : spec_(std::move(spec)), classes_(spec_.NamedClasses()) {}

  /// Adds to Classes() those of `names` that it lacks. Throws an OptionError if there is one, and
  /// the model takes only its own classes.
  void AddClasses(std::span<const std::string> names);
  /// From now on, a model that verifies may correct a frustum's class to one of `names`.
  void AllowCorrections(std::vector<std::string> names) { corrections_ = std::move(names); }

  const ModelSpec& Spec() const { return spec_; }
  const std::vector<std::string>& Classes() const final { return classes_; }
  double NearClip() const final;
  double Margin() const final { return spec_.architecture.margin; }
  bool UsesColor() const final;
  bool Verifies() const final { return spec_.architecture.verifies; }

  /// Throws if the model overflows, rather than give what is not finite.
  std::vector<FrustumEstimate> Estimate(std::span<const Frustum> frustums) const final;

  /// For benchmarks: a function that runs the first network alone, on frustums that are already
  /// where it needs them. They and the segmenter must outlive it.
  virtual std::function<void()> FirstNetworkOn(std::span<const Frustum> frustums) const = 0;

 protected:
  /// Fills in a box for each frustum, and a probability for each point: `estimates` have room for
  /// those. There is at least one frustum, and each has a point and one of the model's classes.
  virtual void Run(std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates,
                   std::span<FrustumBox> boxes) const = 0;

 private:
  std::vector<Frustum> AsInTraining(std::span<const Frustum> frustums) const;
  std::optional<int> CorrectedClass(int given, const FrustumBox& box) const;

  ModelSpec spec_;
  std::vector<std::string> classes_;
  std::vector<std::string> corrections_;
};

/// For each axis the middle position, or the lower of two, as in training.
Triple MedianPoint(const Frustum& frustum, std::vector<float>& scratch);

}  // namespace frustum
