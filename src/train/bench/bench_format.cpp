#include <fmt/format.h>

#include "core/version.hpp"
#include "io/json.hpp"
#include "train/bench/bench.hpp"

namespace frustum {

std::string FormatBenchTable(const BenchSummary& summary) {
  constexpr std::string_view kRow = "{:<15}{:<10}{:>6}{:>11}{:>11}{:>16}\n";
  std::string text = fmt::format("{}, {} threads: a peak of {:.0f} GFLOP/s\n\n", summary.device,
                                 summary.threads, summary.matrix_gflops);
  text += fmt::format(kRow, "Job", "Preset", "Batch", "ms", "A second", "Of the peak");
  for (const auto& [job, preset, batch, ms, share] : summary.results) {
    text += fmt::format(kRow, job, preset, batch, fmt::format("{:.3f}", ms),
                        fmt::format("{:.0f}", 1e3 * batch / ms),
                        share ? fmt::format("{:.0f}%", 100 * *share) : "-");
  }
  return text;
}

std::string FormatBenchJson(const BenchSummary& summary) {
  OrderedJson results = OrderedJson::array();
  for (const auto& [job, preset, batch, ms, share] : summary.results) {
    results.push_back({{"job", job},
                       {"preset", preset},
                       {"batch", batch},
                       {"ms", ms},
                       {"matrix_share", share ? OrderedJson(*share) : OrderedJson()}});
  }
  const OrderedJson json{{"format_version", 1},
                         {"frustum_version", kVersion},
                         {"device", summary.device},
                         {"threads", summary.threads},
                         {"matrix_gflops", summary.matrix_gflops},
                         {"results", results}};
  return FormatJson(json, 2) + '\n';
}

}  // namespace frustum
