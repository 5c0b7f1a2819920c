#include "train/runtime/stop_signals.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace frustum {
namespace {

constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGUSR1, SIGHUP};

std::atomic<int> received = 0;

void Handle(void (*handler)(int)) {
  for (const int signal : kStopSignals) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void CatchStopSignals() {
  Handle([](int signal) { received = signal; });
}

void ReleaseStopSignals() { Handle(SIG_DFL); }

int TakeStopSignal() { return received.exchange(0); }

bool IsStopSignal(int signal) { return std::ranges::count(kStopSignals, signal) > 0; }

}  // namespace frustum
