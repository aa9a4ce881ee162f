// The single kernel's tiles: their order, and how a block fills one with bits in shared memory.
#ifndef GA_CUDA_RQA_TILES_CUH
#define GA_CUDA_RQA_TILES_CUH

#include "cuda/rqa/vectors.cuh"

// Tiles are numbered wave by wave. A wave is the tiles whose row and column numbers have the same
// sum, so no line crosses two of its tiles, and every line meets the waves in order.
struct Waves {
    int down, across; // in tiles
    bool symmetric;   // then only the upper tiles count

    static __device__ int64_t triangle(int side) {
        return side > 0 ? int64_t(side) * (side + 1) / 2 : 0;
    }

    __device__ int64_t tiles_before(int wave) const {
        const int64_t all = triangle(wave) - triangle(wave - down) - triangle(wave - across);
        return symmetric ? (all + (wave + 1) / 2) / 2 : all;
    }

    __device__ int wave_of(int64_t tile) const {
        int low = 0;
        for (int high = down + across - 1; high - low > 1;) {
            const int middle = (low + high) / 2;
            (tiles_before(middle) <= tile ? low : high) = middle;
        }
        return low;
    }
};

// Tiles reach at least one cell past the matrix's last row and column, which ends every run.
struct Tile {
    int row, column;   // of its first cell
    int height, width; // multiples of GA_WARP
    bool is_mirrored;  // it stands for its image below the main diagonal too
};

DEVICE Tile tile_at(const ga_gpu_pass &pass, bool symmetric, int64_t number) {
    const int side = pass.tile_side;
    const Waves waves = {pass.rows / side + 1, pass.columns / side + 1, symmetric};
    const int wave = waves.wave_of(number);
    const int tile_row = max(0, wave - waves.across + 1) + int(number - waves.tiles_before(wave));
    const int row = tile_row * side;
    const int column = (wave - tile_row) * side;
    return {row, column, min(side, (pass.rows / GA_WARP + 1) * GA_WARP - row),
            min(side, (pass.columns / GA_WARP + 1) * GA_WARP - column), symmetric && row < column};
}

constexpr int TILE_WORDS = GA_TILE_SIDE / GA_WARP; // in a row

// A row has a word of ones before and after it, where diagonals enter and leave the tile. That also
// makes the distance between rows odd, which spreads a column of words over all the banks.
struct TileBits {
    unsigned words[1 + GA_TILE_SIDE * (TILE_WORDS + 1)];
    unsigned present_rows[TILE_WORDS], present_columns[TILE_WORDS];

    __device__ unsigned *row(int index) {
        return words + (1 + index * (TILE_WORDS + 1));
    }
};

// One step of a transposition. Lanes `lanes` apart trade groups of `width` bits: the lower lane
// gives its odd groups for the other's even ones.
template <int lanes, int width> DEVICE unsigned traded(unsigned word) {
    constexpr unsigned even_groups = ALL_LANES / ((1U << width) + 1);
    const bool is_upper = lane_index() & lanes;
    const unsigned kept = is_upper ? ~even_groups : even_groups;
    const unsigned other = __shfl_xor_sync(ALL_LANES, word, lanes);
    const unsigned moved = __funnelshift_l(other, other, is_upper ? GA_WARP - width : width);
    return (word & kept) | (moved & ~kept);
}

// Takes 32 rows, a word from each lane, and returns this lane's column.
DEVICE unsigned transposed(unsigned word) {
    if (!__any_sync(ALL_LANES, word != 0)) {
        return 0;
    }
    return traded<1, 1>(traded<2, 2>(traded<4, 4>(traded<8, 8>(traded<16, 16>(word)))));
}

// A thread fills one row, though its warp works out their 32 rows together.
template <typename Matrix>
DEVICE void fill_row(const Matrix &vectors, const Tile &tile, int warp, TileBits &bits) {
    unsigned *row = bits.row(int(threadIdx.x));
#pragma unroll
    for (int word = 0; word < TILE_WORDS; word++) {
        row[word] = 0;
    }
    row[-1] = ALL_LANES;
    if (tile.width < GA_TILE_SIDE || int(threadIdx.x) == tile.height - 1) {
        row[tile.width / GA_WARP] = ALL_LANES; // else it is the word before the next row
    }
    const int top = tile.row + warp * GA_WARP;
    for_near_patches(vectors, top, tile.column, tile.column + tile.width, [&](int column) {
        const unsigned square = vectors.recurring(Square(top, column), Square::ALL_CELLS);
        const unsigned cells = traded<1, GA_QUAD>(traded<2, 2 * GA_QUAD>(square));
        const unsigned offset = column - tile.column;
        row[offset / GA_WARP] |= cells << offset % GA_WARP;
    });
}

template <typename Matrix>
DEVICE void fill_tile(const Matrix &vectors, const Tile &tile, bool for_white_lines,
                      TileBits &bits) {
    const int thread = int(threadIdx.x);
    const int warp = warp_index();
    if (for_white_lines) {
        const unsigned rows = __ballot_sync(ALL_LANES, vectors.present(tile.row + thread, false));
        const unsigned columns =
            __ballot_sync(ALL_LANES, vectors.present(tile.column + thread, true));
        if (lane_index() == 0) {
            bits.present_rows[warp] = rows;
            bits.present_columns[warp] = columns;
        }
    }
    if (warp * GA_WARP < tile.height) {
        fill_row(vectors, tile, warp, bits);
    }
}

#endif
