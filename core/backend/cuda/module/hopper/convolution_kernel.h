// A convolution or a linear layer as a matrix product: a row for each pixel of the result, and a
// step for each 64 input channels of each tap. One block stays on each multiprocessor and works
// through tiles. Its first warpgroup loads, and the other two multiply and write.
#pragma once

#include "backend/cuda/hopper_work.h"
#include "backend/cuda/module/hopper/pairs.h"
#include "backend/cuda/module/hopper/pipeline.h"
#include "backend/cuda/module/hopper/wgmma.h"
#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda::hopper {

/// A convolution with its sizes worked out.
struct Product {
  CUtensorMap input;
  CUtensorMap weight;
  const void* bias;
  const void* addend;
  void* output;
  float* partials;
  /// The grid of windows, which for an upsampling is that of one phase.
  int rows, height, width;
  int input_channels, output_channels;
  int window, stride, padding;
  bool upsample, gated, addend_per_batch;

  int channel_steps, steps, splits;
  int cluster;
  /// `row_tiles` counts a cluster's tiles as one, and `column_tiles` counts one phase's tiles.
  int row_tiles, column_tiles, phases;
  /// Blocks that run together should share the larger operand, so that it is read only once.
  bool rows_first;

  __host__ __device__ int jobs() const { return row_tiles * column_tiles * phases * splits; }
};

template <class T, int kRows, int kColumns, bool kPingPong>
class ProductBlock {
 public:
  static constexpr int kThreads = 3 * kWarpgroup;
  static constexpr int kStageBytes = (kRows + kColumns) * kRowBytes;
  static constexpr int kStages = std::min(8, (kMostSharedBytes - 128) / kStageBytes);
  static constexpr int kBytes = kStages * (kStageBytes + 2 * Barrier::kBytes);

  __device__ explicit ProductBlock(const Product& product) : p_(product) {}

  __device__ void run() const {
    if (threadIdx.x == 0) {
      prefetch_map(p_.input);
      prefetch_map(p_.weight);
      for (int stage = 0; stage < kStages; ++stage) {
        full(stage).initialise(1);
        empty(stage).initialise((kPingPong ? 4 : 8) * p_.cluster);
      }
      publish_barriers();
    }
    __syncthreads();
    if (p_.cluster > 1) sync_cluster();
    const int warpgroup = warpgroup_index();
    if (warpgroup == 0) {
      give_up_registers<40>();
      if (threadIdx.x == 0) load();
      __syncwarp();
    } else {
      take_registers<232>();
      compute(warpgroup - 1);
    }
    // A block's shared memory must outlast the other's arrivals at its barriers.
    if (p_.cluster > 1) sync_cluster();
  }

 private:
  /// How many slabs of 64 rows a warpgroup computes.
  static constexpr int kSlabs = kRows / kWgmmaRows / (kPingPong ? 1 : 2);
  static constexpr int kChunks = (kColumns + kChunkColumns - 1) / kChunkColumns;

  /// One tile, or one split of its sums.
  struct Job {
    int row, column, phase, split, first_step, steps;
  };

  /// Where a thread's two rows of a slab go, and what is added to them.
  struct Destination {
    int64_t rows[2];
    uint4 addends[2][kChunks];
  };

  __device__ static uint32_t stage_at(int slot) {
    return shared_memory() + static_cast<unsigned>(slot) % kStages * kStageBytes;
  }
  __device__ static Barrier full(int slot) {
    return {shared_memory() + kStages * kStageBytes +
            static_cast<unsigned>(slot) % kStages * Barrier::kBytes};
  }
  __device__ static Barrier empty(int slot) {
    return {full(slot).address + kStages * Barrier::kBytes};
  }
  __device__ static int round_of(int slot) { return static_cast<unsigned>(slot) / kStages; }

  __device__ int rank() const { return static_cast<int>(blockIdx.x) & (p_.cluster - 1); }
  __device__ int first_job() const { return static_cast<int>(blockIdx.x) >> (p_.cluster - 1); }
  __device__ int job_stride() const { return static_cast<int>(gridDim.x) >> (p_.cluster - 1); }

  __device__ Job job_at(unsigned index) const {
    const auto take = [&](unsigned count) {
      const unsigned digit = index % count;
      index /= count;
      return static_cast<int>(digit);
    };
    Job job{};
    if (p_.rows_first) job.row = take(p_.row_tiles);
    job.column = take(p_.column_tiles) * (p_.gated ? kColumns / 2 : kColumns);
    if (p_.upsample) job.phase = take(4);
    if (!p_.rows_first) job.row = take(p_.row_tiles);
    job.row = (job.row * p_.cluster + rank()) * kRows;
    job.steps = p_.steps;
    if (p_.splits > 1) {
      job.split = static_cast<int>(index);
      job.first_step = p_.steps * job.split / p_.splits;
      job.steps = p_.steps * (job.split + 1) / p_.splits - job.first_step;
    }
    return job;
  }

