#include <array>
#include <climits>

#include <mpi.h>

#include "frustum/error.hpp"
#include "train/runtime/mpi_ranks.hpp"

namespace frustum {
namespace {

Part PlaceIn(MPI_Comm group) {
  Part part;
  MPI_Comm_rank(group, &part.index);
  MPI_Comm_size(group, &part.count);
  return part;
}

// A call that fails ends the job, which is MPI's default.
class MpiRanks : public Ranks {
 public:
  MpiRanks() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    global_ = PlaceIn(MPI_COMM_WORLD);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    local_ = PlaceIn(machine);
    MPI_Comm_free(&machine);
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  ~MpiRanks() override { MPI_Finalize(); }

  bool AreLaunched() const override { return true; }
  Part Global() const override { return global_; }
  Part Local() const override { return local_; }

  void Sum(std::span<float> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), Count(values.size()), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
  }

  int Max(int value) const override {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return value;
  }

  std::vector<std::string> Gather(const std::string& bytes) const override {
    std::vector<std::string> all(global_.count);
    all[global_.index] = bytes;
    for (int rank = 0; rank < global_.count; ++rank) {
      int size = Count(all[rank].size());
      MPI_Bcast(&size, 1, MPI_INT, rank, MPI_COMM_WORLD);
      all[rank].resize(size);
      MPI_Bcast(all[rank].data(), size, MPI_BYTE, rank, MPI_COMM_WORLD);
    }
    return all;
  }

  void Abort(int exit_status) const override {
    if (global_.count > 1) MPI_Abort(MPI_COMM_WORLD, exit_status);
  }

 private:
  static int Count(std::size_t size) {
    if (size > INT_MAX) throw Error("a message between ranks has more than 2^31 values");
    return static_cast<int>(size);
  }

  Part global_;
  Part local_;
};

std::unique_ptr<Ranks> Join() { return std::make_unique<MpiRanks>(); }

std::string Describe() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

}  // namespace

const void* FrustumExtension() {
  static constexpr Mpi kMpi{Join, Describe};
  return &kMpi;
}

}  // namespace frustum
