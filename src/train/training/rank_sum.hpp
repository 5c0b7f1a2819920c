#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

#include "core/ranks.hpp"

namespace frustum {

/// Sums a tensor over the ranks: through NCCL on GPUs, where the build has it, and else through the
/// host.
class RankSum {
 public:
  /// Every rank calls this. On a GPU it checks a first sum, and throws if that is wrong.
  RankSum(const Ranks& ranks, at::Device place);
  RankSum(const RankSum&) = delete;
  RankSum& operator=(const RankSum&) = delete;
  ~RankSum();

  /// In place, for contiguous floats. NCCL only queues it, on the current stream.
  void Run(const at::Tensor& values) const;

 private:
  class Nccl;

  const Ranks& ranks_;
  std::unique_ptr<Nccl> nccl_;
};

}  // namespace frustum
