#include "witness/look.hpp"

#include <algorithm>
#include <map>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "frustum/error.hpp"
#include "scan/up.hpp"

namespace frustum::witness {
namespace {

class RecordedDetector : public Detector {
 public:
  explicit RecordedDetector(std::span<const Look> looks) {
    for (const Look& look : looks) boxes_[{look.id, look.view}] = look.detections;
  }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& /*view*/) const override {
    const auto found = boxes_.find({id, camera});
    return found == boxes_.end() ? std::vector<Detection>() : found->second;
  }
  ImageNeed Needs() const override { return ImageNeed::kNothing; }
  std::string Stamp(const std::string& /*id*/) const override { return {}; }

 private:
  std::map<std::pair<std::string, std::size_t>, std::vector<Detection>> boxes_;
};

std::vector<Look> LookAt(const FrameSource& source, const std::string& id, const Detector& detector,
                         const Labeller& labeller) {
  std::vector<std::string> broken;  // Labelling the frame will name them.
  Frame frame = source.ReadFrame(id, detector.Needs(), &broken);
  SettleUp(frame);
  FrameDetections detections = detector.DetectAll(frame);
  if (std::ranges::all_of(detections, &std::vector<Detection>::empty)) return {};
  const std::vector<FrameObject> proposals = labeller.ProposeInScan(frame);
  std::vector<Look> looks;
  looks.reserve(frame.views.size());
  for (std::size_t view = 0; view < frame.views.size(); ++view)
    looks.push_back(
        {id, view, frame.views[view].calibration, std::move(detections[view]), proposals});
  return looks;
}

}  // namespace

std::vector<Look> SampleLooks(const FrameSource& source, std::span<const std::string> ids,
                              const Detector& detector, const Labeller& labeller) {
  // Stored boxes cost nothing to read. A model's sample is the one that the other checks take.
  const std::vector<std::string> sample =
      SpreadEvenly(ids, detector.Needs() == ImageNeed::kPixels ? 12 : 20);
  std::vector<Look> looks;
  const auto look = [&](std::size_t k) {
    try {
      return LookAt(source, sample[k], detector, labeller);
    } catch (const InputError&) {
      return std::vector<Look>();  // Labelling the frame will name the fault.
    }
  };
  OrderedMap(sample.size(), look, [&](std::vector<Look> of_frame) {
    std::ranges::move(of_frame, std::back_inserter(looks));
  });
  return looks;
}

Replay ReplayLooks(std::span<const Look> looks) {
  Replay replay{{}, std::make_unique<RecordedDetector>(looks)};
  for (const Look& look : looks) {
    if (replay.ids.empty() || replay.ids.back() != look.id) replay.ids.push_back(look.id);
  }
  return replay;
}

}  // namespace frustum::witness
