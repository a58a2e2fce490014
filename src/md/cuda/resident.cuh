#pragma once

#include <cstdint>

#include "md/cuda/upkeep.cuh"

/// Plain Lennard-Jones steps of a system whose points fit in shared memory.
///
/// Shared memory serves eight lanes' points at once if no two want the same bank. With eight copies
/// interleaved, and each lane reading its own, none ever do, whatever the lists hold. Reading the
/// list would then bound a step, so it is packed into half the bytes after each rebuild.
namespace warpstep::md::cuda {

/// Where a lane's copy of the first point starts, in bytes.
__device__ inline std::uint32_t offset_of_copy(const Residence& residence, std::uint32_t lane) {
  return (lane & (residence.copies - 1)) * sizeof(Point<float>);
}

__device__ inline Point<float>& shared_point(std::uint32_t offset) {
  return *reinterpret_cast<Point<float>*>(dynamic_shared() + offset);
}

/// In quanta, by the other's type.
__device__ inline PairEntry<float>* shared_entries(int type) {
  constexpr int stride = Residence::most_types + 4;  // The first few types' rows share no bank.
  __shared__ PairEntry<float> entries[Residence::most_types * stride];
  return entries + type * stride;
}

/// The whole block calls this, and a barrier must follow. The first warp is left free to arrive.
__device__ inline void copy_points(const Order<float>& order, int side) {
  if (warp_in_block() == 0) return;
  const std::uint32_t count = order.job.particles.count, copies = order.residence.copies;
  const Point<float>* points = in_global(order.job.particles.points[side]);
#pragma unroll 1
  for (std::uint32_t index = threadIdx.x - warp_size; index <= count;
       index += blockDim.x - warp_size) {
    const Point<float> point =
        index < count ? points[index] : Point<float>{{}, Residence::most_types};
    for (std::uint32_t copy = 0; copy < copies; ++copy) {
      shared_point(index * copies * sizeof point + offset_of_copy(order.residence, index + copy)) =
          point;
    }
  }
}

/// A lane's first quad in the packed list. Its next is a warp further on.
__device__ inline uint2* packed_quads(const Order<float>& order, const Seat& seat) {
  const auto& tiers = order.job.list.tiers;
  return in_global(reinterpret_cast<uint2*>(order.residence.quads)) +
         (tile_quads(tiers[seat.tier], seat.tile) - tile_quads(tiers[0], 0)) + warp_lane();
}

__device__ inline uint2 pack_quad(const uint4& quad) {
  constexpr std::uint32_t low_halves = 0x5410;
  return {__byte_perm(quad.x, quad.y, low_halves), __byte_perm(quad.z, quad.w, low_halves)};
}

/// How many quads a lane has.
__device__ inline int rounds_of(const NeighborList& list, const Seat& seat) {
  if (!seat.taken) return 0;
  const std::uint32_t quads = (in_global(list.counts)[seat.particle] + 3) / 4;
  return static_cast<int>((quads + (1U << seat.lane_bits) - 1 - seat.lane) >> seat.lane_bits);
}

/// Gives all of a warp's lanes as many quads as any has. Lanes that left the pair loop apart would
/// not meet again before the end of the step.
__device__ inline void even_out(const Order<float>& order, const Seat& seat) {
  const std::uint32_t nobody = order.job.particles.count;
  const int own = rounds_of(order.job.list, seat), most = static_cast<int>(warp_max(own));
#pragma unroll 1
  for (int round = own; round < most; ++round) {
    packed_quads(order, seat)[round * warp_size] = pack_quad({nobody, nobody, nobody, nobody});
  }
}

/// The whole block calls this. Each lane packs what it will read itself.
__device__ __noinline__ inline void move_in(const Order<float>& order, const Clock<float>& clock) {
  const Job<float>& job = order.job;
  for_each_seat<Seating::forces>(job.list, [&](const Seat& seat) {
    const uint4* from = tile_quads(job.list.tiers[seat.tier], seat.tile) + warp_lane();
    uint2* to = packed_quads(order, seat);
    const std::uint32_t nobody = job.particles.count;
    const auto entry = [&](std::uint32_t index) { return index == seat.particle ? nobody : index; };
    const auto pack = [&](const uint4& quad) {
      return pack_quad({entry(quad.x), entry(quad.y), entry(quad.z), entry(quad.w)});
    };
    // No load can be moved ahead of a store, so several are asked for by hand.
    constexpr int together = 4;
#pragma unroll 1
    for (int left = rounds_of(job.list, seat); left > 0; left -= together) {
      uint4 quads[together];
      for (int k = 0; k < together; ++k) quads[k] = __ldcs(from + min(k, left - 1) * warp_size);
      for (int k = 0; k < together; ++k) {
        if (k < left) to[k * warp_size] = pack(quads[k]);
      }
      from += together * warp_size, to += together * warp_size;
    }
    even_out(order, seat);
  });

  const int types = job.pairs.view.types, row = Residence::most_types + 1;
  for_each_in_block(types * row, [&](int index) {
    const int type = index / row, other = index % row;
    PairEntry<float> entry{};
    if (other < types) entry = job.pairs.entries[type * types + other];
    for (float& coefficient : entry.coefficients) coefficient *= clock.quanta_per_force;
    entry.force_shift *= clock.quanta_per_force;
    shared_entries(type)[other] = entry;
  });
  copy_points(order, clock.side);
  __syncthreads();
}

/// By its address in shared memory, which spares each read the addition of a base.
template <class T>
__device__ T read_shared(std::uint32_t address) {
  return *static_cast<const T*>(__cvta_shared_to_generic(address));
}

__device__ inline std::uint32_t shared_address(const void* pointer) {
  auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
  asm("" : "+r"(address));  // Or the compiler takes the sum apart again.
  return address;
}

/// As `gather_narrow`, and to the same bits.
template <Loop loop>
__device__ bool gather_resident(const Order<float>& order, const Context<float>& context,
                                const Seat& seat, Vec3<float>& total) {
  const Job<float>& job = order.job;
  // The lists of a full card spill from the L2 cache, so quads are asked for rounds ahead.
  constexpr int ahead = 3;
  const uint2* quads = packed_quads(order, seat);
  uint2 waiting[ahead];
#pragma unroll
  for (int k = 0; k < ahead; ++k) waiting[k] = __ldcg(quads + k * warp_size);
  const std::uint32_t first =
      shared_address(&shared_point(offset_of_copy(order.residence, fresh_thread_index())));
  const std::uint32_t stride = order.residence.copies * sizeof(Point<float>);
  const auto self = read_shared<Point<float>>(first + seat.particle * stride);
  const std::uint32_t entries = shared_address(shared_entries(self.type));
  const Triangular<float> metric = context.geometry.metric;

  NarrowSum<float> force;
  float bound = 0;
  const auto add = [&](const Point<float>& other) {
    const Vec3<float> r = separation<may_be_tilted<loop>>(metric, other.at, self.at);
    const auto entry = read_shared<PairEntry<float>>(
        entries + other.type * std::uint32_t{sizeof(PairEntry<float>)});
    const float force_over_r =
        physics::truncated_pair<loop != Loop::mixture>(physics::squared_length(r), entry)
            .force_over_r;
    force.add(vectors::operator*(force_over_r, r));
    bound += std::abs(force_over_r);
  };
  // One instruction both picks an entry out of its word and makes an address of it.
  const auto pick = [&](std::uint32_t two, int half) {
    return read_shared<Point<float>>(__dp2a_lo(two, stride << 8 * half, first));
  };
#pragma unroll 1
  for (std::uint32_t left = warp_max(rounds_of(job.list, seat)); left > 0;) {
    quads += ahead * warp_size;
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      const uint2 quad = waiting[k];
      const Point<float> four[] = {pick(quad.x, 0), pick(quad.x, 1), pick(quad.y, 0),
                                   pick(quad.y, 1)};
      if (left > ahead) waiting[k] = __ldcg(quads + k * warp_size);
      for (const Point<float>& other : four) add(other);
      if (--left == 0) break;
    }
  }

