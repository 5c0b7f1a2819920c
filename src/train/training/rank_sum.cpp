#include "train/training/rank_sum.hpp"

#include <cstring>

#include <ATen/ops/full.h>
#include <fmt/format.h>
#ifdef FRUSTUM_WITH_NCCL
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>
#endif

#include "frustum/error.hpp"

namespace frustum {

#ifdef FRUSTUM_WITH_NCCL

class RankSum::Nccl {
 public:
  static constexpr bool kExists = true;

  // On the current device.
  explicit Nccl(const Ranks& ranks) {
    ncclUniqueId id{};
    if (ranks.IsFirst()) Check(ncclGetUniqueId(&id));
    const std::string first = ranks.Gather({reinterpret_cast<const char*>(&id), sizeof id})[0];
    std::memcpy(&id, first.data(), sizeof id);
    Check(ncclCommInitRank(&group_, ranks.Global().count, id, ranks.Global().index));
  }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  // Unlike ncclCommDestroy, it waits for no rank that may have died.
  ~Nccl() { ncclCommAbort(group_); }

  void Sum(const at::Tensor& values) const {
    Check(ncclAllReduce(values.const_data_ptr(), values.data_ptr(), values.numel(), ncclFloat,
                        ncclSum, group_, c10::cuda::getCurrentCUDAStream(values.device().index())));
  }

 private:
  static void Check(ncclResult_t result) {
    if (result == ncclSuccess) return;
    throw Error(fmt::format("NCCL: {}. {} Each rank needs a GPU of its own",
                            ncclGetErrorString(result), ncclGetLastError(nullptr)));
  }

  ncclComm_t group_ = nullptr;
};

#else

class RankSum::Nccl {
 public:
  static constexpr bool kExists = false;
  explicit Nccl(const Ranks& /*ranks*/) {}
  void Sum(const at::Tensor& /*values*/) const {}
};

#endif

RankSum::RankSum(const Ranks& ranks, at::Device place) : ranks_(ranks) {
  if (ranks.Max(place.is_cpu() ? 0 : 1) + ranks.Max(place.is_cpu() ? 1 : 0) > 1) {
    throw Error("some ranks have a GPU and some have none: give them all the same --device");
  }
  if (place.is_cpu() || !ranks.AreLaunched()) return;
  if (Nccl::kExists) nccl_ = std::make_unique<Nccl>(ranks);

  const auto [rank, count] = ranks.Global();
  const at::Tensor probe = at::full({1024}, rank + 1, at::TensorOptions(place).dtype(at::kFloat));
  Run(probe);
  if (!probe.eq(count * (count + 1) / 2).all().item<bool>()) {
    throw Error("a sum over the ranks' GPUs failed its self-check. Try NCCL_P2P_DISABLE=1");
  }
}

RankSum::~RankSum() = default;

void RankSum::Run(const at::Tensor& values) const {
  if (nccl_) {
    nccl_->Sum(values);
    return;
  }
  const at::Tensor on_host = values.cpu();
  ranks_.Sum({on_host.data_ptr<float>(), static_cast<std::size_t>(on_host.numel())});
  if (!values.is_cpu()) values.copy_(on_host);
}

}  // namespace frustum
