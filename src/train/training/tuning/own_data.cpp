#include "train/training/tuning/own_data.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "geometry/overlap.hpp"
#include "io/bundled_models.hpp"
#include "io/checksum.hpp"
#include "sim/lidar_fit.hpp"
#include "sim/proposal_examples.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/samples/upright_scan.hpp"

namespace frustum {
namespace {

bool TouchesAny(const FrameObject& one, std::span<const FrameObject> others, double iou) {
  return std::ranges::any_of(
      others, [&](const FrameObject& other) { return IouBirdsEye(one.box, other.box) > iou; });
}

}  // namespace

OwnData::OwnData(TrainingDataOptions options)
    : proposer_(BundledModel(kScanModel), Device(), kDefaultReach) {
  const auto is_store = [](const std::filesystem::path& path) { return !is_directory(path); };
  if (std::erase_if(options.train, is_store) > 0)
    options.train_split = options.val_split = std::nullopt;
  if (options.val && is_store(*options.val)) {
    options.val = options.val_split = std::nullopt;
    options.validate = false;
  }
  if (options.train.empty()) return;
  // The training itself says what it chooses and skips.
  Reporter silent;
  std::vector<SkippedScene> skipped;
  folders_ = ChooseScans(options, skipped, silent);
  for (const ChosenScans& folder : folders_) {
    const LabelledFrames& labelled = folder.labelled;
    for (const SceneRecord& scene : folder.scenes) {
      if (!scene.for_training) continue;
      if (classes_.empty()) lidar_ = sim::FitLidar(ReadUprightScan(labelled, scene.id).points);
      knows_all_classes_ = knows_all_classes_ && labelled.results;
      for (const FrameObject& label :
           labelled.ReadLabels(labelled.frames->ReadBlankFrame(scene.id))) {
        if (!FindClass(classes_, label.class_name) && !SameClass(label.class_name, kDontCare))
          classes_.push_back(label.class_name);
      }
      Heartbeat::Beat();
    }
  }
}

void OwnData::Complete(std::vector<FrameObject> proposals, LabelledScan& scan) const {
  for (FrameObject& proposal : proposals) {
    if (knows_all_classes_ || FindClass(classes_, proposal.class_name) ||
        TouchesAny(proposal, scan.objects, 0))
      continue;
    proposal.class_name = kDontCare;
    scan.objects.push_back(std::move(proposal));
  }
}

std::vector<ExampleFrame> OwnData::Examples(const LabelledFrames& labelled,
                                            const std::string& id) const {
  constexpr double kFoundIou = 0.3;
  LabelledScan scan = ReadUprightScan(labelled, id);
  std::vector<FrameObject> proposals = proposer_.Propose(scan);
  Complete(proposals, scan);
  for (const FrameObject& label : scan.objects) {
    if (!TouchesAny(label, proposals, kFoundIou)) proposals.push_back(label);
  }
  Random random({Checksum(id)});
  return sim::ExamplesOfProposals(scan, std::move(proposals), Eigen::Vector3d::Ones(), random);
}

}  // namespace frustum
