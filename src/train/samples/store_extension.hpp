#pragma once

#include "io/extensions.hpp"
#include "train/samples/scan_store.hpp"

namespace frustum {

/// What `frustum prepare` and `frustum simulate` need of this module, which uses HDF5.
struct StoreWriting {
  static constexpr Extension kExtension{"hdf5", "HDF5", "FRUSTUM_WITH_HDF5"};

  decltype(&ListScenes) list_scenes;
  decltype(&PrepareStore) prepare_store;
  decltype(&PrepareScanStore) prepare_scan_store;
};

}  // namespace frustum
