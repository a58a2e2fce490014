#pragma once

#include <initializer_list>
#include <vector>

namespace warpstep::cluster {

/// A continuous broken power law for stellar masses, in solar masses, with 0 < least < most.
class MassFunction {
 public:
  /// dN/dm ∝ m^-2.35 (ApJ 121, 161, 1955).
  static MassFunction salpeter(double least, double most);
  /// Slopes of -0.3, -1.3 and -2.3, which meet at 0.08 and 0.5 (MNRAS 322, 231, 2001).
  static MassFunction kroupa(double least, double most);

  /// The mass that this fraction of the stars stay below.
  [[nodiscard]] double quantile(double fraction) const;

 private:
  struct Law {
    double up_to, slope;
  };
  struct Segment {
    double from, to;
    double power;         ///< The slope plus one, which is never zero.
    double below, stars;  ///< Before it and in it, not normalised.
  };

  MassFunction(std::initializer_list<Law> laws, double least, double most);

  std::vector<Segment> segments_;
};

}  // namespace warpstep::cluster
