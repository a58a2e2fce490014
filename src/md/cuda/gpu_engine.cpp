#include "md/cuda/gpu_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "gpu/buffer.hpp"
#include "gpu/survey.hpp"
#include "md/cuda/convoy_track.hpp"
#include "md/cuda/list_store.hpp"
#include "md/cuda/model_store.hpp"
#include "md/cuda/own_track.hpp"
#include "md/cuda/particle_store.hpp"
#include "md/cuda/receipts.hpp"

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

/// The card decides everything within a batch. The host learns what happened from the batch's
/// receipt, and steps in only when a list has overflowed.
template <class Real>
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Setting& setting, GpuDevice device, std::unique_ptr<Track<Real>> track)
      : card_(device.index),
        track_(std::move(track)),
        queue_(track_->queue()),
        particles_(queue_, setting),
        model_(queue_, setting, job_),
        lists_(queue_, setting, Tiering(setting.state, setting.pairs)),
        system_(queue_, 1),
        tally_(queue_, 1) {
    job_.system = system_.data();
    model_.set_numbers(setting, job_);
    start_from(setting.state, setting.state.step == setting.state.stage_start);
  }

  GpuEngine(const GpuEngine&) = delete;
  GpuEngine& operator=(const GpuEngine&) = delete;
  /// Kernels may still be using the memory.
  ~GpuEngine() override {
    try {
      queue_.wait();
    } catch (const std::exception&) {
      return;  // They have ended all the same.
    }
  }

  void advance(std::int64_t steps, const tune::Plan& plan) override {
    // Measurements come at regular steps, and one that is queued behind its batch starts without
    // waiting for the host. It needs the frame, and changes nothing if it goes unused.
    std::int64_t last_step = clock_.now.step + steps;
    for (const Batch& batch : in_flight_) last_step += batch.steps;
    enqueue(steps, to_gpu_plan(plan),
            steps > 0 && last_step == next_measured_ && !job_.integrator.deforms());
  }

  std::optional<Outcome> collect(bool wait) override {
    if (in_flight_.empty()) return std::nullopt;
    const Batch batch = in_flight_.front();
    const auto arrival = batch.launched ? track_->collect(wait) : std::nullopt;
    if (batch.launched && !arrival) return std::nullopt;
    in_flight_.pop_front();
    tune::Cost cost{.failed = !batch.launched && !batch.overtaken};
    if (arrival && !batch.overtaken) {
      const Clock<Real> before = std::exchange(clock_, arrival->clock);
      cost = cost_between(before, clock_, arrival->seconds);
      if (clock_.halt == Halt::list_overflow) recover_from_overflow();
    }
    return outcome_of(clock_, cost);
  }

  Measurement measure(const tune::Plan& plan) override {
    prepare(to_gpu_plan(plan));
    const std::int64_t step = clock_.now.step;
    const Tally& tally = *track_->tally_receipt();
    if (measure_enqueued_) queue_.wait();
    if (!measure_enqueued_ || tally.step != step) {
      track_->enqueue_look(measuring_look());
      queue_.wait();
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
    particles_.read(queue_, clock_, job_.wiring, state);
  }

  std::function<Sighting()> sight(const tune::Plan& plan, bool with_forces) override {
    prepare(to_gpu_plan(plan));
    return track_->sight(model_.look(clock_.now.frame), with_forces);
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
  struct Batch {
    std::int64_t steps = 0;
    bool launched = false;
    bool overtaken = false;  ///< By an overflow of the list, so that it did nothing.
  };

  /// The least memory that a list can take.
  static constexpr GpuPlan leanest_plan{{ListMethod::binned, 0, false, 0, 0}, 256, true};

  void start_from(const State& state, bool gauge_due) {
    particles_.write(queue_, state);
    const Ledger ledger = clock_.ledger;
    clock_ = starting_clock<Real>(state);
    clock_.gauge_due = gauge_due;
    clock_.ledger = ledger;
    upload_system();
  }

  void upload_system() {
    const System<Real> system = system_at(clock_, job_.integrator);
    system_.upload(queue_, {&system, 1});
  }

  /// The job has changed, and its list may have too.
  void retarget(const Setting& setting) {
    adopted_.reset();
    last_measured_.reset();
    next_measured_.reset();
    measure_enqueued_ = false;
    if (lists_.retarget(queue_, setting)) laid_out_.reset();
  }

  void enqueue(std::int64_t steps, const GpuPlan& plan, bool then_measure) {
    gpu::use_card(card_);
    Batch batch{.steps = steps};
    try {
      adopt(plan);
      track_->enqueue_steps(steps, then_measure ? std::optional(measuring_look()) : std::nullopt);
      measure_enqueued_ |= then_measure;
      batch.launched = true;
    } catch (const gpu::DoesNotFit& error) {
      misfit_ = error.what();
      forget_plan();
    }
    in_flight_.push_back(batch);
  }

  [[nodiscard]] Look<Real> measuring_look() const {
    Look<Real> look = model_.look(clock_.now.frame);
    look.tally = tally_.data();
    look.receipt = track_->tally_receipt();
    return look;
  }

  void adopt(const GpuPlan& plan) {
    if (adopted_ == plan) return;
    if (laid_out_ != plan.list) {
      job_.list = lists_.lay_out(queue_, plan.list, job_.wiring.exclusions);
      laid_out_ = plan.list;
    }
    job_.particles = particles_.view();
    track_->adopt(job_, plan);
    adopted_ = plan;
  }

  void forget_plan() {
    adopted_.reset();
    laid_out_.reset();
  }

  /// No step was made with the list that overflowed, and the batches behind it did nothing.
  void recover_from_overflow() {
    lists_.learn_overflow(queue_, clock_.list);
    for (Batch& batch : in_flight_) batch.overtaken = true;
    forget_plan();
    measure_enqueued_ = false;
    clock_.halt = Halt::running;
    upload_system();
  }

  /// Leaves the quantum, a list and the track ready: the plan's if it fits, since any gives the
  /// same bits.
  void prepare(GpuPlan plan) {
    gpu::use_card(card_);
    while (laid_out_ != plan.list || clock_.list.key != job_.list.key) {
      enqueue(0, plan, false);
      if (collect(true).value_or(Outcome{}).cost.failed &&
          std::exchange(plan, leanest_plan) == leanest_plan) {
        throw RunError(fmt::format(
            "Not even the shortest neighbour list of {} particles fits on the {}. {} Use a smaller "
            "system or cutoff, a card with fewer jobs on it, or --device cpu.",
            particles_.view().count, tune::query_gpu(card_).name, misfit_));
      }
    }
    adopt(plan);
  }

  int card_;
  std::unique_ptr<Track<Real>> track_;
  gpu::Queue& queue_;
  Job<Real> job_{};
  ParticleStore<Real> particles_;
  ModelStore<Real> model_;
  ListStore lists_;
  gpu::Buffer<System<Real>> system_;
  gpu::Buffer<Tally> tally_;
  bool measure_enqueued_ = false;  ///< Since the last was taken, and under the present job.
  std::optional<std::int64_t> last_measured_, next_measured_;  ///< Steps; the second is a guess.
  Clock<Real> clock_{};                                        ///< As of the last batch collected.
  std::optional<ListPlan> laid_out_;  ///< What the job's list was made for.
  std::optional<GpuPlan> adopted_;    ///< By the track, for the present job.
  std::deque<Batch> in_flight_;
  std::string misfit_;  ///< Why the last plan that failed did.
};

/// Returns what `make` makes. Throws InputError if the card has no room for the workload.
template <class Real, class Make>
auto make_if_it_fits(const Workload& workload, GpuDevice device, bool in_convoy, Make make) {
  gpu::use_card(device.index);
  const double needed = static_cast<double>(workload.particles) * ParticleStore<Real>::bytes_each +
                        ListStore::least_bytes(workload);
  const auto free = [&] { return static_cast<double>(gpu::free_memory(device.index)); };
  const auto refusal = [&] {
    return InputError(fmt::format(
        "{} particles need at least {:.3g} GB on the GPU, which has {:.3g} GB free. Use a smaller "
        "system or cutoff, a card with fewer jobs on it, or --device cpu.",
        workload.particles, needed / 1e9, free() / 1e9));
  };
  try {
    // A convoy keeps memory that the card counts as taken.
    const auto whole = static_cast<double>(tune::query_gpu(device.index).memory);
    if (needed > (in_convoy ? whole : free())) throw refusal();
    return make();
  } catch (const gpu::DoesNotFit&) {
    throw refusal();
  }
}

template <class Real>
std::unique_ptr<Engine> make_engine_in(const Setting& setting, GpuDevice device, Convoy* convoy) {
  return make_if_it_fits<Real>(setting.workload, device, convoy != nullptr, [&] {
    const std::size_t particles = setting.state.size();
    std::unique_ptr<Track<Real>> track;
    if (convoy != nullptr) {
      track = std::make_unique<ConvoyTrack<Real>>(device.index, particles, *convoy);
    } else {
      track = std::make_unique<OwnTrack<Real>>(device.index, particles);
    }
    return std::make_unique<GpuEngine<Real>>(setting, device, std::move(track));
  });
}

template <class Real>
std::unique_ptr<ranks::Part> make_part_if_it_fits(const Setting& setting, GpuDevice device,
                                                  parallel::Communicator& ranks) {
  return make_if_it_fits<Real>(setting.workload, device, false,
                               [&] { return make_part_in<Real>(setting, device.index, ranks); });
}

}  // namespace

std::unique_ptr<Engine> make_engine(const Setting& setting, GpuDevice device, Convoy* convoy) {
  return setting.state.precision == Precision::mixed
             ? make_engine_in<float>(setting, device, convoy)
             : make_engine_in<double>(setting, device, convoy);
}

std::unique_ptr<ranks::Part> make_part(const Setting& setting, GpuDevice device,
                                       parallel::Communicator& ranks) {
  return setting.state.precision == Precision::mixed
             ? make_part_if_it_fits<float>(setting, device, ranks)
             : make_part_if_it_fits<double>(setting, device, ranks);
}

std::shared_ptr<gpu::Dispatcher> make_dispatcher(GpuDevice device) {
  return std::make_shared<gpu::Dispatcher>(device.index);
}

}  // namespace warpstep::md::cuda
