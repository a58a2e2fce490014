// All that steps a system. It is included once for the GPU and once for each vector target, after
// formulas.inc. Each file builds on those above it.

// clang-format off
#include "ensemble/physics/system.inc"
#include "ensemble/physics/kepler.inc"
#include "ensemble/physics/wh.inc"
#include "ensemble/physics/hermite.inc"
#include "ensemble/physics/radau.inc"
#include "ensemble/physics/contact.inc"
#include "ensemble/physics/rules.inc"
#include "ensemble/physics/observers.inc"
#include "ensemble/physics/megno.inc"
#include "ensemble/physics/visit.inc"
// clang-format on

/// Returns `use(std::type_identity<Integrator>())`.
template <class Use>
auto with_integrator(Method method, bool megno, Use use) {
  const auto over = [&]<class Number>(std::type_identity<Number>) {
    if (method == Method::wh) return use(std::type_identity<WisdomHolman<Number>>());
    if (method == Method::hermite) return use(std::type_identity<Hermite<Number>>());
    return use(std::type_identity<Radau<Number>>());
  };
  return megno ? over(std::type_identity<Dual>()) : over(std::type_identity<Real>());
}
