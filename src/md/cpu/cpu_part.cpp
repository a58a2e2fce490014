#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "core/host_limits.hpp"
#include "md/cpu/cpu_engine.hpp"
#include "md/cpu/joint_moves.hpp"
#include "md/cpu/stepper.hpp"
#include "md/ranks/host_machine.hpp"
#include "md/ranks/machine_part.hpp"

namespace warpstep::md::cpu {
namespace {

/// With so many particles, a regrouping leaves megabytes that the steps have no use for.
constexpr std::size_t worth_returning = 16384;

/// Only the calling thread talks to other ranks, between parallel regions.
template <class Real>
class CpuPart final : public ranks::MachinePart<ranks::HostMachine, Real> {
  using Base = ranks::MachinePart<ranks::HostMachine, Real>;
  using Base::machine_, Base::ranks_, Base::territory_;
  using Record = ranks::Record<Real>;
  using Word = Vec3<Fixed<Real>>;

 public:
  CpuPart(const Setting& setting, const CpuDevice& device, parallel::Communicator& communicator)
      : Base(communicator, device.threads),
        stepper_(setting, device.target, device.threads, communicator.seat().ranks) {}

  void set_state(const Setting& setting, parallel::Message& share) override {
    stepper_.system.integrator = setting.integrator;
    stepper_.system.set_force_exponent(setting.state.force_exponent);
    stepper_.start_from(setting.state);
    territory_.take(share);
  }

  void set_interactions(const Setting& setting) override {
    is_ahead_ = false;
    stepper_.system.set_interactions(setting);
  }

  ranks::Array<Record> store() override {
    const Particles<Real>& particles = stepper_.system.particles;
    const Motion<Real>& motion = particles.motion(step_now());
    ranks::Array<Record> records = ranks::HostMachine::make<Record>(this->slots());
    machine_.for_each(particles.ghosts.end, [&, to = records.data()](std::uint32_t index) {
      if (particles.id(index) == no_particle) return;
      to[particles.id(index)] = {element(motion.coordinates, index),
                                 element(motion.velocities, index), particles.masses[index],
                                 particles.image(step_now(), index),
                                 static_cast<std::uint32_t>(particles.types[index])};
    });
    stepper_.system.particles = {{}, {}, false, {}};
    return records;
  }

  void load(const Record* records) override {
    const auto ids = [](const ranks::Indices& slots) {
      return std::span(slots.data(), slots.size());
    };
    const Real* diameters = territory_.roster().diameters.data();
    Particles<Real> particles(ids(territory_.owned()), ids(territory_.ghosts()),
                              diameters != nullptr, territory_.wiring());
    Motion<Real>& motion = particles.motion(step_now());
    machine_.for_each(particles.ghosts.end, [&](std::uint32_t index) {
      const std::uint32_t slot = particles.id(index);
      if (slot == no_particle) return;
      const auto& [at, velocity, mass, image, type] = records[slot];
      set_element(motion.coordinates, index, at);
      set_element(particles.anchors, index, at);
      set_element(motion.velocities, index, velocity);
      set_element(particles.images, index, image);
      particles.masses[index] = mass;
      particles.types[index] = type;
      if (diameters != nullptr) particles.diameters[index] = diameters[slot];
    });
    stepper_.system.set_particles(territory_.wiring(), std::move(particles));
    stepper_.fit_to_particles();
    homes_ = {};
  }

  [[nodiscard]] Vec3<std::uint32_t> travel() const override {
    const Particles<Real>& particles = stepper_.system.particles;
    const Columns<Fixed<Real>>& coordinates = particles.motion(step_now()).coordinates;
    return machine_.largest(homes_.size(), [&, homes = homes_.data()](std::uint32_t number) {
      return ranks::distance_from(homes[number], element(coordinates, particles.first + number));
    });
  }

  void refresh_ghosts() override {
    is_ahead_ = false;
    refresh(step_now(), [](auto /*move_on*/) {});
  }

  void gauge() override {
    stepper_.in_parallel(
        [this](Progress<Real>& own) { stepper_.read_gauge(own.moment, territory_.population()); });
    ranks::join(stepper_.readings, ranks_);
    stepper_.system.set_force_exponent(gauge::force_exponent(stepper_.readings));
  }

  bool make_list(const tune::Plan& plan) override {
    // Particles are sorted when they have changed hands, which is about when a sort is due.
    Progress<Real>& progress = stepper_.progress;
    const bool sorts = std::isinf(progress.wander);
    progress.farthest = 0;
    stepper_.in_parallel(
        [&](Progress<Real>& own) { stepper_.rebuild(own, stepper_.skin_of(plan)); });
    if (sorts) follow_sort();
    return true;
  }

  /// Pair forces need nothing that a step sums, so the next step's are begun while the ranks join
  /// their moves. A rank that is held up for less than that takes then holds up no other.
  void step(bool fresh) override {
    const std::int64_t step = step_now();
    if (fresh) {
      sum_own_pairs(step, [] {});
    } else if (!is_ahead_) {
      refresh(step, [&](auto move_on) { sum_own_pairs(step, move_on); });
    }
    Moves moves;
    stepper_.in_parallel([&](Progress<Real>& own) {
      stepper_.set_step_rule(own);
      stepper_.sum_forces(own.instant, stepper_.ghost_domains());
      const Moves found = stepper_.move(own.instant);
      if (omp_get_thread_num() == 0) moves = found;
    });
    Vec3<Total> ghosts_virial{};
    for (const Domain<Real>& domain : stepper_.ghost_domains()) {
      moves.blown_up = std::min(moves.blown_up, domain.unsummable);
      for (int axis = 0; axis < 3; ++axis) ghosts_virial[axis].merge(domain.virial[axis]);
    }
    moves.blown_up = territory_.name_of(moves.blown_up);

    Progress<Real>& progress = stepper_.progress;
    JointMoves joint(ranks_, moves, progress.skin, progress.instant.rule.sums,
                     stepper_.system.integrator.sums_virial() ? &ghosts_virial : nullptr);
    is_ahead_ = can_start_ahead();
    if (is_ahead_) {
      refresh(step + 1,
              [&](auto move_on) { sum_own_pairs(step + 1, [&] { move_on(), joint.move_on(); }); });
    }
    const double farthest = progress.farthest;
    moves = joint.finish();
    progress.skin = shared_skin_ = joint.thinnest_skin();
    is_ahead_ &= stepper_.arrive(progress, moves);
    stride_ = std::abs(progress.farthest - farthest);
  }

