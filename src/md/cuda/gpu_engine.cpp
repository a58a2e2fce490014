#include "md/cuda/gpu_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/cuda/courier.hpp"
#include "md/cuda/launcher.hpp"
#include "md/cuda/list_store.hpp"
#include "md/cuda/model_store.hpp"
#include "md/cuda/particle_store.hpp"

namespace warpstep::md::cuda {
namespace {

template <class Real>
tune::Cost cost_between(const Clock<Real>& before, const Clock<Real>& after, double seconds) {
  const Ledger &from = before.ledger, &to = after.ledger;
  return {.seconds = seconds,
          .work = after.now.step - before.now.step,
          .upkeep_seconds =
              1e-9 * static_cast<double>(to.rebuild_nanoseconds - from.rebuild_nanoseconds),
          .upkeeps = to.rebuilds - from.rebuilds,
          .cycles = to.cycles - from.cycles,
          .cycle_work = to.cycle_steps - from.cycle_steps};
}

Measurement to_measurement(const Tally& tally, int force_exponent) {
  Measurement measurement{.max_force2 = std::bit_cast<double>(tally.max_force2_bits),
                          .force_exponent = force_exponent,
                          .overlapping = ~tally.overlapping_complement};
  const auto take = [&](int first, auto& totals) {
    std::copy_n(&tally.sums.at(first), totals.size(), totals.begin());
  };
  measurement.totals.energy = tally.sums[Tally::energy];
  take(Tally::virial, measurement.totals.virial);
  take(Tally::kinetic, measurement.totals.kinetic);
  take(Tally::others, measurement.totals.others);
  return measurement;
}

/// The card decides everything within a batch. The host learns what happened from the batch's
/// receipt, and steps in only when a list has overflowed.
template <class Real>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Setting& setting, GpuDevice device)
      : card_(device.index),
        gpu_(tune::query_gpu(device.index)),
        particles_(stream_, setting),
        model_(stream_, setting, job_),
        lists_(stream_, setting),
        systems_(stream_, 1),
        tally_(stream_, 1) {
    job_.systems = systems_.data();
    model_.set_numbers(setting, job_);
    start_from(setting.state, setting.state.step == setting.state.stage_start);
  }

  GpuEngine(const GpuEngine&) = delete;
  GpuEngine& operator=(const GpuEngine&) = delete;
  /// Kernels may still be writing to receipts.
  ~GpuEngine() override { cudaStreamSynchronize(stream_.get()); }

  void advance(std::int64_t steps, const tune::Plan& plan) override {
    enqueue(steps, to_gpu_plan(plan));
    // Measurements come at regular steps, and one that is queued behind its batch starts without
    // waiting for the host. It needs the frame, and changes nothing if it goes unused.
    std::int64_t last_step = clock_.now.step;
    for (const Batch& batch : in_flight_) last_step += batch.steps;
    if (steps > 0 && last_step == next_measured_ && launcher_ && !job_.integrator.deforms()) {
      enqueue_measure();
    }
  }

  std::optional<Outcome> collect(bool wait) override {
    if (in_flight_.empty()) return std::nullopt;
    if (wait) {
      in_flight_.front().end.wait();
    } else if (!in_flight_.front().end.reached()) {
      return std::nullopt;
    }
    spare_.push_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
    const Batch& batch = spare_.back();
    tune::Cost cost{.failed = batch.fate == Fate::failed};
    if (batch.fate == Fate::launched) {
      const Clock<Real> before = std::exchange(clock_, *batch.receipt.address());
      cost = cost_between(before, clock_, batch.end.seconds_since(batch.begin));
      if (clock_.halt == Halt::list_overflow) recover_from_overflow();
    }
    return Outcome{.cost = cost,
                   .outgrown = clock_.ending == Ending::outgrown,
                   .converged = clock_.ending == Ending::converged,
                   .blown_up = clock_.blown_up};
  }

