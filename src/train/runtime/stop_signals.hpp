#pragma once

// SIGINT, SIGTERM, SIGUSR1 (which schedulers send ahead of a time limit) and SIGHUP, unless `nohup`
// has that one ignored.

namespace frustum {

/// From now on they only ask the process to stop.
void CatchStopSignals();
/// From now on they end it.
void ReleaseStopSignals();
/// The one that has come since the last call, or 0.
int TakeStopSignal();

bool IsStopSignal(int signal);

/// The exit status of a program that stops for a signal, as shells have it.
constexpr int StoppedStatus(int signal) { return 128 + signal; }

}  // namespace frustum
