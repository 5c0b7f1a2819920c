#include "sim/simulated_source.hpp"

#include <charconv>

#include "frustum/error.hpp"
#include "sim/simulated_drive.hpp"
#include "sources/view_labels.hpp"

namespace frustum {

const SimulatedSource::Made& SimulatedSource::Simulate(const std::string& id) const {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), index);
  if (error != std::errc() || end != id.data() + id.size()) {
    throw InputError(id, "is not the number of a simulated scene");
  }
  Made& latest = latest_.local();
  if (latest.frame.id == SimulatedSceneId(index)) return latest;
  if (!options_.rig.IsDrive()) {
    LabeledScene made = SimulateForFrustums(options_, index, margin_);
    return latest = {std::move(made.scene), {std::move(made.labels)}};
  }
  SimulatedFrame made = SimulateFrame(options_, index);
  latest = {std::move(made.frame)};
  for (const View& view : latest.frame.views)
    latest.labels.push_back(LabelsInView(made.labels, view));
  return latest;
}

}  // namespace frustum
