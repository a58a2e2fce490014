#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>

#include "ensemble/job.hpp"
#include "ensemble/physics.hpp"
#include "ensemble/record.hpp"

/// A system's life between errands: what its rules do to it, and which queue it joins. This is
/// scalar code on one record, for the host and for one thread of a card.
namespace warpstep::ensemble::physics {

/// Times G, from the bodies as last seen.
WARPSTEP_APART double energy_of(Record record, const Job& job) {
  double energy = 0;
  for (int i = 0; i < record.size(); ++i) energy += energy_share(record, i, job.gravity, job);
  return energy;
}

WARPSTEP_INLINE bool is_seen_finite(Record record) {
  double sum = 0;
  for (int i = 0; i < record.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      sum += record[i].seen.position[axis] + record[i].seen.velocity[axis];
  }
  return is_finite(sum);
}

/// A body as last seen, in the user's frame and direction of time.
WARPSTEP_INLINE Motion<double> in_users_frame(Record record, int row) {
  const Ledger& ledger = record.ledger();
  Motion<double> centre = ledger.centre;
  centre.position = fma(ledger.seen_time, centre.velocity, centre.position);
  const Motion<double> motion = centre + record[row].seen;
  return {motion.position, record.terms().direction * motion.velocity};
}

/// Has the integrator start from the bodies as last seen, about their present barycentre.
WARPSTEP_APART void restart(Record record, const Job& job) {
  Ledger& ledger = record.ledger();
  double mass = 0;
  for (int i = 0; i < record.size(); ++i) mass += record[i].mass;
  Motion<double> shift = at_rest<double>();
  for (int i = 0; i < record.size() && mass > 0; ++i) {
    shift = fma(record[i].mass / mass, record[i].seen, shift);
  }
  for (int i = 0; i < record.size(); ++i) {
    Body& body = record[i];
    body.seen = body.seen - shift;
    const bool has_hill = job.close_encounter.on && record[0].mass > 0;
    body.hill = has_hill ? std::cbrt(body.mass / (3 * record[0].mass)) : 0;
    if (job.layout.sky != 0) record.sky(i).rate = 0;
  }
  shift.position = fnma(ledger.seen_time, shift.velocity, shift.position);
  ledger.centre = ledger.centre + shift;

  Clock<double>& clock = record.clock();
  record.terms().since = clock.elapsed = ledger.seen_time;
  clock.elapsed_error = 0;
  if (record.size() < 2 || mass == 0) clock.step = record.terms().duration;
  ledger.need = Need::start;
}

/// Two rows, or one row twice.
struct Culprits {
  int later, earlier;
};

WARPSTEP_INLINE Culprits quickest_pair(Record record, const Job& job) {
  Culprits pair{0, 0};
  double quickest = -1;
  for (int i = 1; i < record.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      const double mass = job.gravity * (record[i].mass + record[j].mass);
      const double rate = quickness(record[i].seen - record[j].seen, mass);
      if (rate <= quickest) continue;
      quickest = rate;
      pair = {i, j};
    }
  }
  return pair;
}

WARPSTEP_INLINE Action action_for(Reason reason, const Job& job) {
  if (reason == Reason::collision) return job.collision.action;
  if (reason == Reason::close_encounter) return job.close_encounter.action;
  if (reason == Reason::ejection) return job.ejection.action;
  return reason == Reason::crossing ? job.crossing.action : Action::stop;
}

WARPSTEP_INLINE void absorb(Body& body, const Body& other) {
  const auto cube = [](double radius) { return radius * radius * radius; };
  body.mass += other.mass;
  body.seen = fma(other.mass / body.mass, other.seen - body.seen, body.seen);
  body.radius = std::cbrt(cube(body.radius) + cube(other.radius));
}

/// Stops a system that cannot go on, through the fault of no body that can be named.
WARPSTEP_INLINE Note abandon(Record record) {
  Ledger& ledger = record.ledger();
  ledger.reason = Reason::blow_up;
  ledger.need = Need::nothing;
  return {.reason = Reason::blow_up, .time = ledger.seen_time};
}

