#pragma once

// Marks a function whose plain loops the compiler vectorises. On x86-64 it is compiled for AVX-512,
// AVX2 and SSE2, and the loader picks the best of those that the processor has.
#ifdef __x86_64__
#define FRUSTUM_CLONED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define FRUSTUM_CLONED
#endif
