#include "grape6/caller.hpp"

#include <g6lib.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpstep::test {
namespace {

/// Only g6_open_ may read the device number, so the other calls get one that does not exist.
int rank = 37;

double (*rows(std::vector<Triple>& triples))[3] {
  return reinterpret_cast<double(*)[3]>(triples.data());
}

Triple minus(Triple a, Triple b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
double dot(Triple a, Triple b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double norm(Triple a) { return std::hypot(a[0], a[1], a[2]); }

}  // namespace

int Caller::open(int device) { return g6_open_(&device); }

void Caller::close() {
  EXPECT_EQ(g6_close_(&rank), 0);
  *this = {};
}

void Caller::set_time(double time) {
  EXPECT_EQ(g6_set_ti_(&rank, &time), 0);
  fresh_time_ = time;
}

int Caller::write(int address, JParticle particle) {
  auto& [id, mass, x, v, a2, j6, time] = particle;
  double step = 0.125;
  Triple k18 = {1e9, 1e9, 1e9};
  const int written = g6_set_j_particle_(&rank, &address, &id, &time, &step, &mass, k18.data(),
                                         j6.data(), a2.data(), v.data(), x.data());
  if (written == 0) queue_.push_back({address, particle});
  return written;
}

void Caller::write_all(const std::vector<JParticle>& particles) {
  int address = 0;
  for (const JParticle& particle : particles) ASSERT_EQ(write(address++, particle), 0);
}

void Caller::first_half(int nj, const std::vector<IParticle>& targets, double eps2) {
  int ni = static_cast<int>(targets.size());
  std::vector<int> ids;
  std::vector<Triple> x, v, hints(ni);
  std::vector<double> h2;
  for (const IParticle& target : targets) {
    ids.push_back(target.id);
    x.push_back(target.x);
    v.push_back(target.v);
    h2.push_back(target.h2);
  }
  pot_.assign(ni, 7);
  g6calc_firsthalf_(&rank, &nj, &ni, ids.data(), rows(x), rows(v), rows(hints), rows(hints),
                    pot_.data(), &eps2, h2.data());

  for (const auto& [address, particle] : queue_) {
    if (address >= std::ssize(slots_)) slots_.resize(address + 1);
    slots_[address] = {particle, particle.x, particle.v};
  }
  queue_.clear();
  sources_.clear();
  for (int address = 0; address < nj && address < std::ssize(slots_); ++address) {
    Slot& slot = slots_[address];
    const JParticle& p = slot.stored;
    for (int k = 0; fresh_time_ && k < 3; ++k) {
      const double d = *fresh_time_ - p.time;
      slot.x[k] = p.x[k] + (p.v[k] * d + p.a2[k] * d * d + p.j6[k] * d * d * d);
      slot.v[k] = p.v[k] + (2 * p.a2[k] * d + 3 * p.j6[k] * d * d);
    }
    if (p.mass > test_particle_mass) sources_.push_back({slot.x, slot.v, p.mass, p.id});
  }
  fresh_time_.reset();
  targets_ = targets;
  eps2_ = eps2;
}

std::vector<Result> Caller::last_half(bool with_neighbors, std::optional<int> ni) {
  int count = ni.value_or(static_cast<int>(targets_.size()));
  std::vector<Triple> acc(count, {7, 7, 7}), jerk = acc;
  std::vector<int> nn(count, with_neighbors ? 7 : -1);
  pot_.resize(count, 7);
  status = with_neighbors
               ? g6calc_lasthalf2_(&rank, nullptr, &count, nullptr, nullptr, nullptr, nullptr,
                                   nullptr, rows(acc), rows(jerk), pot_.data(), nn.data())
               : g6calc_lasthalf_(&rank, nullptr, &count, nullptr, nullptr, nullptr, nullptr,
                                  nullptr, rows(acc), rows(jerk), pot_.data());
  std::vector<Result> results(count);
  for (int i = 0; i < count; ++i) results[i] = {acc[i], jerk[i], pot_[i], nn[i]};
  return results;
}

std::vector<int> Caller::neighbors(int pipe) {
  int room = static_cast<int>(sources_.size()) + 1;
  int length = 0;
  std::vector<int> list(room);
  EXPECT_EQ(g6_read_neighbour_list_(&rank), 0);
  EXPECT_EQ(g6_get_neighbour_list_(&rank, &pipe, &room, &length, list.data()), 0);
  list.resize(length);
  return list;
}

void Caller::expect_plain_forces(bool with_neighbors) {
  const std::vector<Result> results = last_half(with_neighbors);
  ASSERT_EQ(status, 0);
  for (int pipe = 0; pipe < std::ssize(results); ++pipe) {
    const Result& found = results[pipe];
    const auto [expected, acc_scale, jerk_scale] = plain_sum(pipe);
    ASSERT_LE(norm(minus(found.acc, expected.acc)), 2e-6 * acc_scale) << "pipe " << pipe;
    ASSERT_LE(norm(minus(found.jerk, expected.jerk)), 2e-5 * jerk_scale) << "pipe " << pipe;
    ASSERT_NEAR(found.pot, expected.pot, -1e-6 * expected.pot) << "pipe " << pipe;
    ASSERT_EQ(found.nn, with_neighbors ? expected.nn : -1) << "pipe " << pipe;
  }
}

std::vector<int> Caller::plain_neighbors(int pipe) const {
  std::vector<int> ids;
  for (const Source& source : sources_) {
    if (source.id == targets_[pipe].id) continue;
    const Triple r = minus(source.x, targets_[pipe].x);
    if (dot(r, r) <= targets_[pipe].h2) ids.push_back(source.id);
  }
  std::ranges::sort(ids);
  return ids;
}

Caller::PlainSum Caller::plain_sum(int pipe) const {
  PlainSum sum;
  double nearest = std::numeric_limits<double>::infinity();
  for (const Source& source : sources_) {
    if (source.id == targets_[pipe].id) continue;
    const Triple r = minus(source.x, targets_[pipe].x);
    const Triple w = minus(source.v, targets_[pipe].v);
    const double s = dot(r, r) + eps2_;
    const double pull = source.mass / (s * std::sqrt(s));
    const double rate = 3 * dot(r, w) / s;
    for (int k = 0; k < 3; ++k) {
      sum.result.acc[k] += pull * r[k];
      sum.result.jerk[k] += pull * (w[k] - rate * r[k]);
    }
    sum.result.pot -= pull * s;
    sum.acc_scale += pull * std::sqrt(dot(r, r));
    sum.jerk_scale += pull * std::sqrt(dot(w, w));
    if (dot(r, r) < nearest) {
      nearest = dot(r, r);
      sum.result.nn = source.id;
    }
  }
  return sum;
}

}  // namespace warpstep::test