  [[nodiscard]] ranks::Standing standing() const override {
    const Progress<Real>& progress = stepper_.progress;
    return {progress.moment, stepper_.system.force_exponent, progress.stale, progress.outcome};
  }

  Measurement measure() override {
    Totals with_ghosts{};
    Measurement measurement = stepper_.measure(stepper_.progress.planned_skin, &with_ghosts);
    Totals& totals = measurement.totals;
    count_in_halves(totals.energy, with_ghosts.energy);
    for (std::size_t part = 0; part < totals.virial.size(); ++part) {
      count_in_halves(totals.virial[part], with_ghosts.virial[part]);
    }
    measurement.overlapping = territory_.name_of(measurement.overlapping);
    ranks::join(measurement, ranks_);
    halve(totals.energy);
    std::ranges::for_each(totals.virial, halve);
    return measurement;
  }

  Sighting sight(bool with_forces) override {
    return stepper_.sight(stepper_.progress.planned_skin, with_forces);
  }

  void read(State& state) override {
    this->make_room(state);
    stepper_.read(state);
  }

  [[nodiscard]] std::size_t memory() const override {
    return stepper_.memory() + territory_.memory();
  }

 private:
  [[nodiscard]] std::int64_t step_now() const { return stepper_.progress.moment.step; }

  /// With messages in the order of the particles, both ends of one walk their memory in step.
  void follow_sort() {
    const Particles<Real>& particles = stepper_.system.particles;
    const auto slots_in = [&](IndexRange range) {
      ranks::Indices slots = ranks::HostMachine::make<std::uint32_t>(range.size());
      std::copy_n(particles.ids.data() + range.begin, range.size(), slots.data());
      return slots;
    };
    homes_ = ranks::pick(machine_, territory_.homes().data(),
                         slots_in({particles.first, particles.size}));
    territory_.order_ghosts(slots_in(particles.ghosts));
    const std::uint32_t* index_of_id = particles.index_of_id.data();
    exports_ = ranks::pick(machine_, index_of_id, territory_.exports());
    ghosts_ = ranks::pick(machine_, index_of_id, territory_.ghosts());
    if (particles.count() >= worth_returning) release_free_memory();
  }

  template <class Meanwhile>
  void refresh(std::int64_t step, Meanwhile meanwhile) {
    Motion<Real>& motion = stepper_.system.particles.motion(step);
    const bool rubs = stepper_.system.integrator.friction_cutoff > 0;
    territory_.refresh(
        rubs ? 2 : 1,
        [&motion, rubs, indices = exports_.data()](std::uint32_t number, Word* words) {
          words[0] = element(motion.coordinates, indices[number]);
          if (rubs) words[1] = std::bit_cast<Word>(element(motion.velocities, indices[number]));
        },
        meanwhile,
        [&motion, rubs, indices = ghosts_.data()](std::uint32_t number, const Word* words) {
          set_element(motion.coordinates, indices[number], words[0]);
          if (rubs)
            set_element(motion.velocities, indices[number], std::bit_cast<Vec3<Real>>(words[1]));
        });
  }

  /// `move_on` is called by the calling thread, which has the first domain.
  void sum_own_pairs(std::int64_t step, const std::function<void()>& move_on) {
    FirstFailure failure;
    std::function<void()>& meanwhile = stepper_.domains().front().meanwhile;
    meanwhile = [&] { failure.attempt(move_on); };
    stepper_.in_parallel([&](Progress<Real> own) {
      own.moment.step = own.instant.step = step;
      stepper_.set_step_rule(own);
      stepper_.sum_forces(own.instant, stepper_.domains());
    });
    meanwhile = nullptr;
    failure.rethrow();
  }

  /// Whether the next step is likely to have this list, quantum and frame.
  [[nodiscard]] bool can_start_ahead() const {
    const Progress<Real>& progress = stepper_.progress;
    return !stepper_.system.integrator.deforms() && (step_now() + 1) % gauge::interval != 0 &&
           progress.farthest + 1.1 * stride_ < shared_skin_ / 2;
  }

  Stepper<Real> stepper_;
  bool is_ahead_ = false;   ///< Whether the step has its ghosts and its own pairs' forces already.
  double shared_skin_ = 0;  ///< Of the last step. Unlike a new list's, it is the same on all ranks.
  double stride_ = 0;       ///< How much the last step added to the farthest move.
  ranks::Array<ranks::Spot> homes_;  ///< Of the owned particles, once they are sorted.
  ranks::Indices exports_, ghosts_;  ///< Those of the territory, as indices of the particles.
};

}  // namespace

std::unique_ptr<ranks::Part> make_part(const Setting& setting, const CpuDevice& device,
                                       parallel::Communicator& ranks) {
  if (setting.state.precision == Precision::mixed) {
    return std::make_unique<CpuPart<float>>(setting, device, ranks);
  }
  return std::make_unique<CpuPart<double>>(setting, device, ranks);
}

}  // namespace warpstep::md::cpu