  /// The row of the weight, and of the bias, at which one half of the tile's columns starts. With
  /// GEGLU the second half holds the gates of the first.
  __device__ int half_start(const Job& job, int half) const {
    return job.column + half * (p_.gated ? p_.output_channels : kColumns / 2);
  }

  /// Walks through a job's steps without dividing.
  struct Step {
    int channel, tap, tap_x, tap_y;

    __device__ Step(const Product& p, const Job& job) : channel(0), tap(0), tap_x(0), tap_y(0) {
      if (job.first_step == 0) return;
      channel = job.first_step % p.channel_steps * kStepChannels;
      tap = job.first_step / p.channel_steps;
      tap_x = tap % p.window;
      tap_y = tap / p.window;
    }

    __device__ void next(const Product& p) {
      channel += kStepChannels;
      if (channel < p.input_channels) return;
      channel = 0;
      ++tap;
      if (++tap_x < p.window) return;
      tap_x = 0;
      ++tap_y;
    }
  };

  __device__ void load_weights(const Job& job, const Step& step, int slot) const {
    full(slot).arrive_and_expect(kStageBytes);
    const int channel = step.tap * p_.input_channels + step.channel;
    const auto to = [&](int half) {
      return stage_at(slot) + (kRows + half * kColumns / 2) * kRowBytes;
    };
    const auto row = [&](int half) {
      return job.phase * p_.output_channels + half_start(job, half);
    };
    if (p_.cluster > 1) {
      load_rows_for_pair(to(rank()), p_.weight, full(slot), channel, row(rank()));
    } else {
      load_rows(to(0), p_.weight, full(slot), channel, row(0));
      load_rows(to(1), p_.weight, full(slot), channel, row(1));
    }
  }

  __device__ void load() const {
    int slot = 0;
    for (int index = first_job(); index < p_.jobs(); index += job_stride()) {
      const Job job = job_at(index);
      int x = 0;
      int y = 0;
      int entry = 0;
      if (p_.window > 1) {
        x = job.row % p_.width * p_.stride - p_.padding;
        y = job.row / p_.width % p_.height * p_.stride - p_.padding;
        entry = job.row / p_.width / p_.height;
      }
      // The first weights load while the previous kernel is still running.
      const int early = slot == 0 ? min(job.steps, kStages) : 0;
      Step step(p_, job);
      if (slot == 0) {
        Step ahead = step;
        for (int at = 0; at < early; ++at, ahead.next(p_)) load_weights(job, ahead, at);
        wait_for_earlier_kernels();
      }
      for (int at = 0; at < job.steps; ++at, ++slot, step.next(p_)) {
        if (at >= early) {
          empty(slot).wait(round_of(slot) - 1);
          load_weights(job, step, slot);
        }
        if (p_.window > 1) {
          load_taps(stage_at(slot), p_.input, full(slot), step.channel, x, y, entry,
                    step.tap_x + job.phase % 2, step.tap_y + job.phase / 2);
        } else {
          load_rows(stage_at(slot), p_.input, full(slot), step.channel, job.row);
        }
      }
    }
  }

  __device__ void release(int slot) const {
    const auto lane = static_cast<int>(threadIdx.x % kWarp);
    if (lane < p_.cluster) empty(slot).arrive_in(lane);
  }

