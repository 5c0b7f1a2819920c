#pragma once

#include <functional>
#include <optional>

#include "core/ranks.hpp"

namespace frustum {

/// Ranks for a piece of work that may fail in any of them, while the job goes on.
class FallibleRanks : public Ranks {
 public:
  /// Every rank must call this. If `work` throws in one, it ends in the others when they next
  /// wait for that one, and all return the same error.
  static std::optional<std::string> Try(const Ranks& all,
                                        const std::function<void(const Ranks&)>& work) {
    const FallibleRanks ranks(all);
    try {
      try {
        work(ranks);
      } catch (const std::exception& error) {
        ranks.Exchange(kFailed, error.what());
      }
      ranks.Wait();
      return std::nullopt;
    } catch (const Failure& failure) {
      return failure.message;
    }
  }

  bool AreLaunched() const override { return all_.AreLaunched(); }
  Part Global() const override { return all_.Global(); }
  Part Local() const override { return all_.Local(); }
  void Sum(std::span<float> values) const override {
    Wait();
    all_.Sum(values);
  }
  int Max(int value) const override {
    Exchange(kSound, "");
    return all_.Max(value);
  }
  std::vector<std::string> Gather(const std::string& bytes) const override {
    return Exchange(kSound, bytes);
  }

 private:
  static constexpr char kSound = '+';
  static constexpr char kFailed = '-';
  // Not a std::exception, so that nothing on its way takes it for an error of its own.
  struct Failure {
    std::string message;
  };

  explicit FallibleRanks(const Ranks& all) : all_(all) {}

  std::vector<std::string> Exchange(char state, const std::string& bytes) const {
    std::vector<std::string> said = all_.Gather(state + bytes);
    for (std::string& one : said) {
      if (one[0] == kFailed) throw Failure{one.substr(1)};
      one.erase(0, 1);
    }
    return said;
  }

  const Ranks& all_;
};

}  // namespace frustum
