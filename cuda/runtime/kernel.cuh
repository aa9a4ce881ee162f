// What every kernel file uses. The build compiles all the .cu files as one unit, so each keeps its
// helpers in a namespace of its own. The host finds a kernel by its unmangled name.
#ifndef GA_CUDA_RUNTIME_KERNEL_CUH
#define GA_CUDA_RUNTIME_KERNEL_CUH

#include <cuda_runtime.h>
#include <math.h>

#define KERNEL extern "C" __global__
#define DEVICE static __device__ __forceinline__

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFFU;

// A pointer that was read from memory might lead to shared memory, for all the compiler knows. An
// atomic through it would then wait for an answer, and carry code for both kinds.
template <typename Value> DEVICE Value *in_global_memory(Value *place) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(place));
#endif
    return place;
}

#endif
