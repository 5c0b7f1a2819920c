#include "train/runtime/launcher.hpp"

#include <unistd.h>

#include "core/environment.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "train/runtime/folder_ranks.hpp"
#include "train/runtime/mpi_ranks.hpp"

namespace frustum {
namespace {

// From before a supervisor forks.
const pid_t kFirstProcess = ::getpid();

// A shell that `srun --pty` started hands Slurm's variables to every program in it. A step that is
// started from that shell inherits them too, but then this very process is Slurm's task.
bool IsInInteractiveShell() {
  return !Environment("SLURM_PTY_PORT").empty() && Environment("OMPI_COMM_WORLD_SIZE").empty() &&
         Environment("SLURM_TASK_PID") != std::to_string(kFirstProcess);
}

// What the launcher says of this task.
Part TaskPlace() {
  if (IsInInteractiveShell()) return {};
  for (const auto& [index, count] :
       {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("PMI_RANK", "PMI_SIZE"), std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")}) {
    if (Environment(count).empty()) continue;
    return {static_cast<int>(ParseNumber(Environment(index)).value_or(0)),
            static_cast<int>(ParseNumber(Environment(count)).value_or(1))};
  }
  return {};
}

bool ExpectsOthers() { return TaskPlace().count > 1; }

}  // namespace

bool IsLaunched() { return ExpectsOthers() || !Environment("OMPI_COMM_WORLD_SIZE").empty(); }

std::unique_ptr<Ranks> JoinRanks(const std::filesystem::path& folder) {
  if (!IsLaunched()) return std::make_unique<Ranks>();
  if (!Mpi::kExtension.IsInstalled()) {
    if (!ExpectsOthers()) return std::make_unique<Ranks>();
    if (folder.empty())
      throw Error("the launcher started several tasks, but this build has no MPI");
    return JoinThroughFolder(folder, TaskPlace());
  }
  std::unique_ptr<Ranks> ranks = LoadExtension<Mpi>().join();
  if (ranks->Global().count == 1 && ExpectsOthers()) {
    throw Error(
        "the launcher started several tasks, but MPI sees only this one. Use srun "
        "--mpi=pmix, or the mpirun of " +
        DescribeMpi());
  }
  return ranks;
}

std::string DescribeMpi() {
  return Mpi::kExtension.IsInstalled() ? LoadExtension<Mpi>().describe() : "not in this build";
}

}  // namespace frustum
