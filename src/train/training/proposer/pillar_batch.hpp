#pragma once

#include <span>
#include <string>

#include "core/labelled_scan.hpp"
#include "core/random.hpp"
#include "engine/pillars/votes.hpp"
#include "train/training/proposer/proposer_config.hpp"

namespace frustum {

/// The columns of what a pillar should say. Its BoxCode is in the columns of its outputs.
enum PillarTarget : std::uint8_t {
  kIsOnObject = kOnObject,
  kPillarWeight = kVoteQuality,  ///< 0 on an object of a class that is not learnt.
  kTrueClass = kFirstClass,
  kObjectWeight,  ///< The pillar's share in its object's box and class.
  kAxisWeight,    ///< How much its object's heading counts.
  kPillarTargets,
};

/// One scan, or several that lie on one grid.
struct PillarBatch {
  void Append(const PillarBatch& sample);

  std::vector<CellKey> keys;
  CellValues channels = CellValues(0, kPillarChannels);
  CellValues targets = CellValues(0, kPillarTargets);
  int samples = 0;
};

/// Turns, mirrors, scales, tilts and thins a scan at random.
void Augment(const ScanAugment& options, Random& random, LabelledScan& scan);

PillarBatch MakePillarSample(const LabelledScan& scan, std::span<const std::string> classes);

}  // namespace frustum
