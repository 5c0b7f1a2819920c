#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "core/device.hpp"
#include "core/reporter.hpp"
#include "frustum/segmenter.hpp"
#include "label/object_finder.hpp"
#include "propose/scan_proposer.hpp"

namespace frustum {

/// What a process has of its machine. See DeviceOptions.
struct MachineShare {
  int local_rank = 0;
  std::optional<int> threads{};
  int global_rank = 0;
};

DeviceOptions DeviceOf(const SegmenterOptions& options, const MachineShare& share = {});

/// Whether `classes` is kAllClasses alone, which asks for every class that the 2D boxes have. The
/// caller lists those as `more_classes`.
bool WantsAllClasses(const SegmenterOptions& options);

/// Throws an OptionError for a threshold or a list of classes that no model could take.
void CheckSegmenterOptions(const SegmenterOptions& options);

/// The file of the options' model.
std::filesystem::path ModelFile(const SegmenterOptions& options);

/// That of the options' proposer: the one that they name, or that was tuned with their model.
std::filesystem::path ProposerFile(const SegmenterOptions& options);

/// Takes a frame, and perhaps its 2D boxes, to its objects: propose, estimate, merge, assemble.
/// Every front end labels through it. Any number of threads may use it at once.
class Labeller {
 public:
  /// Loads the model, and notes its terms.
  Labeller(const SegmenterOptions& options, Reporter& reporter, const MachineShare& share = {});
  /// With a segmenter of the caller's in place of the options' model.
  Labeller(std::shared_ptr<const Segmenter> segmenter, SegmenterOptions options);

  /// With `boxes_3d`, those take the place of the proposer's.
  LabelledFrame Label(Frame frame, const FrameDetections& detections,
                      const Boxes3d& boxes_3d = {}) const;
  /// The first step of Label(), for a caller that lets several frames share the networks' batches.
  ObjectFinder Start(Frame frame, FrameDetections detections, Boxes3d boxes_3d = {}) const;
  /// What the proposer finds, down to the scores that only a camera could raise. The frame must
  /// have its up.
  std::vector<FrameObject> ProposeInScan(const Frame& frame) const;

  const SegmenterOptions& Options() const { return options_; }
  const Segmenter& GetSegmenter() const { return *segmenter_; }
  const Proposer& GetProposer() const { return proposer_; }
  const Device& GetDevice() const { return device_; }
  /// Stands for all that a result depends on beside its frame and its 2D boxes.
  std::string Stamp() const;

 private:
  // Loads it when it is first needed.
  const ScanProposer& GetScanProposer() const;

  SegmenterOptions options_;
  Device device_;
  std::filesystem::path model_file_;  // Empty for a segmenter of the caller's.
  std::shared_ptr<const Segmenter> segmenter_;
  Proposer proposer_;
  struct LazyProposer {
    std::mutex mutex;
    std::optional<ScanProposer> proposer;
  };
  std::shared_ptr<LazyProposer> scan_proposer_ = std::make_shared<LazyProposer>();
};

}  // namespace frustum
