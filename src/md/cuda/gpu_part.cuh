#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "md/cuda/card_machine.cuh"
#include "md/cuda/courier.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "md/cuda/launcher.hpp"
#include "md/cuda/list_store.hpp"
#include "md/cuda/model_store.hpp"
#include "md/cuda/part_kernels.cuh"
#include "md/cuda/particle_store.hpp"
#include "md/cuda/receipts.hpp"
#include "md/ranks/machine_part.hpp"

namespace warpstep::md::cuda {

/// The card sums, moves, sorts and packs, and tells the baths. The host carries each step's report
/// to the other ranks. The members that hold a lambda for the card are public because CUDA asks
/// that.
template <class Real>
class GpuPart final : public ranks::MachinePart<CardMachine, Real> {
  using Base = ranks::MachinePart<CardMachine, Real>;
  using Base::machine_;
  using Base::ranks_;
  using Base::territory_;

 public:
  using Record = ranks::Record<Real>;
  using Word = Vec3<Fixed<Real>>;

  GpuPart(const Setting& setting, int card, parallel::Communicator& communicator)
      : Base(communicator, card, communicator.takes_device_memory()),
        card_(card),
        gpu_(tune::query_gpu(card)),
        stream_(machine_.stream()),
        model_(stream_, setting, job_),
        lists_(stream_, setting, Tiering(setting.pairs, setting.workload)),
        system_(stream_, 1),
        tally_(stream_, 1) {
    job_.system = system_.data();
    model_.set_numbers(setting, job_);
    job_.list.max_cutoff = setting.pairs.max_cutoff;
  }

  /// Kernels may still be using the memory.
  ~GpuPart() override { cudaStreamSynchronize(stream_.get()); }

  void set_state(const Setting& setting, parallel::Message& share) override {
    model_.set_integrator(setting, job_);
    clock_ = starting_clock<Real>(setting.state);
    territory_.take(share);
  }

  void set_interactions(const Setting& setting) override {
    model_.set_numbers(setting, job_);
    if (lists_.retarget(stream_, Tiering(setting.pairs, setting.workload))) plan_.reset();
    job_.list.max_cutoff = setting.pairs.max_cutoff;
    // A spline may now have more pieces to keep in shared memory.
    if (plan_) shape_launches(Launcher<Real>(job_, *plan_, gpu_));
    upload_system();
  }

  ranks::Array<Record> store() override {
    ranks::Array<Record> records = machine_.template make<Record>(this->slots());
    Record* to = records.data();
    const Point<Real>*points = present_points(), *anchors = job_.particles.anchors;
    const Motion<Real>* motions = present_motions();
    const Identity* identities = present_identities();
    machine_.for_each(records.size(), [=] __device__(std::uint32_t place) {
      Identity identity = identities[place];
      count_images(identity, anchors[place], points[place]);
      to[identity.id] = {points[place].at, motions[place].velocity, motions[place].mass,
                         identity.image, static_cast<std::uint32_t>(points[place].type)};
    });
    return records;
  }

  void load(const Record* records) override {
    const Real* diameters = territory_.roster().diameters.data();
    particles_.resize(stream_, this->slots(), diameters != nullptr, job_.integrator);
    const Particles<Real> particles = job_.particles = particles_.view();
    job_.wiring = territory_.wiring();
    machine_.for_each(particles.count, [=] __device__(std::uint32_t slot) {
      const Record record = records[slot];
      const Point<Real> point{record.at, static_cast<std::int32_t>(record.type)};
      particles.points[0][slot] = particles.anchors[slot] = point;
      particles.motions[0][slot] = {record.velocity, record.mass};
      particles.identities[0][slot] = {record.image, slot};
      particles.places[slot] = slot;
      if (diameters != nullptr) particles.diameters[0][slot] = diameters[slot];
    });
    territory_.order_ghosts(ranks::pick(machine_, particles.places, territory_.ghosts()));
    lists_.resize(stream_, particles.count);
    plan_.reset();
    clock_.side = clock_.identity_side = 0;
    upload_system();
    locate_ghosts();
  }

  [[nodiscard]] Vec3<std::uint32_t> travel() const override {
    const Point<Real>* points = present_points();
    const Identity* identities = present_identities();
    const ranks::Spot* homes = territory_.homes().data();
    return machine_.largest(job_.particles.count, [=] __device__(std::uint32_t place) {
      return ranks::distance_from(homes[identities[place].id], points[place].at);
    });
  }

  void refresh_ghosts() override { refresh(false); }

  void gauge() override {
    const auto stride = static_cast<std::uint32_t>(gauge::stride(territory_.population()));
    const auto blocks = static_cast<unsigned>(gpu_.multiprocessors);
    stream_.launch({address_of(gauge_part<Real>), blocks, 256, true}, job_, own_seats(), stride);
    gauge::Readings readings = system_.download(stream_, 1)[0].readings;
    ranks::join(readings, ranks_);
    clock_.set_force_exponent(gauge::force_exponent(readings));
    clock_.gauge_due = false;
    upload_system();
  }

