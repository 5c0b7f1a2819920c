#pragma once

#include <vector>

#include "label/candidate.hpp"

namespace frustum {

/// The candidates that show one object, at most one from each camera. The best comes first, by
/// score, where one that an image's edge cuts counts for a little less.
using CandidateGroup = std::vector<Candidate>;

/// Groups the candidates of different cameras that are alike and in one place. The closest
/// pairs are joined first, so the order of the cameras does not matter. A candidate whose 2D score
/// is under `min_score` joins only others like it. Each candidate has one sighting.
std::vector<CandidateGroup> GroupAcrossCameras(std::vector<Candidate> candidates, const Scan& cloud,
                                               double min_score);

/// Gives `object`, which stands for a group, the group's best 2D score and all its sightings, and
/// the class that a person gave one of them.
void Credit(const CandidateGroup& group, Candidate& object);

}  // namespace frustum
