#pragma once

#include "formats/calibration/rig_file.hpp"
#include "propose/scan_proposer.hpp"
#include "train/samples/training_data.hpp"

namespace frustum {

/// What tuning a bundled model needs to know of the user's folders. Safe to use from several
/// threads.
class OwnData {
 public:
  /// Stores among the sources are left out.
  explicit OwnData(TrainingDataOptions options);

  const std::vector<ChosenScans>& Folders() const { return folders_; }
  /// As the first scan shows it.
  const std::optional<LidarModel>& Lidar() const { return lidar_; }
  const ScanProposer& Proposer() const { return proposer_; }
  /// Those that occur in the labels.
  const std::vector<std::string>& Classes() const { return classes_; }

  /// Labels that never name a cone do not say that there is none. So whatever the bundled proposer
  /// finds of such a class is added, with the class kDontCare.
  void Complete(LabelledScan& scan) const { Complete(proposer_.Propose(scan), scan); }
  /// The frustums of a frame's true and false proposals, and of the labels that have none.
  std::vector<ExampleFrame> Examples(const LabelledFrames& labelled, const std::string& id) const;

 private:
  void Complete(std::vector<FrameObject> proposals, LabelledScan& scan) const;

  ScanProposer proposer_;
  std::vector<ChosenScans> folders_;
  std::optional<LidarModel> lidar_;
  std::vector<std::string> classes_;
  bool knows_all_classes_ = true;  // Results speak of every class.
};

}  // namespace frustum
