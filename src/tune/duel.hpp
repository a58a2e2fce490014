#pragma once

#include <cstdint>
#include <vector>

/// Telling a real difference in time from noise. All values are logarithms of ratios of prices.
namespace warpstep::tune {

double median(std::vector<double> values);

/// How much two measurements of one plan differ.
class Noise {
 public:
  void add(double log_ratio);
  [[nodiscard]] const std::vector<double>& samples() const { return recent_; }
  /// A standard deviation, which a few interruptions do not inflate.
  [[nodiscard]] double deviation() const;

 private:
  std::vector<double> recent_;
};

/// A challenger against the plan in use, in rounds that time one right after the other, so that
/// slow changes cancel. A clear loser takes one round and a clear winner two.
class Duel {
 public:
  enum class Outcome : std::uint8_t { undecided, won, lost };

  void add(double log_ratio) { rounds_.push_back(log_ratio); }
  [[nodiscard]] const std::vector<double>& rounds() const { return rounds_; }
  [[nodiscard]] double log_ratio() const { return median(rounds_); }
  [[nodiscard]] Outcome outcome(const Noise& noise) const;

 private:
  std::vector<double> rounds_;
};

}  // namespace warpstep::tune
