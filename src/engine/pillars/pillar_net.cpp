#include "engine/pillars/pillar_net.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/version.hpp"
#include "formats/weights/file_kinds.hpp"
#include "formats/weights/spec_checks.hpp"
#include "io/json.hpp"
#include "kernels/simd.hpp"

namespace frustum {
namespace {

constexpr int kProposerVersion = 1;

}  // namespace

SparseConv PillarLayer::On(std::span<const CellLevel> pyramid) const {
  std::span<const TapLinks> taps = pyramid[level].around;
  if (kernel == Kernel::kOwn) taps = taps.subspan(4, 1);
  if (kernel == Kernel::kDown) taps = pyramid[level].from_finer;
  if (kernel == Kernel::kUp) taps = pyramid[level + 1].from_finer;
  return {taps, kernel == Kernel::kUp, inputs, outputs};
}

void PillarSpec::Check() const {
  const auto is_usable = [](int width) { return width > 0 && width <= 512 && width % kPanel == 0; };
  RequireOption(widths.size() >= 2 && widths.size() <= 7 && std::ranges::all_of(widths, is_usable),
                "model.widths", widths, "2 to 7 multiples of 16, none above 512");
  CheckClasses(classes);
}

std::vector<PillarLayer> PillarSpec::Layers() const {
  using enum PillarLayer::Kernel;
  std::vector<PillarLayer> layers;
  const auto add = [&](const std::string& name, PillarLayer::Kernel kernel, int level, int outputs,
                       std::optional<std::size_t> shortcut = {}) {
    const int inputs = layers.empty() ? kPillarChannels : layers.back().outputs;
    layers.push_back({fmt::format("{}{}", name, level), kernel, level, inputs, outputs, shortcut});
    return layers.size() - 1;
  };
  const auto add_block = [&](const std::string& name, int level) {
    const std::size_t start = layers.size() - 1;
    add(name + "_first", kAround, level, widths[level]);
    return add(name + "_second", kAround, level, widths[level], start);
  };
  std::vector<std::size_t> ends;
  for (int level = 0; level < std::ssize(widths); ++level) {
    add("down", level == 0 ? kOwn : kDown, level, widths[level]);
    ends.push_back(add_block("encode", level));
  }
  for (int level = static_cast<int>(widths.size()) - 2; level >= 0; --level) {
    const std::size_t joined = add("up", kUp, level, widths[level], ends[level]);
    add("decode", kAround, level, widths[level], joined);
  }
  add("hidden", kOwn, 0, 2 * widths[0]);
  add("output", kOwn, 0, static_cast<int>(PadToPanels(kFirstClass + std::ssize(classes))));
  layers.back().has_relu = false;
  return layers;
}

std::map<std::string, std::string> DescribeProposer(const PillarSpec& spec) {
  return {{"kind", kProposerKind},
          {"format_version", std::to_string(kProposerVersion)},
          {"widths", FormatJson(spec.widths)},
          {"classes", FormatJson(spec.classes)},
          {"steps_trained", std::to_string(spec.steps_trained)},
          {"frustum_version", std::string(kVersion)}};
}

PillarSpec ParsePillarSpec(const std::map<std::string, std::string>& metadata,
                           const std::filesystem::path& origin) {
  RefuseOtherKinds(metadata, kProposerKind, origin);
  if (!metadata.contains("kind") || metadata.at("kind") != kProposerKind)
    throw InputError(origin, "is no proposer of frustum's");
  FormatVersionOf(metadata, kProposerVersion, origin);
  const auto value = [&](const char* key) {
    return ParseJson(MetadataText(metadata, key, origin), origin);
  };
  return ParseCheckedSpec(origin, [&] {
    return PillarSpec{value("widths").get<std::vector<int>>(),
                      value("classes").get<std::vector<std::string>>(),
                      value("steps_trained").get<std::int64_t>()};
  });
}

}  // namespace frustum
