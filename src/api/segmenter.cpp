#include "frustum/segmenter.hpp"

#include "api/warning_relay.hpp"
#include "check/frame_checker.hpp"
#include "frustum/error.hpp"
#include "label/frame_checks.hpp"
#include "label/labeller.hpp"
#include "scan/up.hpp"

namespace frustum {

InstanceSegmenter::InstanceSegmenter(const SegmenterOptions& options) {
  WarningRelay relay(options.on_warning);
  labeller_ = std::make_shared<Labeller>(options, relay);
  checker_ = std::make_shared<FrameChecker>(ReadProfile(ModelFile(options)));
}

const std::vector<std::string>& InstanceSegmenter::Classes() const {
  return labeller_->GetSegmenter().Classes();
}

FrameObjects InstanceSegmenter::SegmentFrame(const Frame& frame,
                                             const FrameDetections& detections) const {
  CheckFrame(frame, detections);
  FrameObjects found = labeller_->Label(frame, detections).found;
  const Findings findings = checker_->Check(frame, detections, found);
  WarningRelay relay(labeller_->Options().on_warning);
  if (!labeller_->Options().on_warning && !findings.problems.empty())
    throw OptionError(findings.problems[0]);
  findings.Tell(relay);
  return found;
}

FrameObjects InstanceSegmenter::SegmentFrame(const Frame& frame) const {
  if (labeller_->Options().find == Find::kCameras)
    throw OptionError("the options say to find objects by the cameras, which needs 2D boxes");
  return SegmentFrame(
      {.id = frame.id, .cloud = frame.cloud, .up = SettledUp(frame), .protocol = frame.protocol},
      {});
}

}  // namespace frustum
