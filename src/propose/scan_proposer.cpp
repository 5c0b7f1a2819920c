#include "propose/scan_proposer.hpp"

#include "core/upright.hpp"
#include "engine/pillars/pillar_engine.hpp"
#include "engine/pillars/votes.hpp"
#include "engine/torch_extension.hpp"
#include "scan/up.hpp"

namespace frustum {
namespace {

// A proposal that scores less would hardly ever be kept, even with a camera's backing.
constexpr double kLeastRaisedScore = 0.15;

}  // namespace

ScanProposer::ScanProposer(const std::filesystem::path& file, const Device& device, double reach)
    : net_(device.UsesEngine() ? std::make_unique<PillarEngine>(ReadSafetensors(file), file)
                               : LoadExtension<TorchInference>().load_proposer(file, device)),
      reach_(reach) {}

std::vector<FrameObject> ScanProposer::Propose(const Frame& frame) const {
  const Pillars pillars = MakePillars(UprightPoints(frame), reach_);
  if (pillars.keys.empty()) return {};
  std::vector<FrameObject> objects = CountVotes(pillars, net_->Run(pillars), Classes());
  std::erase_if(objects, [](const FrameObject& one) { return one.score < kLeastRaisedScore; });
  const Upright upright(frame);
  for (FrameObject& object : objects) {
    object.box = upright.ToLidar(object.box);
    object.found_by = FoundBy::kScan;
    if (frame.protocol == Protocol::kKitti)
      object.box.size.array() *= Eigen::Array3d(kKittiShares.data());
  }
  return objects;
}

}  // namespace frustum
