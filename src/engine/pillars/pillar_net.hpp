#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/pillars/cell_pyramid.hpp"

// The proposer's network: a U-Net of sparse convolutions over a scan's pillars. It is described
// here once, as a list of layers, which the engine and LibTorch both run.

namespace frustum {

/// What the network says for each pillar. The box is that of the pillar's object.
enum PillarOutput : std::uint8_t {
  kOnObject,     ///< A logit.
  kVoteQuality,  ///< A logit: how near the box is to the true one.
  kToCenter,     ///< x and y, from the pillar's foot, in metres.
  kToBottom = kToCenter + 2,
  kLogSize,              ///< Length, width and height.
  kAxis = kLogSize + 3,  ///< The cosine and sine of twice the yaw.
  kFront = kAxis + 2,    ///< The same of the yaw itself, which only tells the front from the back.
  kFirstClass = kFront + 2,  ///< A logit for each class.
};

struct PillarLayer {
  enum class Kernel : std::uint8_t {
    kOwn,     ///< 1 x 1.
    kAround,  ///< 3 x 3.
    kDown,    ///< 2 x 2 with a stride of 2, from the finer level.
    kUp,      ///< Its transpose, from the coarser level.
  };

  int Taps() const { return kernel == Kernel::kOwn ? 1 : kernel == Kernel::kAround ? 9 : 4; }
  SparseConv On(std::span<const CellLevel> pyramid) const;

  std::string name;
  Kernel kernel = Kernel::kAround;
  int level = 0;  ///< Of its output.
  int inputs = 0;
  int outputs = 0;
  /// The earlier layer whose output is added to its own, before the ReLU.
  std::optional<std::size_t> shortcut{};
  bool has_relu = true;
};

/// Everything about a proposer but its weights.
struct PillarSpec {
  void Check() const;
  /// Each takes the output of the one before it. A layer `NAME` has the tensors `NAME.weight`, of
  /// (taps x inputs) x outputs values, and `NAME.bias`.
  std::vector<PillarLayer> Layers() const;

  std::vector<int> widths;  ///< The channels at each level.
  std::vector<std::string> classes;
  std::int64_t steps_trained = 0;
};

std::map<std::string, std::string> DescribeProposer(const PillarSpec& spec);
PillarSpec ParsePillarSpec(const std::map<std::string, std::string>& metadata,
                           const std::filesystem::path& origin);

/// Runs the network. Safe to call from several threads.
class PillarNet {
 public:
  virtual ~PillarNet() = default;
  virtual const PillarSpec& Spec() const = 0;
  /// A row of PillarOutput for each pillar. There must be one.
  virtual CellValues Run(const Pillars& pillars) const = 0;
};

}  // namespace frustum
