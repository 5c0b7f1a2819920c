#include "commands.hpp"

int main(int argc, char** argv) {
  return frustum::RunProgram("frustum",
                             {{"simulate", frustum::MakeSimulateCommand()},
                              {"check", frustum::MakeCheckCommand()},
                              {"prepare", frustum::MakePrepareCommand()},
                              {"infer", frustum::MakeInferCommand()},
                              {"track", frustum::MakeTrackCommand()},
                              {"masks", frustum::MakeMasksCommand()},
                              {"eval", frustum::MakeEvalCommand()},
                              {"correct", frustum::MakeCorrectCommand()},
                              {"export", frustum::MakeExportCommand()},
                              {"bench", frustum::MakeBenchCommand()},
                              {"doctor", frustum::MakeDoctorCommand()}},
                             argc, argv);
}
