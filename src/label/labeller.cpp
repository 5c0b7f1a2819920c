#include "label/labeller.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/version.hpp"
#include "engine/device_choice.hpp"
#include "engine/engine.hpp"
#include "engine/torch_extension.hpp"
#include "io/bundled_models.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "propose/box_frustums.hpp"
#include "propose/coco_classes.hpp"
#include "propose/image_models.hpp"
#include "propose/testimony.hpp"
#include "scan/up.hpp"

namespace frustum {
namespace {

constexpr double kDefaultNmsIou = 0.1;

std::vector<std::string> ChosenClasses(const SegmenterOptions& options) {
  return WantsAllClasses(options) ? std::vector<std::string>() : options.classes;
}

void AddClasses(const SegmenterOptions& options, SpecSegmenter& segmenter, Reporter& reporter) {
  const bool takes_any = segmenter.Spec().AnyClass().has_value();
  if (!WantsAllClasses(options)) {
    if (takes_any && FindClass(options.classes, "person") &&
        FindClass(segmenter.Classes(), "Pedestrian") && !FindClass(segmenter.Classes(), "person")) {
      reporter.Warn(
          "the model was not trained on the class person. Name Pedestrian instead, which takes the "
          "same 2D boxes and gives better 3D boxes");
    }
    segmenter.AddClasses(options.classes);
    segmenter.AddClasses(options.more_classes);
  } else if (takes_any) {
    for (const std::string& name : options.more_classes) {
      if (!name.empty() && !SameClass(name, kDontCare) &&
          !MayBecomeWanted(name, segmenter.Classes()))
        segmenter.AddClasses({&name, 1});
    }
  } else {
    reporter.Warn(
        "this model takes only its own classes, even if all are asked for: road takes any");
  }
}

std::shared_ptr<const Segmenter> OpenSegmenter(const std::filesystem::path& file,
                                               const SegmenterOptions& options,
                                               const Device& device, Reporter& reporter) {
  CheckSegmenterOptions(options);
  if (const std::string terms = ModelTerms(file); !terms.empty()) reporter.Note(terms);
  const std::shared_ptr<SpecSegmenter> segmenter =
      device.UsesEngine()
          ? std::make_unique<Engine>(ReadFoldedModel(file), ChooseStripKernel(device.bf16))
          : LoadExtension<TorchInference>().load_segmenter(file, device, &reporter);
  AddClasses(options, *segmenter, reporter);
  if (options.corrects_classes) {
    segmenter->AllowCorrections(ChosenClasses(options).empty() ? segmenter->Classes()
                                                               : options.classes);
  }
  return segmenter;
}

Proposer ProposerFor(const Segmenter& segmenter, const SegmenterOptions& options) {
  return Proposer({segmenter.Classes(), ChosenClasses(options), segmenter.NearClip(),
                   segmenter.Margin(), segmenter.UsesColor(), segmenter.Verifies()});
}

}  // namespace

DeviceOptions DeviceOf(const SegmenterOptions& options, const MachineShare& share) {
  return {.device = options.device,
          .precision = options.precision,
          .fused = options.fused,
          .local_rank = share.local_rank,
          .threads = share.threads};
}

bool WantsAllClasses(const SegmenterOptions& options) {
  return options.classes.size() == 1 && SameClass(options.classes[0], kAllClasses);
}

void CheckSegmenterOptions(const SegmenterOptions& options) {
  RequireInRange("the least score", options.min_score, -1e9, 1e9);
  RequireInRange("the IoU for duplicates", options.nms_iou.value_or(0), 0, 1);
  RequireInRange("the reach", options.reach.value_or(kDefaultReach), 1, kMostReach);
  RequireOption(!FindClass(ChosenClasses(options), kAllClasses), "the list of classes",
                options.classes, "either all, or a list of names");
}

std::filesystem::path ModelFile(const SegmenterOptions& options) {
  if (!options.model) return BundledModel(kRoadModel);
  RefuseDetectorName(*options.model);
  return FindModel(*options.model);
}

std::filesystem::path ProposerFile(const SegmenterOptions& options) {
  if (const auto& run = options.proposer ? options.proposer : options.model) {
    std::filesystem::path tuned = ModelOfRun(ProposerOfRun(*run));
    if (std::error_code ignored; exists(tuned, ignored)) return tuned;
  }
  return options.proposer ? FindModel(*options.proposer) : BundledModel(kScanModel);
}

Labeller::Labeller(const SegmenterOptions& options, Reporter& reporter, const MachineShare& share)
    : options_(options),
      device_(ChooseInferenceDevice(DeviceOf(options, share), /*needs_torch=*/false, reporter)),
      model_file_(ModelFile(options)),
      segmenter_(OpenSegmenter(model_file_, options, device_, reporter)),
      proposer_(ProposerFor(*segmenter_, options)) {
  if (options.proposer) GetScanProposer();
}

Labeller::Labeller(std::shared_ptr<const Segmenter> segmenter, SegmenterOptions options)
    : options_(std::move(options)),
      segmenter_(std::move(segmenter)),
      proposer_(ProposerFor(*segmenter_, options_)) {}

const ScanProposer& Labeller::GetScanProposer() const {
  const std::scoped_lock lock(scan_proposer_->mutex);
  std::optional<ScanProposer>& proposer = scan_proposer_->proposer;
  if (!proposer)
    proposer.emplace(ProposerFile(options_), device_, options_.reach.value_or(kDefaultReach));
  return *proposer;
}

std::vector<FrameObject> Labeller::ProposeInScan(const Frame& frame) const {
  return GetScanProposer().Propose(frame);
}

ObjectFinder Labeller::Start(Frame frame, FrameDetections detections, Boxes3d boxes_3d) const {
  SettleUp(frame);
  const Find find = options_.find.value_or(frame.views.empty() ? Find::kLidar : Find::kCameras);
  std::vector<FrameObject> boxes;
  if (find != Find::kCameras) boxes = boxes_3d ? std::move(*boxes_3d) : ProposeInScan(frame);
  if (find == Find::kBoth) JudgeByCameras(frame, boxes, detections, proposer_.Options());
  std::erase_if(boxes, [](const FrameObject& one) {
    return one.found_by == FoundBy::kScan && one.score < kLeastProposalScore;
  });
  RestoreSightings(boxes, detections);
  Proposals cut = find == Find::kLidar ? Proposals() : proposer_.Propose(frame, detections);
  CutFrustumsAround(frame, boxes, proposer_.Options(), cut);
  const bool are_true_boxes =
      find == Find::kCameras &&
      std::ranges::all_of(detections, [](const std::vector<Detection>& of_view) {
        return std::ranges::all_of(of_view, IsCertain, &Detection::score);
      });
  const double nms_iou = frame.protocol == Protocol::kKitti && are_true_boxes ? 1 : kDefaultNmsIou;
  const AssemblyOptions assembly{options_.min_score, options_.nms_iou.value_or(nms_iou),
                                 frame.protocol};
  return {std::move(frame), std::move(cut), proposer_.Options(), assembly};
}

LabelledFrame Labeller::Label(Frame frame, const FrameDetections& detections,
                              const Boxes3d& boxes_3d) const {
  ObjectFinder finder = Start(std::move(frame), detections, boxes_3d);
  const auto estimate = [&] {
    const std::vector<Frustum> frustums = finder.TakeFrustums();
    return frustums.empty() ? std::vector<FrustumEstimate>() : segmenter_->Estimate(frustums);
  };
  finder.Merge(estimate());
  return finder.Assemble(estimate());
}

std::string Labeller::Stamp() const {
  if (model_file_.empty()) return {};
  std::string of_scans;
  if (options_.find.value_or(Find::kBoth) != Find::kCameras) {
    of_scans = fmt::format(" {} {} {}", options_.find == Find::kLidar,
                           options_.reach.value_or(kDefaultReach),
                           Checksum(ReadFile(ProposerFile(options_), SIZE_MAX)));
  }
  return fmt::format("{} {} {} {} {} {} {} {} {} {}{}", kVersion,
                     Checksum(ReadFile(model_file_, SIZE_MAX)), device_.cuda_index.has_value(),
                     device_.bf16, device_.fused, segmenter_->Classes(), options_.classes,
                     options_.corrects_classes, options_.min_score, options_.nms_iou.value_or(-1),
                     of_scans);
}

}  // namespace frustum
