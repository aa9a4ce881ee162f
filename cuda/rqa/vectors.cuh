// Tells whether embedded vectors recur, a patch of the matrix at a time. Boxes and cells are summed
// in float32. Only a cell within the margin is summed again in float64, which consumer cards run at
// 1/64 of that rate.
//
// The padding's samples are missing, so a cell past the matrix's edge recurs with nothing.
#ifndef GA_CUDA_RQA_VECTORS_CUH
#define GA_CUDA_RQA_VECTORS_CUH

#include "cuda/rqa/device.cuh"

// A lane's part of a patch. It is square so that two loads serve sixteen cells, which are numbered
// row by row. Four neighbouring lanes share the same rows.
struct Square {
    static constexpr int CELLS = GA_QUAD * GA_QUAD;
    static constexpr unsigned ALL_CELLS = (1U << CELLS) - 1;

    int row, column; // of its first cell

    __device__ Square(int patch_row, int patch_column)
        : row(patch_row + (lane_index() & -GA_QUAD)),
          column(patch_column + (lane_index() & (GA_QUAD - 1)) * GA_QUAD) {}

    __device__ int row_of(int cell) const {
        return row + cell / GA_QUAD;
    }

    __device__ int column_of(int cell) const {
        return column + cell % GA_QUAD;
    }
};

// The embedded vectors of a pass, and when two of them recur.
template <typename Planes> struct Vectors {
    Planes samples;
    int tau, end_shift;
    double limit;
    ga_margin margin;

    __device__ bool present(int index, bool as_column) const {
        bool all = true;
        for_multiples(tau, end_shift, [&](int shift) {
            all &= as_column ? samples.columns.present(index + shift)
                             : samples.rows.present(index + shift);
        });
        return all;
    }

    __device__ double exact_sum(int row, int column) const {
        double total = 0;
        for_multiples(tau, end_shift, [&](int shift) {
            total = samples.combine(total, samples.lag_cost(row + shift, column + shift));
        });
        return total;
    }

    // Whether any cell may recur in the patch that starts at this row and column.
    __device__ bool may_recur(int row, int column) const {
        float sum = 0;
        for_multiples(tau, end_shift, [&](int shift) {
            sum = samples.add_least_rough_lag(sum, row + shift, GA_PATCH_BOXES, column + shift);
        });
        return sum < margin.outer;
    }

    // Each cell's rough sum less margin.outer, so that the sign says whether it may recur.
    __device__ void find_excesses(const Square &square, float (&sums)[Square::CELLS]) const {
        constexpr bool adds = Planes::norm != GA_CHEBYSHEV;
#pragma unroll
        for (float &sum : sums) {
            sum = adds ? -margin.outer : 0;
        }
        for_multiples(tau, end_shift, [&](int shift) {
            for_multiples(1, samples.channels(), [&](int channel) {
                const float4 down = samples.rows.rough_quad(channel, square.row, shift);
                const float4 across = samples.columns.rough_quad(channel, square.column, shift);
                const float rows[] = {down.x, down.y, down.z, down.w};
                const float columns[] = {across.x, across.y, across.z, across.w};
#pragma unroll
                for (int cell = 0; cell < Square::CELLS; cell++) {
                    sums[cell] = Planes::add_rough(sums[cell],
                                                   rows[cell / GA_QUAD] - columns[cell % GA_QUAD]);
                }
            });
        });
#pragma unroll
        for (float &sum : sums) {
            sum = adds ? sum : sum - margin.outer;
        }
    }

    // A bit for each of the `wanted` cells that recurs. Within the margin, judge(exact sum)
    // decides.
    template <typename Judge>
    __device__ unsigned recurring(const Square &square, unsigned wanted, Judge judge) const {
        float excesses[Square::CELLS];
        find_excesses(square, excesses);
        // As integers, the negative floats come first, and those nearest to zero are the least.
        const int last_doubtful = __float_as_int(-margin.width);
        int least = 0;
        unsigned cells = 0;
#pragma unroll
        for (int cell = Square::CELLS - 1; cell >= 0; cell--) {
            const int bits = __float_as_int(excesses[cell]);
            cells = __funnelshift_l(unsigned(bits), cells, 1);
            least = min(least, bits);
        }
        cells &= wanted;
        if (least > last_doubtful) {
            return cells;
        }
        unsigned doubtful = 0;
#pragma unroll
        for (int cell = 0; cell < Square::CELLS; cell++) {
            doubtful |= __float_as_int(excesses[cell]) <= last_doubtful ? 1U << cell : 0;
        }
        for (doubtful &= wanted; doubtful; doubtful &= doubtful - 1) {
            const int cell = __ffs(int(doubtful)) - 1;
            cells ^= unsigned(!judge(exact_sum(square.row_of(cell), square.column_of(cell))))
                     << cell;
        }
        return cells;
    }

    __device__ unsigned recurring(const Square &square, unsigned wanted) const {
        return recurring(square, wanted, [&](double sum) { return sum <= limit; });
    }
};

template <typename First, typename Second> struct JointVectors {
    First first;
    Second second;

    __device__ bool present(int index, bool as_column) const {
        return first.present(index, as_column) && second.present(index, as_column);
    }

    __device__ bool may_recur(int row, int column) const {
        return first.may_recur(row, column) && second.may_recur(row, column);
    }

    __device__ unsigned recurring(const Square &square, unsigned wanted) const {
        const unsigned cells = first.recurring(square, wanted);
        return cells ? second.recurring(square, cells) : 0;
    }
};

// Calls visit(first column) for the patches of 32 rows from `top` on, between two columns, that
// boxes do not rule out. A whole warp must call it, and each lane tests one patch.
template <typename Matrix, typename Visit>
DEVICE void for_near_patches(const Matrix &vectors, int top, int left, int right, Visit visit) {
#pragma unroll 1
    for (int first = left; first < right; first += GA_WARP * GA_PATCH_WIDTH) {
        const int own = first + lane_index() * GA_PATCH_WIDTH;
        unsigned near = __ballot_sync(ALL_LANES, own < right && vectors.may_recur(top, own));
#pragma unroll 1
        for (; near; near &= near - 1) {
            visit(first + (__ffs(int(near)) - 1) * GA_PATCH_WIDTH);
        }
    }
}

#endif
