// Times what one rank of many does in a step of the melt, on a machine that has one device.
//
//     cmake --build build --target one_rank && build/bin/one_rank gpu 8 126 600
//
// The ranks first run as threads that share the device, and all that the leader receives is taped.
// The leader then runs again alone, against the tape, and must end in the same state.

#include <fmt/format.h>
#if WARPSTEP_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <deque>
#include <string>

#include "core/stopwatch.hpp"
#include "cpu/targets.hpp"
#include "md/ranks/divided_engine.hpp"
#include "md/simulation.hpp"
#include "md/systems.hpp"
#include "parallel/depot.hpp"
#include "support/thread_ranks.hpp"

namespace warpstep {
namespace {

using namespace parallel;

/// What each transfer brought, in the order in which they were begun.
struct Tape {
  std::deque<std::vector<std::byte>> parcels;
  double copying_seconds = 0;
  bool on_card = false;
};

/// Records what a `live` transport receives, or plays it back if there is none.
class Taped final : public Transport {
  using Started = std::unique_ptr<Transfer>;
  using Targets = std::vector<std::span<std::byte>>;

 public:
  Taped(Tape& tape, int ranks, std::unique_ptr<Transport> live)
      : tape_(tape), ranks_(ranks), live_(std::move(live)) {}

  [[nodiscard]] int rank() const override { return leader; }
  [[nodiscard]] int size() const override { return ranks_; }
  [[nodiscard]] Seat seat() const override { return live_ ? live_->seat() : Seat{}; }
  [[nodiscard]] bool takes_device_memory() const override { return false; }
  std::optional<int> sender(Channel /*channel*/) override { return std::nullopt; }
  void await_end() override {}

  Started exchange(Channel channel, std::span<const Outgoing> sends,
                   std::span<const Incoming> receives) override {
    Targets targets;
    for (const Incoming& each : receives)
      targets.emplace_back(static_cast<std::byte*>(each.data), each.bytes);
    return begin(live_ ? live_->exchange(channel, sends, receives) : nullptr, targets);
  }
  Started broadcast(std::span<std::byte> bytes) override {
    return begin(live_ ? live_->broadcast(bytes) : nullptr, {});
  }
  Started reduce(std::span<std::int64_t> values, Reduction reduction) override {
    return begin(live_ ? live_->reduce(values, reduction) : nullptr,
                 {std::as_writable_bytes(values)});
  }
  Started transpose(std::span<const std::int64_t> given, std::span<std::int64_t> taken) override {
    return begin(live_ ? live_->transpose(given, taken) : nullptr, {std::as_writable_bytes(taken)});
  }

 private:
  struct Recording final : Transfer {
    Started live;
    Targets targets;
    std::vector<std::byte>* parcel = nullptr;

    bool done() override {
      if (live && !live->done()) return false;
      for (const auto target : std::exchange(targets, {}))
        parcel->insert(parcel->end(), target.begin(), target.end());
      return true;
    }
  };

  Started begin(Started live, Targets targets) {
    auto recording = std::make_unique<Recording>();
    if (live) {
      recording->live = std::move(live);
      recording->targets = std::move(targets);
      recording->parcel = &tape_.parcels.emplace_back();
      return recording;
    }
#if WARPSTEP_HAS_CUDA
    // The copy's time is taken off, so no kernel may hide behind it.
    if (tape_.on_card) cudaDeviceSynchronize();
#endif
    const Stopwatch stopwatch;
    const std::byte* next = tape_.parcels.at(played_++).data();
    for (const auto target : targets) {
      std::copy_n(next, target.size(), target.data());
      next += target.size();
    }
    tape_.copying_seconds += stopwatch.seconds();
    return recording;
  }

  Tape& tape_;
  int ranks_;
  std::unique_ptr<Transport> live_;
  std::size_t played_ = 0;
};

struct Timing {
  double seconds;
  Traffic traffic;
  double energy;
};

/// On the first guess of a plan, once the lattice has melted.
Timing time_melt(const Configuration& melt, std::int64_t steps, const Device& device,
                 Communicator* ranks, Tape& tape) {
  constexpr std::int64_t melting = 150;
  md::Simulation simulation(melt, test::nve(melting + steps), Precision::mixed, device, nullptr,
                            ranks);
  const auto run_to = [&](std::int64_t last) {
    while (simulation.step() < last) {
      simulation.advance(last - simulation.step(), simulation.proposal().guess);
      simulation.collect(true);
    }
    return ranks != nullptr ? ranks->traffic() : Traffic{};
  };
  const Traffic before = run_to(melting);
  tape.copying_seconds = 0;
  const Stopwatch stopwatch;
  const Traffic after = run_to(melting + steps);
  return {stopwatch.seconds() - tape.copying_seconds,
          {after.messages - before.messages, after.bytes - before.bytes,
           after.collectives - before.collectives},
          simulation.measure().potential_energy};
}

Timing record(const Configuration& melt, std::int64_t steps, const Device& device, int count,
              Tape& tape) {
  test::PostOffice office;
  std::vector<std::jthread> followers;
  for (int rank = 1; rank < count; ++rank) {
    followers.emplace_back([&, rank] {
      Communicator ranks(std::make_unique<test::ThreadTransport>(office, rank, count));
      follow(ranks, [&](Trade trade) {
        return trade == Trade::md ? md::ranks::make_servant(device, ranks) : make_keeper(ranks);
      });
    });
  }
  Communicator ranks(std::make_unique<Taped>(
      tape, count, std::make_unique<test::ThreadTransport>(office, leader, count)));
  const Timing timing = time_melt(melt, steps, device, &ranks, tape);
  release(ranks, {});
  return timing;
}

int report(const std::vector<std::string>& words) {
  const Device device =
      words[0] == "gpu" ? Device(GpuDevice{0}) : CpuDevice{vector_targets().front(), 1};
  const int count = std::stoi(words[1]), cells = std::stoi(words[2]), steps = std::stoi(words[3]);
  const Configuration melt = test::melt(cells);
  Tape tape;
  tape.on_card = std::holds_alternative<GpuDevice>(device);
  const Timing taped = record(melt, steps, device, count, tape);
  Communicator alone(std::make_unique<Taped>(tape, count, nullptr));
  const Timing played = time_melt(melt, steps, device, &alone, tape);
  if (played.energy != taped.energy) return fmt::print("The run left its tape.\n"), 1;

  const Configuration share = test::melt(static_cast<int>(std::lround(cells / std::cbrt(count))));
  const Timing lone = time_melt(share, steps, device, nullptr, tape);
  const auto each = [&](auto total) { return static_cast<double>(total) / steps; };
  fmt::print(
      "{} particles on {} ranks. A step of one: {:.1f} us, {:.1f} messages, {:.0f} kB, {:.2f} "
      "collectives. A lone device takes {:.1f} us for {} particles.\n",
      melt.size(), count, 1e6 * each(played.seconds), each(played.traffic.messages),
      1e-3 * each(played.traffic.bytes), each(played.traffic.collectives), 1e6 * each(lone.seconds),
      share.size());
  return 0;
}

}  // namespace
}  // namespace warpstep

int main(int argc, char** argv) {
  if (argc != 5) return fmt::print("Usage: one_rank cpu|gpu RANKS CELLS STEPS\n"), 2;
  return warpstep::report({argv + 1, argv + argc});
}
