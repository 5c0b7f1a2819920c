#pragma once

#include <cstddef>
#include <functional>

namespace frustum::gpu {

/// Runs kernel(shared memory) for every thread of a grid, with kernels/gpu_primitives.hpp emulated.
///
/// It is as unkind as a GPU may be: each warp runs alone from one barrier to the next, shared
/// memory starts as NaNs, and so is the place of a copy from its start until its wait. Throws
/// std::logic_error for what is undefined on a GPU, such as lanes that part ways at an Mma().
void Emulate(unsigned blocks, int warps, std::size_t shared_bytes,
             const std::function<void(char*)>& kernel);

}  // namespace frustum::gpu
