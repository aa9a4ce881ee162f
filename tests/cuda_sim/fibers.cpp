// Runs a block's threads as fibers. Each warp runs as far as it can before the next one starts, so
// a missing barrier shows as a wrong result under one order or another.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <array>
#include <numeric>
#include <random>
#include <vector>

#include "simulator.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

dim3 threadIdx, blockIdx;

extern char __start_sim_shared[], __stop_sim_shared[]; // NOLINT: the linker's names

#ifdef __x86_64__
// swapcontext makes a system call, which would take most of the suite's time.
extern "C" void sim_switch_stack(void **save, void *resume);
asm(R"(
    .text
    .hidden sim_switch_stack
    .globl sim_switch_stack
sim_switch_stack:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
)");
#endif

namespace {

constexpr unsigned WARP = 32;
constexpr unsigned MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = size_t{64} << 10;

struct Stack {
#ifdef __x86_64__
    void *pointer = nullptr;
#else
    ucontext_t context = {};
#endif
    const void *bottom = nullptr;
    size_t size = 0;
};

enum class Waiting { no, for_warp, for_block, finished };

struct Fiber {
    Stack stack;
    Waiting waiting = Waiting::no;
    int line = 0;
    uint64_t value = 0; // given to a vote or shuffle
};

std::array<Fiber, MOST_THREADS> fibers;
Stack scheduler;
const std::function<void()> *kernel;
// What the lanes of the running warp gave to the vote or shuffle that they are now leaving.
std::array<uint64_t, WARP> exchanged;
unsigned votes;

void switch_stack(Stack &from, Stack &to) {
#ifdef __SANITIZE_ADDRESS__
    void *saved = nullptr;
    __sanitizer_start_switch_fiber(&saved, to.bottom, to.size);
#endif
#ifdef __x86_64__
    sim_switch_stack(&from.pointer, to.pointer);
#else
    swapcontext(&from.context, &to.context);
#endif
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(saved, &to == &scheduler ? &to.bottom : nullptr,
                                    &to == &scheduler ? &to.size : nullptr);
#endif
}

void wait(Waiting reason, int line) {
    Fiber &fiber = fibers[threadIdx.x];
    fiber.waiting = reason;
    fiber.line = line;
    switch_stack(fiber.stack, scheduler);
}

// A fiber lives for ever, and runs one thread of each block.
[[noreturn]] void fiber_main() {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(nullptr, &scheduler.bottom, &scheduler.size);
#endif
    for (;;) {
        (*kernel)();
        wait(Waiting::finished, 0);
    }
}

void create(Stack &stack) {
    char *memory = new char[STACK_BYTES];
    stack.bottom = memory;
    stack.size = STACK_BYTES;
#ifdef __x86_64__
    // Six registers to pop, the address to return to, and the slot that keeps the ABI's alignment.
    void **top = reinterpret_cast<void **>(memory + STACK_BYTES);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void *>(fiber_main);
    stack.pointer = top - 8;
#else
    getcontext(&stack.context);
    stack.context.uc_stack = {memory, 0, STACK_BYTES};
    makecontext(&stack.context, fiber_main, 0);
#endif
}

std::vector<unsigned> ordered(unsigned count, Order order) {
    static std::minstd_rand random; // NOLINT: the same shuffles in every run
    std::vector<unsigned> indexes(count);
    std::iota(indexes.begin(), indexes.end(), 0U);
    if (order == Order::backward) {
        std::reverse(indexes.begin(), indexes.end());
    } else if (order == Order::shuffled) {
        std::shuffle(indexes.begin(), indexes.end(), random);
    }
    return indexes;
}

// Runs a warp until each of its lanes has finished or waits for the block.
void run_warp(unsigned first, const std::vector<unsigned> &lanes) {
    Fiber *const warp = &fibers[first];
    for (unsigned voters = WARP; voters > 0;) {
        voters = 0;
        for (const unsigned lane : lanes) {
            if (warp[lane].waiting != Waiting::finished) {
                threadIdx.x = first + lane;
                switch_stack(scheduler, warp[lane].stack);
                voters += warp[lane].waiting == Waiting::for_warp ? 1 : 0;
            }
        }
        votes = 0;
        for (unsigned lane = 0; voters > 0 && lane < WARP; lane++) {
            require(voters == WARP && warp[lane].line == warp[0].line,
                    "not every lane of a warp reached the same vote or shuffle");
            exchanged[lane] = warp[lane].value;
            votes |= unsigned(warp[lane].value & 1) << lane;
        }
    }
}

void run_block(unsigned threads, Order order) {
    std::memset(__start_sim_shared, 0xA5, size_t(__stop_sim_shared - __start_sim_shared));
    for (unsigned thread = 0; thread < threads; thread++) {
        if (fibers[thread].stack.bottom == nullptr) {
            create(fibers[thread].stack);
        }
        fibers[thread].waiting = Waiting::no;
    }
    do {
        const std::vector<unsigned> lanes = ordered(WARP, order);
        for (const unsigned warp : ordered(threads / WARP, order)) {
            run_warp(warp * WARP, lanes);
        }
        for (unsigned thread = 0; thread < threads; thread++) {
            require(fibers[thread].line == fibers[0].line,
                    "not every thread of a block reached the same barrier");
        }
    } while (fibers[0].waiting == Waiting::for_block);
}

void give_to_warp(unsigned mask, uint64_t value, int line) {
    require(mask == 0xFFFFFFFFU, "only votes and shuffles of the whole warp are simulated");
    fibers[threadIdx.x].value = value;
    wait(Waiting::for_warp, line);
}

} // namespace

void run_grid(const std::function<void()> &thread, unsigned blocks, unsigned threads, Order order) {
    require(blocks > 0 && threads > 0 && threads <= MOST_THREADS && threads % WARP == 0,
            "a launch needs blocks of whole warps");
    kernel = &thread;
    for (const unsigned block : ordered(blocks, order)) {
        blockIdx.x = block;
        run_block(threads, order);
    }
}

// NOLINTBEGIN: these names are CUDA's.
void __syncthreads(int line) {
    wait(Waiting::for_block, line);
}

unsigned __ballot_sync(unsigned mask, int predicate, int line) {
    give_to_warp(mask, predicate != 0, line);
    return votes;
}
// NOLINTEND

uint64_t sim_shuffle(unsigned mask, uint64_t value, unsigned source_lane, int line) {
    give_to_warp(mask, value, line);
    return exchanged[source_lane];
}
