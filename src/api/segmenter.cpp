#include "frustum/segmenter.hpp"

#include "api/warning_relay.hpp"
#include "label/frame_checks.hpp"
#include "label/labeller.hpp"

namespace frustum {

InstanceSegmenter::InstanceSegmenter(const SegmenterOptions& options) {
  WarningRelay relay(options.on_warning);
  labeller_ = std::make_shared<Labeller>(options, relay);
}

const std::vector<std::string>& InstanceSegmenter::Classes() const {
  return labeller_->GetSegmenter().Classes();
}

FrameObjects InstanceSegmenter::SegmentFrame(const Frame& frame,
                                             const FrameDetections& detections) const {
  CheckFrame(frame, detections);
  return labeller_->Label(frame, detections).found;
}

}  // namespace frustum
