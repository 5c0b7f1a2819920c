#include "train/samples/store_extension.hpp"

namespace frustum {

const void* FrustumExtension() {
  static constexpr StoreWriting kFunctions{ListScenes, PrepareStore, PrepareScanStore};
  return &kFunctions;
}

}  // namespace frustum
