#include "cluster/models/mass_function.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::cluster {

MassFunction MassFunction::salpeter(double least, double most) {
  return {{{most, -2.35}}, least, most};
}

MassFunction MassFunction::kroupa(double least, double most) {
  return {{{0.08, -0.3}, {0.5, -1.3}, {most, -2.3}}, least, most};
}

MassFunction::MassFunction(std::initializer_list<Law> laws, double least, double most) {
  double from = least;
  double below = 0;
  double density = 1;  // dN / d ln m at `from`.
  for (const Law& law : laws) {
    const double to = std::min(law.up_to, most);
    if (to <= from) continue;
    const double power = law.slope + 1;
    const double growth = std::expm1(power * std::log(to / from));
    segments_.push_back({from, to, power, below, density * growth / power});
    below += segments_.back().stars;
    density *= 1 + growth;
    from = to;
  }
}

double MassFunction::quantile(double fraction) const {
  const double stars = fraction * (segments_.back().below + segments_.back().stars);
  const Segment& segment = *(std::ranges::upper_bound(segments_, stars, {}, &Segment::below) - 1);
  const double powered =
      std::lerp(std::pow(segment.from, segment.power), std::pow(segment.to, segment.power),
                std::min((stars - segment.below) / segment.stars, 1.0));
  return std::pow(powered, 1 / segment.power);
}

}  // namespace warpstep::cluster
