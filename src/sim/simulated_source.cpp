#include "sim/simulated_source.hpp"

#include <charconv>

#include "frustum/error.hpp"

namespace frustum {

const LabeledScene& SimulatedSource::Simulate(const std::string& id) const {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), index);
  if (error != std::errc() || end != id.data() + id.size()) {
    throw InputError(id, "is not the number of a simulated scene");
  }
  LabeledScene& latest = latest_.local();
  if (latest.scene.id != SimulatedSceneId(index)) {
    latest = SimulateForFrustums(options_, index, margin_);
  }
  return latest;
}

}  // namespace frustum