  Measurement measure(const tune::Plan& plan) override {
    prepare(to_gpu_plan(plan));
    const std::int64_t step = clock_.now.step;
    const Tally& tally = *tally_receipt_.address();
    if (measure_enqueued_) stream_.wait();
    if (!measure_enqueued_ || tally.step != step) {
      enqueue_measure();
      stream_.wait();
    }
    measure_enqueued_ = false;
    if (last_measured_ && *last_measured_ != step) next_measured_ = 2 * step - *last_measured_;
    last_measured_ = step;
    return to_measurement(tally, clock_.force_exponent);
  }

  [[nodiscard]] Moment moment() const override { return clock_.now; }

  void read(State& state) override {
    gpu::use_card(card_);
    if (clock_.gauge_due) prepare(leanest_plan);
    state.force_exponent = clock_.force_exponent;
    particles_.read(stream_, clock_, state);
    if (job_.wiring.drives == nullptr) return;
    const auto headings =
        gpu::download(stream_, job_.wiring.headings.at(clock_.now.step & 1), state.size());
    std::ranges::transform(headings, state.headings.begin(), vec_cast<double, Real>);
  }

  std::function<Sighting()> sight(const tune::Plan& plan, bool with_forces) override {
    prepare(to_gpu_plan(plan));
    auto idle = std::ranges::find_if_not(couriers_, &Courier<Real>::lent);
    if (idle == couriers_.end()) {
      idle = couriers_.insert(idle, std::make_shared<Courier<Real>>(card_, job_.particles.owned));
    }
    const std::shared_ptr<Courier<Real>> courier = Courier<Real>::lend(*idle);
    Look<Real> look = model_.look(clock_.now.frame);
    courier->request(stream_, look, with_forces);
    launcher_->enqueue_look(stream_, look);
    courier->send(stream_);
    return [held = courier]() mutable { return std::exchange(held, nullptr)->receive(); };
  }

  void set_interactions(const Setting& setting) override {
    gpu::use_card(card_);
    if (clock_.gauge_due) prepare(leanest_plan);
    model_.set_numbers(setting, job_);
    retarget(setting);
    upload_system();
  }

  void set_state(const Setting& setting) override {
    gpu::use_card(card_);
    model_.set_integrator(setting, job_);
    retarget(setting);
    start_from(setting.state, false);
  }

  [[nodiscard]] std::size_t memory() const override {
    return particles_.bytes() + model_.bytes() + lists_.bytes();
  }

 private:
  enum class Fate : std::uint8_t { launched, failed, overtaken };

  struct Batch {
    gpu::Event begin, end;
    gpu::Mailbox<Clock<Real>> receipt;
    Fate fate = Fate::launched;
    std::int64_t steps = 0;
  };

  /// The least memory that a list can take.
  static constexpr GpuPlan leanest_plan{{ListMethod::binned, 0, false, 0, 0}, 256, true};

  void start_from(const State& state, bool gauge_due) {
    particles_.write(stream_, state);
    const Ledger ledger = clock_.ledger;
    clock_ = {};
    clock_.set_force_exponent(state.force_exponent);
    clock_.gauge_due = gauge_due;
    clock_.blown_up = no_particle;
    clock_.now = moment_of(state);
    clock_.ledger = ledger;
    upload_system();
  }

  /// Between batches, the clock is all that the card's system holds of its own.
  void upload_system() {
    System<Real> system{};
    system.context.geometry = job_.integrator.template geometry<Real>(clock_.now);
    system.context.clock = clock_;
    system.readings.fill(gauge::no_reading);
    systems_.upload(stream_, {&system, 1});
  }

  /// The job has changed, and its list may have too.
  void retarget(const Setting& setting) {
    launcher_.reset();
    last_measured_.reset();
    next_measured_.reset();
    measure_enqueued_ = false;
    if (lists_.retarget(stream_, setting)) laid_out_.reset();
  }

  void enqueue(std::int64_t steps, const GpuPlan& plan) {
    gpu::use_card(card_);
    if (spare_.empty()) spare_.emplace_back();
    Batch& batch = in_flight_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    batch.steps = steps;
    try {
      adopt(plan).get_ready(stream_, steps);
      batch.begin.record(stream_);
      launcher_->enqueue_steps(stream_, steps, batch.receipt.address());
      batch.fate = Fate::launched;
    } catch (const gpu::DoesNotFit&) {
      forget_plan();
      batch.fate = Fate::failed;
    }
    batch.end.record(stream_);
  }

