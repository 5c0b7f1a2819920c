#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "witness/hearing.hpp"

namespace frustum::witness {

/// Supplies each frame with the 3D boxes that the scans and the cameras agree on, and with no 2D
/// boxes. It hears a stretch when one of its frames is first asked for, and forgets it after the
/// last. What the means refer to must outlive it.
class Witnesses : public Detector {
 public:
  /// Frames that do not follow on from each other must each be a sequence by itself.
  Witnesses(Means means, std::span<const Sequence> sequences);
  Witnesses(const Witnesses&) = delete;
  Witnesses& operator=(const Witnesses&) = delete;
  ~Witnesses() override;

  std::vector<Detection> Detect(const std::string& /*id*/, std::size_t /*camera*/,
                                const View& /*view*/) const override {
    return {};
  }
  ImageNeed Needs() const override { return ImageNeed::kNothing; }
  std::string Stamp(const std::string& id) const override;
  bool LacksFiles(const std::string& id) const override;
  Boxes3d Detect3d(const std::string& id) const override;
  std::vector<std::string> BrokenImages(const std::string& id) const override;
  std::string GroupOf(const std::string& id) const override;

  /// The looks of a dozen frames or more, to test the rig by. Their stretches stay heard.
  std::vector<Look> SampleLooks() const;

 private:
  struct Entry;
  struct Hearing;
  std::shared_ptr<const HeardStretch> Hear(std::size_t stretch) const;

  Means means_;
  std::vector<std::unique_ptr<Entry>> entries_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> places_;  // A stretch, and a frame.
  mutable std::mutex mutex_;
};

}  // namespace frustum::witness
