#include "md/cuda/gpu_engine.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/cuda/launcher.hpp"
#include "md/cuda/list_store.hpp"
#include "md/cuda/particle_store.hpp"

namespace warpstep::md::cuda {
namespace {

template <class Real>
System<Real> make_system(const State& state, const PairTable& pairs, const Integrator& integrator) {
  System<Real> system{};
  system.context.geometry = make_geometry<Real>(state.frame, integrator.dt, pairs.max_cutoff);
  system.readings.fill(gauge::no_reading);
  Clock<Real>& clock = system.context.clock;
  clock.step = state.step;
  clock.friction = state.friction;
  clock.set_force_exponent(state.force_exponent, integrator);
  clock.gauge_due = state.step == state.stage_start;
  clock.blown_up = no_particle;
  return system;
}

template <class Real>
tune::Cost cost_between(const Clock<Real>& before, const Clock<Real>& after, double seconds) {
  const Ledger &from = before.ledger, &to = after.ledger;
  return {.seconds = seconds,
          .work = after.step - before.step,
          .upkeep_seconds =
              1e-9 * static_cast<double>(to.rebuild_nanoseconds - from.rebuild_nanoseconds),
          .upkeeps = to.rebuilds - from.rebuilds,
          .cycles = to.cycles - from.cycles,
          .cycle_work = to.cycle_steps - from.cycle_steps};
}

/// The card decides everything within a batch. The host learns what happened from the batch's
/// receipt, and steps in only when a list has overflowed.
template <class Real>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const State& state, const PairTable& pairs, const Integrator& integrator,
            const Workload& workload, GpuDevice device)
      : card_(device.index),
        gpu_(tune::query_gpu(device.index)),
        form_(pairs.form),
        particles_(stream_, state),
        lists_(stream_, workload),
        entries_(stream_, pairs.entries<Real>()),
        tally_entries_(stream_, pairs.entries<double>()),
        energy_shifts_(stream_, pairs.energy_shifts),
        tally_result_(stream_, 1),
        systems_(stream_, {make_system<Real>(state, pairs, integrator)}),
        clock_(make_system<Real>(state, pairs, integrator).context.clock),
        tally_{make_metric<double>(state.frame, fixed_bits<Real>), tally_entries_.data(),
               energy_shifts_.data(), tally_result_.data()} {
    // Half the range of the sum, less a margin for the rounding of the terms and of their bound.
    const double narrow_limit = 0.45 * power_of_two(fixed_bits<Real>) / pairs.max_cutoff;
    job_.systems = systems_.data();
    job_.pairs = {pairs.entries<Real>().front(), entries_.data(), pairs.types, pairs.layers,
                  static_cast<Real>(narrow_limit)};
    job_.integrator = integrator;
    job_.quanta_per_kinetic = integrator.sums_kinetic() ? 1 / integrator.thermostat_quantum() : 0;
  }

  GpuEngine(const GpuEngine&) = delete;
  GpuEngine& operator=(const GpuEngine&) = delete;
  /// Kernels may still be writing to receipts.
  ~GpuEngine() override { cudaStreamSynchronize(stream_.get()); }

  void advance(std::int64_t steps, const tune::Plan& plan) override {
    enqueue(steps, to_gpu_plan(plan));
  }

  std::optional<Outcome> collect(bool wait) override {
    if (in_flight_.empty()) return std::nullopt;
    if (wait) in_flight_.front().end.wait();
    if (!in_flight_.front().end.reached()) return std::nullopt;
    spare_.push_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
    const Batch& batch = spare_.back();
    if (batch.fate != Fate::launched)
      return Outcome{.cost = {.failed = batch.fate == Fate::failed}};

    const Clock<Real> before = std::exchange(clock_, *batch.receipt.address());
    if (clock_.halt == Halt::list_overflow) recover_from_overflow(batch.range2);
    return Outcome{.cost = cost_between(before, clock_, batch.end.seconds_since(batch.begin)),
                   .outgrown = clock_.halt == Halt::outgrown,
                   .blown_up = clock_.blown_up};
  }

  Measurement measure(const tune::Plan& plan) override {
    const int velocity_side = synchronize(to_gpu_plan(plan));
    tally_result_.zero(stream_);
    launcher_->enqueue_measure(stream_, tally_, velocity_side);
    const Tally::Result result = tally_result_.download(stream_, 1).front();
    return {result.totals, clock_.force_exponent, ~result.overlapping_complement};
  }

  void read(State& state) override {
    gpu::use_card(card_);
    if (clock_.gauge_due) prepare(leanest_plan);
    state.step = clock_.step;
    state.friction = clock_.friction;
    state.force_exponent = clock_.force_exponent;
    particles_.read(stream_, clock_, state);
  }

  void read_synchronized(const tune::Plan& plan, std::vector<Vec3d>& velocities) override {
    const int side = synchronize(to_gpu_plan(plan));
    particles_.read_velocities(stream_, clock_, side, velocities);
  }

  [[nodiscard]] std::size_t memory() const override { return particles_.bytes() + lists_.bytes(); }

 private:
  enum class Fate : std::uint8_t { launched, failed, overtaken };