/// Applies a rule to the bodies as last seen, and says what it did.
WARPSTEP_APART Note apply_rule(Record record, const Job& job, Reason reason, Culprits rows) {
  Ledger& ledger = record.ledger();
  // The star of `wh` must stay, even if mergers have made a planet heavier.
  const bool anchored = job.method == Method::wh && rows.earlier == 0;
  const Body& later = record[rows.later];
  const Body& earlier = record[rows.earlier];
  const bool later_goes = anchored || (later.mass == earlier.mass ? later.number > earlier.number
                                                                  : later.mass < earlier.mass);
  const int victim = later_goes ? rows.later : rows.earlier;
  const int survivor = later_goes ? rows.earlier : rows.later;
  const bool names_bodies = reason != Reason::energy_error;
  const bool massless = names_bodies && record[victim].mass == 0;

  Note note{.reason = reason,
            .action = massless ? Action::remove : action_for(reason, job),
            .time = ledger.seen_time};
  if (names_bodies) note.body = static_cast<std::int8_t>(record[victim].number);
  if (survivor != victim) note.other = static_cast<std::int8_t>(record[survivor].number);
  if (note.action == Action::stop) {
    ledger.reason = reason;
    ledger.need = Need::nothing;
    return note;
  }

  const double energy = energy_of(record, job);
  if (note.action == Action::merge) absorb(record[survivor], record[victim]);
  record[victim].seen = in_users_frame(record, victim);
  record.retire(victim);
  record.clock().audit_time = -infinity;  // Slow progress may have been this body's fault.
  // The others never felt a massless body, and take the same step again without it.
  if (massless && record.size() > 1) return note;
  restart(record, job);
  record.terms().energy += energy_of(record, job) - energy;
  if (record.size() == 0) ledger.need = Need::nothing;
  return note;
}

/// Returns the count before the addition.
template <class Count>
WARPSTEP_INLINE Count count_up(Count& counter, Count amount = 1) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(Count) == 8, unsigned long long, unsigned>;
  return atomicAdd(reinterpret_cast<Native*>(&counter), Native{amount});
#else
  return std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// Returns whether there was room.
WARPSTEP_INLINE bool post(const Store& store, std::uint32_t index, Note note) {
  const std::uint32_t place = count_up(store.tally->notes);
  note.record = index;
  if (place < store.note_room) store.notes[place] = note;
  return place < store.note_room;
}

WARPSTEP_INLINE Record record_in(const Store& store, const Job& job, std::uint32_t index) {
  return {store.records + store.offsets[index], job.layout};
}

WARPSTEP_APART bool post_finding(const Store& store, const Job& job, std::uint32_t index,
                                 Note note) {
  note.body = static_cast<std::int8_t>(record_in(store, job, index)[note.body].number);
  return post(store, index, note);
}

/// After a look at a system that had parked. There is always room for its one event.
WARPSTEP_APART void settle(const Store& store, const Job& job, Span aim, std::uint32_t index) {
  const Record record = record_in(store, job, index);
  const Terms<double>& terms = record.terms();
  Clock<double>& clock = record.clock();
  Ledger& ledger = record.ledger();
  const int cause = static_cast<int>(clock.cause);
  clock.cause = no_cause;
  auto reason = static_cast<Reason>(cause / (max_bodies * max_bodies));
  Culprits rows{cause / max_bodies % max_bodies, cause % max_bodies};

  if (reason == Reason::none) {
    ledger.seen_time = aim_of(terms, aim);
    ledger.need = ledger.seen_time < terms.duration ? Need::aim : Need::nothing;
    if (ledger.need == Need::aim) return;
    // The look was the last step, unless the one before it ended there.
    if (clock.horizon > (job.method == Method::wh ? 0.500001 : 0.000001) * clock.step)
      ++clock.steps;
    const Limit& limit = job.energy_error;
    if (limit.on &&
        abs(energy_of(record, job) - terms.energy) > limit.threshold * terms.energy_scale) {
      reason = Reason::energy_error;
    }
  } else {
    ledger.seen_time = min(max(terms.since, time_after(clock, clock.horizon)), terms.duration);
    ledger.need = Need::run;
  }
  if (!is_seen_finite(record)) {
    post(store, index, abandon(record));
  } else if (reason != Reason::none) {
    if (reason == Reason::blow_up) rows = quickest_pair(record, job);
    post(store, index, apply_rule(record, job, reason, rows));
  }
}

/// Ends an errand to a system, whose record has been written. `may_look` is false in a kernel whose
/// errands are all runs.
template <bool may_look = true>
WARPSTEP_INLINE void dismiss(const Store& store, const Job& job, const Errand& errand,
                             std::uint32_t index) {
  const Record record = record_in(store, job, index);
  const Clock<double>& clock = record.clock();
  Ledger& ledger = record.ledger();
  if (errand.glance) {
    ledger.seen_time =
        min(max(record.terms().since, time_after(clock, clock.horizon)), record.terms().duration);
    return;
  }
  if (may_look && errand.need == Need::look) {
    settle(store, job, errand.aim, index);
  } else {
    ledger.need = clock.cause == no_cause ? Need::run : Need::look;
  }

  Tally& tally = *store.tally;
  if (clock.steps > ledger.counted_steps) {
    count_up(tally.steps, static_cast<std::uint64_t>(clock.steps - ledger.counted_steps));
    ledger.counted_steps = clock.steps;
  }
  if (ledger.need == Need::nothing) {
    count_up(ledger.reason == Reason::none ? tally.finished : tally.stopped);
    return;
  }
  const int queue = errand.queue_for[static_cast<int>(ledger.need)];
  store.bin(queue, ledger.bodies)[count_up(tally.queued[queue][ledger.bodies])] = index;
}

}  // namespace warpstep::ensemble::physics