  void enqueue_measure() {
    Look<Real> look = model_.look(clock_.now.frame);
    look.tally = tally_.data();
    look.receipt = tally_receipt_.address();
    launcher_->enqueue_look(stream_, look);
    measure_enqueued_ = true;
  }

  Launcher<Real>& adopt(const GpuPlan& plan) {
    if (launcher_ && launcher_->plan() == plan) return *launcher_;
    if (plan.list.third_law) particles_.reserve_inboxes(stream_);
    if (laid_out_ != plan.list) {
      job_.list = lists_.lay_out(stream_, plan.list, job_.wiring.exclusions);
      laid_out_ = plan.list;
    }
    job_.particles = particles_.view();
    return *(launcher_ = std::make_unique<Launcher<Real>>(job_, plan, gpu_));
  }

  void forget_plan() {
    launcher_.reset();
    laid_out_.reset();
  }

  /// No step was made with the list that overflowed, and the batches behind it did nothing.
  void recover_from_overflow() {
    lists_.learn_overflow(stream_, clock_.list);
    for (Batch& batch : in_flight_) batch.fate = Fate::overtaken;
    forget_plan();
    measure_enqueued_ = false;
    clock_.halt = Halt::running;
    upload_system();
  }

  /// Leaves the quantum, a list and a launcher ready: the plan's if it fits, since any gives the
  /// same bits.
  void prepare(GpuPlan plan) {
    gpu::use_card(card_);
    while (laid_out_ != plan.list || clock_.list.key != job_.list.key) {
      enqueue(0, plan);
      if (collect(true).value_or(Outcome{}).cost.failed &&
          std::exchange(plan, leanest_plan) == leanest_plan) {
        throw RunError(fmt::format(
            "The neighbour list of {} particles does not fit in the free memory of the {}. Use a "
            "smaller system or cutoff, or --device cpu.",
            particles_.view().owned, gpu_.name));
      }
    }
    adopt(plan);
  }

  int card_;
  tune::GpuDescription gpu_;
  gpu::Stream stream_;
  Job<Real> job_{};
  ParticleStore<Real> particles_;
  ModelStore<Real> model_;
  ListStore lists_;
  gpu::Buffer<System<Real>> systems_;
  gpu::Buffer<Tally> tally_;
  gpu::Mailbox<Tally> tally_receipt_;
  bool measure_enqueued_ = false;  ///< Since the last was taken, and under the present job.
  std::optional<std::int64_t> last_measured_, next_measured_;  ///< Steps; the second is a guess.
  std::vector<std::shared_ptr<Courier<Real>>> couriers_;
  Clock<Real> clock_{};               ///< As of the last batch collected.
  std::optional<ListPlan> laid_out_;  ///< What the job's list was made for.
  std::unique_ptr<Launcher<Real>> launcher_;
  std::deque<Batch> in_flight_;
  std::vector<Batch> spare_;
};

template <class Real>
std::unique_ptr<Engine> make_engine_in(const Setting& setting, GpuDevice device) {
  gpu::use_card(device.index);
  std::size_t free = 0, total = 0;
  gpu::check(cudaMemGetInfo(&free, &total), "being queried");
  const std::size_t particles = setting.state.size();
  const double needed = static_cast<double>(particles * ParticleStore<Real>::bytes_each) +
                        ListStore::expected_bytes(setting.workload);
  if (needed > static_cast<double>(free)) {
    throw InputError(fmt::format(
        "{} particles need about {:.3g} GB on the GPU, which has {:.3g} GB free. Use a smaller "
        "system or cutoff, or --device cpu.",
        particles, needed / 1e9, static_cast<double>(free) / 1e9));
  }
  return std::make_unique<GpuEngine<Real>>(setting, device);
}

}  // namespace

std::unique_ptr<Engine> make_engine(const Setting& setting, GpuDevice device) {
  return setting.state.precision == Precision::mixed ? make_engine_in<float>(setting, device)
                                                     : make_engine_in<double>(setting, device);
}

}  // namespace warpstep::md::cuda
