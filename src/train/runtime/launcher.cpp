#include "train/runtime/launcher.hpp"

#include <unistd.h>

#include "core/environment.hpp"
#include "frustum/error.hpp"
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

// Whether the launcher says that it started several tasks.
bool ExpectsOthers() {
  if (IsInInteractiveShell()) return false;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (!Environment(name).empty()) return Environment(name) != "1";
  }
  return false;
}

}  // namespace

bool IsLaunched() { return ExpectsOthers() || !Environment("OMPI_COMM_WORLD_SIZE").empty(); }

std::unique_ptr<Ranks> JoinRanks() {
  if (!IsLaunched()) return std::make_unique<Ranks>();
  if (!Mpi::kExtension.IsInstalled()) {
    if (ExpectsOthers())
      throw Error("the launcher started several tasks, but this build has no MPI");
    return std::make_unique<Ranks>();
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
