#include "commands.hpp"

int main(int argc, char** argv) {
  return frustum::RunProgram("frustum",
                             {{"simulate", frustum::MakeSimulateCommand()},
                              {"check", frustum::MakeCheckCommand()},
                              {"prepare", frustum::MakePrepareCommand()},
                              {"infer", frustum::MakeInferCommand()},
                              {"masks", frustum::MakeMasksCommand()},
                              {"eval", frustum::MakeEvalCommand()},
                              {"bench", frustum::MakeBenchCommand()},
                              {"doctor", frustum::MakeDoctorCommand()}},
                             argc, argv);
}