  bool make_list(const tune::Plan& wanted) override {
    GpuPlan plan = to_gpu_plan(wanted);
    // Only the making of a list checks that the ghosts still serve, and it keeps to the skin.
    if (plan.list.method == ListMethod::none) plan.list.method = ListMethod::all_pairs;
    plan.list.audits = false;
    plan.persistent = true;
    try {
      while (!builds_list(plan)) continue;
    } catch (const gpu::DoesNotFit&) {
      plan_.reset();
    }
    locate_ghosts();
    if (plan_) sort_tiles();
    return ranks_.on_all(plan_.has_value());
  }

  void step(bool fresh) override {
    fresh ? launch_pass(Duty::inner) : refresh(true);
    launch_pass(Duty::border);
    if (move_) stream_.launch(*move_, job_, own_seats());
    Report& report = *report_.address();
    gpu::copy_to_host(stream_, &system_.data()->reports[clock_.report], std::span(&report, 1));
    stream_.wait();
    join(report);
    settle_clock(&report);
  }

  [[nodiscard]] ranks::Standing standing() const override {
    return {clock_.now, clock_.force_exponent, clock_.stale, outcome_of(clock_, {})};
  }

  Measurement measure() override {
    Look<Real> look = model_.look(clock_.now.frame);
    look.tally = tally_.data();
    look.receipt = tally_receipt_.address();
    stream_.launch(look_, job_, look, own_seats());
    stream_.wait();
    Measurement measurement = to_measurement(*look.receipt, clock_.force_exponent);
    measurement.overlapping = territory_.name_of(measurement.overlapping);
    ranks::join(measurement, ranks_);
    return measurement;
  }

  Sighting sight(bool with_forces) override {
    Courier<Real> courier(card_, job_.particles.count);
    Look<Real> look = model_.look(clock_.now.frame);
    courier.request(stream_, look, with_forces);
    stream_.launch(look_, job_, look, own_seats());
    courier.send(stream_);
    return courier.receive();
  }

  void read(State& state) override {
    this->make_room(state);
    particles_.read(stream_, clock_, job_.wiring, state);
  }

  [[nodiscard]] std::size_t memory() const override {
    return particles_.bytes() + lists_.bytes() + territory_.memory();
  }

  /// After a sort.
  void locate_ghosts() {
    exports_ = ranks::pick(machine_, job_.particles.places, territory_.exports());
    ghosts_ = ranks::pick(machine_, job_.particles.places, territory_.ghosts());
    duties_ = machine_.template make<Duty>(job_.particles.count);
    stream_.zero(duties_.data(), duties_.bytes());
    Duty* duties = duties_.data();
    // Whoever is near a ghost, or linked to one, is a ghost of that one's rank.
    for (const Duty duty : {Duty::border, Duty::ghost}) {
      const ranks::Indices& chosen = duty == Duty::ghost ? ghosts_ : exports_;
      const std::uint32_t* places = chosen.data();
      machine_.for_each(chosen.size(),
                        [=] __device__(std::uint32_t number) { duties[places[number]] = duty; });
    }
  }

  /// A tile has the duty of a border if any of its particles has, and of a ghost if all have.
  void sort_tiles() {
    const std::uint32_t count = job_.particles.count,
                        size = warp_size >> job_.list.tiers[0].lane_bits;
    tiles_ = ranks::count_to(machine_, (count + size - 1) / size);
    ranks::Indices of_tiles = machine_.template make<std::uint32_t>(tiles_.size());
    std::uint32_t* to = of_tiles.data();
    const Duty* duties = duties_.data();
    machine_.for_each(tiles_.size(), [=] __device__(std::uint32_t tile) {
      Duty duty = Duty::ghost;
      for (std::uint32_t place = tile * size; place < min(count, (tile + 1) * size); ++place) {
        if (duty != Duty::border && duties[place] != Duty::ghost) duty = duties[place];
      }
      to[tile] = static_cast<std::uint32_t>(duty);
    });
    tile_starts_ =
        ranks::group_by(machine_, std::move(of_tiles), tiles_, static_cast<int>(Duty::ghost) + 1);
  }

  void refresh(bool with_first_pass) {
    Point<Real>* points = present_points();
    Motion<Real>* motions = present_motions();
    const Point<Real>* anchors = job_.particles.anchors;
    const std::uint32_t *exports = exports_.data(), *ghosts = ghosts_.data();
    const bool rubs = job_.integrator.friction_cutoff > 0;
    territory_.refresh(
        rubs ? 2 : 1,
        [=] __device__(std::uint32_t number, Word * words) {
          words[0] = points[exports[number]].at;
          if (rubs) words[1] = physics::same_bits<Word>(motions[exports[number]].velocity);
        },
        [&](auto /*move_on*/) {
          if (with_first_pass) launch_pass(Duty::inner);
        },
        [=] __device__(std::uint32_t number, const Word* words) {
          const std::uint32_t place = ghosts[number];
          points[place] = {words[0], anchors[place].type};
          if (rubs) motions[place].velocity = physics::same_bits<Vec3<Real>>(words[1]);
        });
  }

