#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <unordered_set>
#include <vector>

#include "tune/gaussian_process.hpp"
#include "tune/lattice.hpp"

namespace warpstep::tune {

/// The log time of a plan that cannot run.
inline constexpr double failure = std::numeric_limits<double>::infinity();

struct Observation {
  Point point = 0;
  double log_time = 0;
};

/// Chooses what to measure next, by expected improvement under a Gaussian process. It has no clock,
/// and equal seeds and observations give equal choices.
class Search {
 public:
  /// `lattice` must outlive the search.
  Search(Lattice& lattice, std::uint64_t seed);

  /// Replaces what was known of the point.
  void observe(Point point, double log_time);
  [[nodiscard]] bool has_seen(Point point) const { return seen_.contains(point); }
  [[nodiscard]] bool has_failed(Point point) const;
  /// Fastest first.
  [[nodiscard]] const std::vector<Observation>& observations() const { return observations_; }

  // Each of these gives a valid point not yet observed, or nothing if it has none left.

  /// The most promising in the whole space: for when every measurement costs the same.
  std::optional<Point> next();
  /// The most promising within a few steps of `centre`: for when a slow plan costs real time.
  std::optional<Point> next_near(Point centre);
  /// A step from `failed` if there is one, since the rest of a first guess is still good advice.
  std::optional<Point> next_after_failure(Point failed);
  std::optional<Point> next_at_random();

 private:
  struct Prospect {
    Point point = 0;
    GaussianProcess::Prediction prediction;
    double promise = 0;
  };

  std::uint64_t draw(std::uint64_t bound) { return random_() % bound; }
  bool is_open(Point point) { return !has_seen(point) && lattice_->valid(point); }
  [[nodiscard]] std::vector<Point> steps_from(Point point, std::size_t reach,
                                              bool choices_too = true) const;
  Point mutate(Point point);
  void fit();

  /// The open candidates, most promising first.
  std::vector<Prospect> rank(std::vector<Point> candidates);

  Lattice* lattice_;
  std::mt19937_64 random_;
  GaussianProcess model_;
  float best_target_ = 0;
  std::vector<Observation> observations_;
  std::unordered_set<Point> seen_;
  std::vector<Point> runners_up_;  ///< Of the last choice, from which the next goes on climbing.
  std::uint64_t scanned_ = 0;      ///< No member of the lattice before this one is open.
};

}  // namespace warpstep::tune
