// Shared by the simulator's two halves.
#ifndef SIM_SIMULATOR_H
#define SIM_SIMULATOR_H

#include <cstdio>
#include <cstdlib>
#include <functional>

enum class Order { forward, backward, shuffled };

// Runs `thread` once for every thread of every block. One caller at a time.
void run_grid(const std::function<void()> &thread, unsigned blocks, unsigned threads, Order order);

// A use of CUDA that real hardware might forgive today and punish tomorrow ends the test run.
inline void require(bool condition, const char *rule) {
    if (!condition) {
        (void)std::fprintf(stderr, "CUDA simulator: %s\n", rule);
        std::abort();
    }
}

#endif
