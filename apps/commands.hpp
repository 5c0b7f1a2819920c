#pragma once

#include <memory>

#include "program.hpp"

namespace frustum {

std::shared_ptr<Command> MakeSimulateCommand();
std::shared_ptr<Command> MakeCheckCommand();
std::shared_ptr<Command> MakePrepareCommand();
std::shared_ptr<Command> MakeInferCommand();
std::shared_ptr<Command> MakeTrackCommand();
std::shared_ptr<Command> MakeMasksCommand();
std::shared_ptr<Command> MakeEvalCommand();
std::shared_ptr<Command> MakeCorrectCommand();
std::shared_ptr<Command> MakeExportCommand();
std::shared_ptr<Command> MakeBenchCommand();
std::shared_ptr<Command> MakeDoctorCommand();

}  // namespace frustum