  __device__ void compute(int warpgroup) const {
    const int first_row = kPingPong ? 0 : warpgroup * kSlabs * kWgmmaRows;
    int slot = 0;
    int turn = 0;
    for (int index = first_job(); index < p_.jobs(); index += job_stride(), ++turn) {
      const Job job = job_at(index);
      if (kPingPong && turn % 2 != warpgroup) {
        slot += job.steps;
        continue;
      }
      Sums<kColumns> sums[kSlabs];
      start_from_bias(job, sums);
      if (turn <= 1) wait_for_earlier_kernels();
      if (kPingPong && turn > 0) wait_for_turn(warpgroup);
      for (auto& slab : sums) pin(slab);
      for (int step = 0; step < job.steps; ++step, ++slot) {
        full(slot).wait(round_of(slot));
        multiply_stage(stage_at(slot), first_row, sums);
        wait_for_products<1>();
        if (step > 0) release(slot - 1);
      }
      if (kPingPong && index + job_stride() < p_.jobs()) give_turn_to(1 - warpgroup);

      Destination destination = find_destination(job, job.row + first_row);
      wait_for_products<0>();
      for (auto& slab : sums) pin(slab);
      release(slot - 1);
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        if (slab > 0) destination = find_destination(job, job.row + first_row + slab * kWgmmaRows);
        if (p_.splits > 1) {
          write_partial(job, sums[slab], destination);
        } else if (p_.gated) {
          write<true>(job, sums[slab], destination);
        } else {
          write<false>(job, sums[slab], destination);
        }
      }
    }
  }

  __device__ void start_from_bias(const Job& job, Sums<kColumns> (&sums)[kSlabs]) const {
    constexpr int kHalfGroups = kColumns / 16;
    const int channels = p_.bias && job.split == 0 ? p_.output_channels << p_.gated : 0;
#pragma unroll
    for (int group = 0; group < 2 * kHalfGroups; ++group) {
      const int channel =
          half_start(job, group / kHalfGroups) + group % kHalfGroups * 8 + 2 * lane_in_row();
      const auto* pair =
          reinterpret_cast<const uint32_t*>(static_cast<const T*>(p_.bias) + channel);
      const float2 bias = Pair<T>::unpack(channel < channels ? __ldg(pair) : 0);
#pragma unroll
      for (auto& slab : sums) {
        slab[4 * group] = slab[4 * group + 2] = bias.x;
        slab[4 * group + 1] = slab[4 * group + 3] = bias.y;
      }
    }
  }

  __device__ static void multiply_stage(uint32_t stage, int first_row,
                                        Sums<kColumns> (&sums)[kSlabs]) {
    const uint64_t input = describe_matrix(stage + first_row * kRowBytes);
    const uint64_t weight = describe_matrix(stage + kRows * kRowBytes);
    begin_products();
#pragma unroll
    for (int bytes = 0; bytes < kRowBytes; bytes += 2 * kWgmmaChannels) {
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        multiply_shared<T, kColumns>(sums[slab],
                                     advance(input, slab * kWgmmaRows * kRowBytes + bytes),
                                     advance(weight, bytes));
      }
    }
    commit_products();
  }

  __device__ int chunk_channel(const Job& job, int chunk) const {
    return job.column + chunk * kChunkColumns + 8 * lane_in_row();
  }

  /// A row outside the result gets -1.
  __device__ Destination find_destination(const Job& job, int first_row) const {
    Destination destination;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = first_row + row_in_warpgroup(half);
      int64_t place = row;
      if (p_.upsample) {
        const int64_t line = 2 * (row / p_.width) + job.phase / 2;
        place = 2 * (line * p_.width + row % p_.width) + job.phase % 2;
      }
      destination.rows[half] = row < p_.rows ? place : -1;
      if (!p_.addend || p_.splits > 1) continue;
      const int64_t addend_row = p_.addend_per_batch ? row / (p_.height * p_.width) : place;
      const T* addend = static_cast<const T*>(p_.addend) + addend_row * p_.output_channels;
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const int channel = chunk_channel(job, chunk);
        if (row < p_.rows && channel < p_.output_channels) {
          destination.addends[half][chunk] = *reinterpret_cast<const uint4*>(addend + channel);
        }
      }
    }
    return destination;
  }

  template <bool kGated>
  __device__ void write(const Job& job, const Sums<kColumns>& sums,
                        const Destination& destination) const {
    constexpr int kGroups = kColumns / (kGated ? 16 : 8);
    const int end = min(p_.output_channels, job.column + 8 * kGroups);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      T* row = static_cast<T*>(p_.output) + destination.rows[half] * p_.output_channels;
      const auto value = [&](int at) {
        if constexpr (kGated) {
          return sums[at] * gelu(sums[at + 4 * kGroups]);
        } else {
          return sums[at];
        }
      };
      const auto pair_of = [&](int group) {
        return Pair<T>::pack(value(4 * group + 2 * half), value(4 * group + 2 * half + 1));
      };
#pragma unroll
      for (int chunk = 0; 4 * chunk < kGroups; ++chunk) {
        uint4 values = gather_chunk<kGroups>(chunk, pair_of);
        if (p_.addend) values = Pair<T>::add(values, destination.addends[half][chunk]);
        const int channel = chunk_channel(job, chunk);
        if (destination.rows[half] >= 0 && channel < end) {
          *reinterpret_cast<uint4*>(row + channel) = values;
        }
      }
    }
  }

  __device__ void write_partial(const Job& job, const Sums<kColumns>& sums,
                                const Destination& destination) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (destination.rows[half] < 0) continue;
      const int64_t place = int64_t{job.split} * p_.rows * p_.phases + destination.rows[half];
      float* row = p_.partials + place * p_.output_channels;
#pragma unroll
      for (int group = 0; group < kColumns / 8; ++group) {
        const int channel = job.column + 8 * group + 2 * lane_in_row();
        const float* pair = sums + 4 * group + 2 * half;
        if (channel < p_.output_channels) {
          *reinterpret_cast<float2*>(row + channel) = {pair[0], pair[1]};
        }
      }
    }
  }

  const Product& p_;
};

template <class Block>
__global__ void __launch_bounds__(Block::kThreads, 1)
    convolve(const __grid_constant__ Product product) {
  Block(product).run();
}

}  // namespace overpaint::cuda::hopper
