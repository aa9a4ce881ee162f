// What lets a host compiler build the .cu files: a kernel's threads become fibers. For tests only.
#ifndef SIM_CUDA_RUNTIME_H
#define SIM_CUDA_RUNTIME_H

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

// NOLINTBEGIN: these names are CUDA's.
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
// One block runs at a time, and this section is filled with rubbish before each.
#define __shared__ static __attribute__((section("sim_shared")))

struct dim3 {
    unsigned x;
    explicit dim3(unsigned size = 1) : x(size) {}
};

extern dim3 threadIdx, blockIdx;

struct alignas(8) float2 {
    float x, y;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

[[noreturn]] inline void __trap() {
    std::abort();
}

// Each waits for all the threads that take part, and aborts if they arrive from different lines.
void __syncthreads(int line = __builtin_LINE());
unsigned __ballot_sync(unsigned mask, int predicate, int line = __builtin_LINE());
uint64_t sim_shuffle(unsigned mask, uint64_t value, unsigned source_lane, int line);

inline bool __any_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
    return __ballot_sync(mask, predicate, line) != 0;
}

template <typename Value>
Value __shfl_sync(unsigned mask, Value value, int lane, int line = __builtin_LINE()) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = sim_shuffle(mask, bits, unsigned(lane) % 32, line);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename Value>
Value __shfl_xor_sync(unsigned mask, Value value, int lanes, int line = __builtin_LINE()) {
    return __shfl_sync(mask, value, int(threadIdx.x) ^ lanes, line);
}

// Fibers switch only where they wait, so these need no lock.
template <typename Value> Value atomicAdd(Value *place, Value value) {
    const Value old = *place;
    *place += value;
    return old;
}

template <typename Value> Value atomicMax(Value *place, Value value) {
    const Value old = *place;
    *place = std::max(old, value);
    return old;
}

inline long long __double_as_longlong(double value) {
    long long bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline int __float_as_int(float value) {
    int bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline int atomicOr(int *place, int value) {
    const int old = *place;
    *place |= value;
    return old;
}

template <typename Value> Value __ldg(const Value *place) {
    return *place;
}

// The product is exact in float64. The sum is rounded twice, which rarely differs from once, and is
// many times faster here than a call to fmaf.
inline float __fmaf_rn(float a, float b, float c) {
    return float(double(a) * b + c);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return unsigned((uint64_t(high) << 32 | low) << shift % 32 >> 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return unsigned((uint64_t(high) << 32 | low) >> shift % 32);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

inline int __clz(int bits) {
    return bits ? __builtin_clz(unsigned(bits)) : 32;
}

inline int min(int a, int b) {
    return std::min(a, b);
}

inline int max(int a, int b) {
    return std::max(a, b);
}
// NOLINTEND

#endif