  for (std::uint32_t distance = 1U << seat.lane_bits >> 1; distance > 0; distance >>= 1) {
    force.exchange(distance);
    bound += __shfl_xor_sync(whole_warp, bound, distance);
  }
  total = force.value();
  return __all_sync(whole_warp, bound < job.pairs.narrow_limit);
}

/// Moves a warp's particles by wide sums, but for its first `moved` seats. A call from among the
/// seats would make them spill all that they keep.
__device__ __noinline__ inline void move_the_rest(const Job<float>& job,
                                                  const Context<float>& context, int moved) {
  for_each_seat<Seating::forces>(job.list, [&](const Seat& seat) {
    if (moved-- > 0) return;
    move_plainly<true>(job, context, seat, gather_wide<Loop::rare>(job, context, seat, false));
  });
}

/// The whole grid calls this, after `move_in`. It arrives too.
__device__ inline void resident_step(const Order<float>& order, Context<float>& context) {
  const Job<float>& job = order.job;
  const int side = context.clock.side;
  const Loop loop = job.pairs.loop == Loop::single ? Loop::mixture : job.pairs.loop;
  plain_step(job, context, [&] {
    bool fits = true;
    int moved = 0;
    with_loop<Loop::mixture, Loop::lennard_jones>(loop, [&](auto known) {
      for_each_seat<Seating::forces>(job.list, [&](const Seat& seat) {
        Vec3<float> force;
        fits = fits && gather_resident<decltype(known)::value>(order, context, seat, force);
        if (!fits) return;
        move_plainly<may_be_tilted<decltype(known)::value>>(job, context, seat, force);
        ++moved;
      });
    });
    if (!fits) move_the_rest(job, context, moved);
  });
  system_barrier();
  copy_points(order, 1 - side);
  arrive_plainly(job, context.clock);
}

}  // namespace warpstep::md::cuda