 private:
  [[nodiscard]] Point<Real>* present_points() const { return job_.particles.points[clock_.side]; }
  [[nodiscard]] Motion<Real>* present_motions() const {
    return job_.particles.motions[clock_.side];
  }
  [[nodiscard]] const Identity* present_identities() const {
    return job_.particles.identities[clock_.identity_side];
  }
  [[nodiscard]] OwnSeats own_seats() const { return {duties_.data()}; }

  void upload_system() {
    const System<Real> system = system_at(clock_, job_.integrator);
    system_.upload(stream_, {&system, 1});
    settle_clock(nullptr);
  }

  void settle_clock(const Report* report) {
    stream_.launch({address_of(settle<Real>), 1, 128}, job_, report, receipt_.address());
    stream_.wait();
    clock_ = *receipt_.address();
  }

  /// False if the list overflowed, and the next will have room. No other rank need know.
  bool builds_list(const GpuPlan& plan) {
    if (plan_ != plan) job_.list = lists_.lay_out(stream_, plan.list, job_.wiring.exclusions);
    Launcher<Real> launcher(job_, plan, gpu_);
    if (std::exchange(plan_, plan) != plan) shape_launches(launcher);
    launcher.enqueue_steps(stream_, 0, receipt_.address());
    stream_.wait();
    clock_ = *receipt_.address();
    if (clock_.halt == Halt::running) return true;
    lists_.learn_overflow(stream_, clock_.list);
    plan_.reset();
    clock_.halt = Halt::running;
    upload_system();
    return false;
  }

  void shape_launches(const Launcher<Real>& launcher) {
    const Loop loop = job_.integrator.plain ? job_.pairs.loop : Loop::general;
    const void* fused = loop == Loop::single    ? address_of(fused_pass<Real, Loop::single>)
                        : loop == Loop::mixture ? address_of(fused_pass<Real, Loop::mixture>)
                                                : nullptr;
    pass_ = launcher.pass_shape(fused != nullptr ? fused : address_of(staged_pass<Real>));
    move_ = fused != nullptr ? std::nullopt
                             : std::optional(launcher.pass_shape(address_of(move_part<Real>)));
    look_ = launcher.look_shape(address_of(look_at_part<Real>));
  }

  /// Of the tiles of one duty.
  void launch_pass(Duty duty) {
    const std::uint32_t* starts = &tile_starts_[static_cast<std::size_t>(duty)];
    stream_.launch(pass_, job_,
                   Pass{own_seats(), tiles_.data() + starts[0], starts[1] - starts[0]});
  }

  /// Makes one rank's report that of all.
  void join(Report& report) {
    Alarms& alarms = report.alarms;
    std::array<std::int64_t, 4> most = {alarms.strays, alarms.outgrown,
                                        ~territory_.name_of(~alarms.blown_up_complement),
                                        alarms.travel2};
    ranks_.reduce(most, parallel::Reduction::max);
    const auto narrow = [&](int alarm) { return static_cast<std::uint32_t>(most[alarm]); };
    alarms = {narrow(0), narrow(1), narrow(2), narrow(3)};
    const std::size_t sums = std::bit_width(job_.integrator.sums_at(clock_.now.step));
    if (sums == 0) return;
    ranks_.reduce(ranks::digits_of(std::span(report.sums).first(sums)), parallel::Reduction::sum);
  }

  int card_;
  tune::GpuDescription gpu_;
  gpu::Stream& stream_;
  Job<Real> job_{};
  ParticleStore<Real> particles_;
  ModelStore<Real> model_;
  ListStore lists_;
  gpu::Buffer<System<Real>> system_;
  gpu::Buffer<Tally> tally_;
  gpu::Mailbox<Tally> tally_receipt_;
  gpu::Mailbox<Report> report_;
  gpu::Mailbox<Clock<Real>> receipt_;
  Clock<Real> clock_{};

  std::optional<GpuPlan> plan_;  ///< That the job's list and the launches were made for.
  gpu::Launch pass_, look_;
  std::optional<gpu::Launch> move_;  ///< Unless the passes move their own particles.
  ranks::Indices exports_, ghosts_;  ///< Those of the territory, as places of the particles.
  ranks::Array<Duty> duties_;
  ranks::Indices tiles_;  ///< By their duty.
  std::vector<std::uint32_t> tile_starts_;
};

template <class Real>
std::unique_ptr<ranks::Part> make_part_in(const Setting& setting, int card,
                                          parallel::Communicator& communicator) {
  gpu::use_card(card);
  return std::make_unique<GpuPart<Real>>(setting, card, communicator);
}

}  // namespace warpstep::md::cuda
