#pragma once

#include <memory>
#include <string>

#include "core/ranks.hpp"
#include "io/extensions.hpp"

namespace frustum {

struct Mpi {
  static constexpr Extension kExtension{"mpi", "MPI", "FRUSTUM_WITH_MPI"};

  std::unique_ptr<Ranks> (*join)();  ///< Once in a process.
  std::string (*describe)();         ///< The library's name and version.
};

}  // namespace frustum
