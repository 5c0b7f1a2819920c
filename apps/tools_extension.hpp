#pragma once

#include "io/extensions.hpp"
#include "train/bench/bench.hpp"
#include "train/doctor/doctor.hpp"

namespace frustum {

/// What `frustum bench` and `frustum doctor` need. Both train, so they bring LibTorch and HDF5.
struct Tools {
  static constexpr Extension kExtension{"tools", "LibTorch", "FRUSTUM_WITH_TORCH"};

  decltype(&ChooseDevice) choose_device;
  decltype(&CountGpus) count_gpus;
  decltype(&SetTorchThreads) set_threads;
  decltype(&RunBench) run_bench;
  decltype(&FormatBenchTable) format_bench_table;
  decltype(&FormatBenchJson) format_bench_json;
  decltype(&DescribeInstallation) describe_installation;
  decltype(&SelfTests) self_tests;
};

}  // namespace frustum
