#pragma once

#include <filesystem>
#include <memory>

#include "core/ranks.hpp"

namespace frustum {

/// Whether `mpirun`, `mpiexec` or `srun` started this process as a rank of a job.
bool IsLaunched();

/// Joins that job through MPI, or else stands alone. Once in a process. In a build with no MPI, the
/// ranks meet in `folder` if one is given. Throws if there are several tasks that cannot find each
/// other, since each would then do all of the work.
std::unique_ptr<Ranks> JoinRanks(const std::filesystem::path& folder = {});

/// The MPI library's name and version, or that there is none.
std::string DescribeMpi();

}  // namespace frustum
