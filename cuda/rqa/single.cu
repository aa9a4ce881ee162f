// Counts every kind of line for one m and one threshold, and takes each distance once.
//
// A block fills one tile of the matrix, and then counts the runs along the tile's rows, columns and
// diagonals. Of a symmetric matrix only the upper tiles are filled. Each line's open run is handed
// from one tile to the next, within a launch or between two.
#include "cuda/rqa/bit_runs.cuh"
#include "cuda/rqa/tiles.cuh"

namespace single {

// Unless it is told how many blocks to fit in a multiprocessor, ptxas spills registers to fit more.
constexpr int BLOCKS_PER_SM = 2;
constexpr int JOINT_BLOCKS_PER_SM = 1;
constexpr int BULK_LENGTHS = 1;

// Atomics on one global address queue up, so a block counts the lines that fit in a tile itself.
// Each direction has a table. GA_EACH_DIAGONAL has no lines, so its table serves the diagonals that
// count twice.
constexpr int MIRRORED_DIAGONALS = GA_EACH_DIAGONAL;

struct BlockMemory {
    int first_pass; // the matrix has one for each direction
    Tile tile;
    TileBits bits;
    unsigned counts[GA_DIRECTION_COUNT][GA_TILE_SIDE];
};

// Counts the runs of one line within a tile.
struct Runs {
    // The run that enters the tile has an unknown length until join. This stands in for it.
    static constexpr int ENTERING = 2 * GA_TILE_SIDE;

    unsigned *counts;
    int open = ENTERING;
    int head = 0; // the cells that the entering run has in this tile, once it has ended
    unsigned bulk[BULK_LENGTHS + 1] = {};

    __device__ void add(int length) const {
        atomicAdd(counts + length, 1U);
    }

    __device__ void add_bulk(int length, unsigned count) {
        bulk[length] += count;
    }

    __device__ void close(int length) {
        if (length >= ENTERING) {
            head = length - ENTERING;
        } else {
            add(length);
        }
    }

    __device__ void take(unsigned cells) {
        if (cells | unsigned(open)) {
            open = count_runs<BULK_LENGTHS>(cells, open, *this);
        }
    }

    // The tile holds this line's steps from `begin` up to `end`. A handover is the step that the
    // line has reached, above the length of its open run. Both are in one word, so no fence is
    // needed.
    __device__ void join(const ga_gpu_pass &pass, int line, int begin, int end, unsigned weight) {
#pragma unroll
        for (int length = 1; length <= BULK_LENGTHS; length++) {
            if (bulk[length] > 0) {
                atomicAdd(counts + length, bulk[length]);
            }
        }
        const auto handover = [&]() -> volatile unsigned long long * {
            return in_global_memory(pass.handovers + line);
        };
        const int entering = begin > 0 ? wait_for_step(handover(), begin) : 0;
        const bool has_ended = open < ENTERING;
        if (pass.handovers) {
            const unsigned leaving = has_ended ? open : entering + open - ENTERING;
            *handover() = uint64_t(end) << 32 | leaving;
        }
        const int length = has_ended ? entering + head : 0;
        if (length >= GA_TILE_SIDE) {
            add_to_count(pass.histogram + length, weight);
        } else if (length > 0) {
            add(length);
        }
    }