  struct Batch {
    gpu::Event begin, end;
    gpu::Mailbox<Clock<Real>> receipt;
    Fate fate = Fate::launched;
    double range2 = 0;
  };

  /// The least memory that a list can take.
  static constexpr GpuPlan leanest_plan{{ListMethod::binned, 0, false, 0, 0}, 256, true};

  void enqueue(std::int64_t steps, const GpuPlan& plan) {
    gpu::use_card(card_);
    if (spare_.empty()) spare_.emplace_back();
    Batch& batch = in_flight_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    try {
      adopt(plan).get_ready(stream_, steps);
      batch.begin.record(stream_);
      launcher_->enqueue_steps(stream_, steps, batch.receipt.address());
      batch.fate = Fate::launched;
    } catch (const gpu::DoesNotFit&) {
      launcher_.reset();
      batch.fate = Fate::failed;
    }
    batch.range2 = job_.list.range2;
    batch.end.record(stream_);
  }

  Launcher<Real>& adopt(const GpuPlan& plan) {
    if (launcher_ && launcher_->plan() == plan) return *launcher_;
    const bool same_list = launcher_ && launcher_->plan().list == plan.list;
    if (plan.list.third_law) particles_.reserve_inboxes(stream_);
    if (!same_list) lists_.lay_out(stream_, plan.list, job_);
    job_.particles = particles_.view();
    return *(launcher_ = std::make_unique<Launcher<Real>>(job_, plan, form_, gpu_));
  }

  /// No step was made with the list that overflowed, and the batches behind it did nothing.
  void recover_from_overflow(double range2) {
    lists_.learn_overflow(clock_.longest_list, range2);
    for (Batch& batch : in_flight_) batch.fate = Fate::overtaken;
    launcher_.reset();
    clock_.halt = Halt::running;
    System<Real> system = systems_.download(stream_, 1).front();
    system.context.clock = clock_;
    system.longest_list = 0;
    systems_.upload(stream_, {&system, 1});
  }

  /// Leaves the quantum and a list ready: the plan's if it fits, since any gives the same bits.
  void prepare(GpuPlan plan) {
    while (!launcher_ || launcher_->plan() != plan || clock_.list_key != job_.list.key) {
      enqueue(0, plan);
      if (collect(true).value_or(Outcome{}).cost.failed &&
          std::exchange(plan, leanest_plan) == leanest_plan) {
        throw RunError(fmt::format(
            "The neighbour list of {} particles does not fit in the free memory of the {}. Use a "
            "smaller system or cutoff, or --device cpu.",
            job_.particles.owned, gpu_.name));
      }
      if (clock_.halt != Halt::running) return;
    }
  }

  /// Returns the side that then holds velocities at the instant of the positions.
  int synchronize(const GpuPlan& plan) {
    gpu::use_card(card_);
    prepare(plan);
    if (clock_.step == job_.integrator.first_step) return clock_.side;
    launcher_->enqueue_synchronize(stream_);
    return 1 - clock_.side;
  }

  int card_;
  tune::GpuDescription gpu_;
  PairForm form_;
  gpu::Stream stream_;
  ParticleStore<Real> particles_;
  ListStore<Real> lists_;
  gpu::Buffer<PairEntry<Real>> entries_;
  gpu::Buffer<PairEntry<double>> tally_entries_;
  gpu::Buffer<double> energy_shifts_;
  gpu::Buffer<Tally::Result> tally_result_;
  gpu::Buffer<System<Real>> systems_;
  Clock<Real> clock_;  ///< As of the last batch collected.
  Tally tally_;
  Job<Real> job_{};
  std::unique_ptr<Launcher<Real>> launcher_;
  std::deque<Batch> in_flight_;
  std::vector<Batch> spare_;
};

template <class Real>
std::unique_ptr<Engine> make_engine_in(const State& state, const PairTable& pairs,
                                       const Integrator& integrator, const Workload& workload,
                                       GpuDevice device) {
  gpu::use_card(device.index);
  std::size_t free = 0, total = 0;
  gpu::check(cudaMemGetInfo(&free, &total), "being queried");
  const double needed =
      static_cast<double>(state.size()) *
      (ParticleStore<Real>::bytes_each + 4 * expected_neighbors(workload, 1.25 * pairs.max_cutoff));
  if (needed > static_cast<double>(free)) {
    throw InputError(fmt::format(
        "{} particles need about {:.3g} GB on the GPU, which has {:.3g} GB free. Use a smaller "
        "system or cutoff, or --device cpu.",
        state.size(), needed / 1e9, static_cast<double>(free) / 1e9));
  }
  return std::make_unique<GpuEngine<Real>>(state, pairs, integrator, workload, device);
}

}  // namespace

std::unique_ptr<Engine> make_engine(const State& state, const PairTable& pairs,
                                    const Integrator& integrator, const Workload& workload,
                                    GpuDevice device) {
  return state.precision == Precision::mixed
             ? make_engine_in<float>(state, pairs, integrator, workload, device)
             : make_engine_in<double>(state, pairs, integrator, workload, device);
}

}  // namespace warpstep::md::cuda