    // Blocks take tiles in order, so the one that is waited for is running or done. Should it still
    // not answer within seconds, the launch fails, and the CPU takes over.
    static __device__ int wait_for_step(const volatile unsigned long long *handover, int step) {
#pragma unroll 1
        for (int polls = 0; polls < 1 << 25; polls++) {
            const unsigned long long word = *handover;
            if (int(word >> 32) == step) {
                return int(unsigned(word));
            }
        }
        __trap();
        return 0;
    }
};

// Vertical or white lines, a thread for each. They run along the matrix's rows, so a tile's columns
// are the rows of its mirror image.
template <bool mirror_image>
DEVICE void count_straight_lines(const ga_gpu_batch &batch, const ga_gpu_pass &pass,
                                 const Tile &tile, BlockMemory &memory) {
    const int thread = int(threadIdx.x);
    const int warp = warp_index();
    if (warp * GA_WARP >= (mirror_image ? tile.width : tile.height)) {
        return;
    }
    TileBits &bits = memory.bits;
    const int line = (mirror_image ? tile.column : tile.row) + thread;
    const int first_step = mirror_image ? tile.row : tile.column;
    const int steps = mirror_image ? tile.height : tile.width;
    const unsigned *present_lines = mirror_image ? bits.present_columns : bits.present_rows;
    const unsigned *present_steps = mirror_image ? bits.present_rows : bits.present_columns;
    const LineRules rules(batch, pass, line);
    const int window = min(rules.window, pass.lengths);
    const bool is_masked = rules.white || abs(tile.column - tile.row) < GA_TILE_SIDE + window;
    Runs runs = {memory.counts[pass.direction]};
#pragma unroll 1
    for (int word = 0; word < steps / GA_WARP; word++) {
        unsigned cells = mirror_image ? transposed(bits.row(word * GA_WARP + lane_index())[warp])
                                      : bits.row(thread)[word];
        if (is_masked) {
            if (rules.white) {
                const bool is_present = present_lines[warp] >> lane_index() & 1;
                cells = is_present ? ~cells & present_steps[word] : 0;
            }
            const int main_bit = line - first_step - word * GA_WARP;
            cells &= ~lowest_bits(main_bit + window) | lowest_bits(main_bit - window + 1);
        }
        runs.take(cells);
    }
    if (line < pass.rows) {
        runs.join(pass, line, first_step, first_step + steps, 1);
    }
}

// A warp takes the tile's 32 diagonals from `first` on. Shifting each row by its own number turns
// them into columns. They start and end in the ones around the tile, which lengthen the runs that
// enter and leave it by a known number of cells.
DEVICE void count_diagonals(const ga_gpu_batch &batch, const ga_gpu_pass &pass, const Tile &tile,
                            int first, BlockMemory &memory) {
    const int own = first + lane_index();
    const int begin = max(0, -own); // the tile's rows that it crosses
    const int end = min(tile.height, tile.width - own);
    const int diagonal = tile.column - tile.row + own;
    const int line = abs(diagonal);
    const bool is_wanted = begin < end && line >= pass.first_line &&
                           line < (diagonal < 0 ? pass.end_lower_line : pass.end_line);
    if (!__any_sync(ALL_LANES, is_wanted)) {
        return;
    }
    const LineRules rules(batch, pass, line);
    const bool has_runs = is_wanted && !rules.cells_only;
    const int first_top = max(0, -first - GA_WARP);
    const int end_top = min(tile.height, tile.width - first);
    const int cells_before = begin - first_top;
    const int cells_after = end_top - end;
    Runs runs = {memory.counts[rules.weight > 1 ? MIRRORED_DIAGONALS : GA_DIAGONALS]};
    runs.open -= cells_before;
    int loose_cells = -cells_before - cells_after;
    const unsigned *words =
        memory.bits.row(first_top + lane_index()) + (first_top + first) / GA_WARP;
#pragma unroll 1
    for (int top = first_top; top < end_top; top += GA_WARP) {
        const unsigned cells = transposed(__funnelshift_r(words[0], words[1], lane_index()));
        words += GA_WARP * (TILE_WORDS + 1) + 1;
        if (has_runs) {
            runs.take(cells);
        } else {
            loose_cells += __popc(cells);
        }
    }
    if (has_runs) {
        runs.open -= cells_after;
        const int step = min(tile.row, tile.column + own); // at the tile's first row
        runs.join(pass, pass.end_lower_line + diagonal, step + begin, step + end, rules.weight);
    } else if (is_wanted && loose_cells > 0 && pass.direction == GA_EACH_DIAGONAL) {
        add_to_count(pass.histogram + line, loose_cells);
    } else if (is_wanted && loose_cells > 0) {
        atomicAdd(runs.counts, unsigned(loose_cells));
    }
}

DEVICE void count_tile(const ga_gpu_batch &batch, const ga_gpu_pass &pass, const Tile &tile,
                       BlockMemory &memory) {
    if (pass.direction == GA_COLUMNS || pass.direction == GA_WHITE_COLUMNS) {
        // Columns come first, as the rows of later tiles wait for them.
        if (tile.is_mirrored) {
            count_straight_lines<true>(batch, pass, tile, memory);
        }
        count_straight_lines<false>(batch, pass, tile, memory);
        return;
    }
    // A warp's two strips of diagonals, below and above the tile's own, have the same total length.
#pragma unroll 1
    for (int first = warp_index() * GA_WARP - tile.height; first < tile.width;
         first += GA_TILE_SIDE) {
        count_diagonals(batch, pass, tile, first, memory);
    }
}

DEVICE void add_to_histogram(const ga_gpu_pass &pass, const BlockMemory &memory) {
    const int length = int(threadIdx.x);
    unsigned long long count = memory.counts[pass.direction][length];
    if (pass.direction == GA_DIAGONALS) {
        count += 2ULL * memory.counts[MIRRORED_DIAGONALS][length];
    }
    if (count > 0 && pass.direction != GA_EACH_DIAGONAL) {
        add_to_count(pass.histogram + length, count);
    }
}

// CUDA may start blocks in any order, so each takes the next tile, whatever its own number.
DEVICE void take_next_tile(const ga_gpu_batch &batch, BlockMemory &memory) {
    const auto number = int64_t(atomicAdd(batch.tiles_taken, 1ULL));
    const ga_gpu_pass &pass =
        owner_of(number, batch.passes, batch.pass_count, &ga_gpu_pass::first_block);
    memory.first_pass = int(&pass - batch.passes);
    memory.tile = tile_at(pass, batch.relation != GA_CROSS, number - pass.first_block);
}

template <bool joint> DEVICE void count_lines(const ga_gpu_batch &batch, BlockMemory &memory) {
    if (threadIdx.x == 0) {
        take_next_tile(batch, memory);
    }
#pragma unroll
    for (auto &counts : memory.counts) {
        counts[threadIdx.x] = 0;
    }
    __syncthreads();

    const ga_gpu_pass *passes = batch.passes + memory.first_pass;
    const ga_gpu_pass &pass = passes[0];
    const Tile &tile = memory.tile;
    const bool is_past_profile = pass.direction == GA_EACH_DIAGONAL && // which is then the only one
                                 (tile.column - tile.row - tile.height >= pass.end_line ||
                                  tile.column + tile.width <= tile.row);
    if (is_past_profile) {
        return;
    }
    with_samples(batch.norm, batch.series[pass.series], batch.series[pass.column_series],
                 [&](auto samples) {
                     using Planes = decltype(samples);
                     const Vectors<Planes> own = {samples, pass.tau, pass.m[0] * pass.tau,
                                                  pass.limits[0], pass.margins[0]};
                     if constexpr (joint) {
                         using Partner = Vectors<typename Planes::AnyChannels>;
                         const ga_gpu_series &series = batch.series[batch.series_count - 1];
                         const Partner partner = {{series, series},
                                                  batch.partner_tau,
                                                  batch.partner_m * batch.partner_tau,
                                                  batch.partner_limit,
                                                  batch.partner_margin};
                         fill_tile(JointVectors<Vectors<Planes>, Partner>{own, partner}, Tile(tile),
                                   batch.counts_white_lines, memory.bits);
                     } else {
                         fill_tile(own, Tile(tile), batch.counts_white_lines, memory.bits);
                     }
                 });
    __syncthreads();

#pragma unroll 1
    for (int k = 0; k < batch.directions; k++) {
        count_tile(batch, passes[k], Tile(tile), memory);
    }
    __syncthreads();

#pragma unroll 1
    for (int k = 0; k < batch.directions; k++) {
        add_to_histogram(passes[k], memory);
    }
}

KERNEL void __launch_bounds__(GA_TILE_SIDE, BLOCKS_PER_SM) count_single(const ga_gpu_batch batch) {
    __shared__ BlockMemory memory;
    count_lines<false>(batch, memory);
}

KERNEL void __launch_bounds__(GA_TILE_SIDE, JOINT_BLOCKS_PER_SM)
    count_joint(const ga_gpu_batch batch) {
    __shared__ BlockMemory memory;
    count_lines<true>(batch, memory);
}

} // namespace single
