#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/cuda/views.hpp"
#include "md/state.hpp"

namespace warpstep::md::cuda {

/// Owns the particles on the card, and translates between their order there and id order.
template <class Real>
class ParticleStore {
 public:
  static constexpr std::size_t bytes_each = 3 * sizeof(Point<Real>) + 2 * sizeof(Motion<Real>) +
                                            2 * sizeof(Identity) + sizeof(Vec3<Real>);

  ParticleStore() = default;
  ParticleStore(gpu::Queue& queue, const Setting& setting)
      : count_(static_cast<std::uint32_t>(setting.state.size())) {
    reserve(queue, count_, !setting.state.diameters.empty(), !setting.integrator.plain,
            setting.integrator);
  }

  /// For a rank, whose particles come and go. The contents are lost.
  void resize(gpu::Queue& queue, std::size_t count, bool with_diameters,
              const Integrator& integrator) {
    count_ = static_cast<std::uint32_t>(count);
    if (count >= anchors_.size())
      reserve(queue, with_headroom(count), with_diameters, true, integrator);
  }

  /// Fills side 0, in id order.
  void write(gpu::Queue& queue, const State& state) {
    std::vector<Point<Real>> points(count_);
    std::vector<Motion<Real>> motions(count_);
    std::vector<Identity> identities(count_);
    for (std::uint32_t id = 0; id < count_; ++id) {
      const auto [x, y, z] = state.coordinates[id];
      points[id] = {
          {narrow_coordinate<Real>(x), narrow_coordinate<Real>(y), narrow_coordinate<Real>(z)},
          static_cast<std::int32_t>(state.types[id])};
      motions[id] = {vec_cast<Real>(state.velocities[id]), static_cast<Real>(state.masses[id])};
      identities[id] = {state.images[id], id};
    }
    std::vector<std::uint32_t> places(places_.size());
    std::iota(places.begin(), places.end(), 0);
    anchors_.upload(queue, points);
    points_[0].upload(queue, points);
    motions_[0].upload(queue, motions);
    identities_[0].upload(queue, identities);
    diameters_[0].upload(queue, std::vector<Real>(state.diameters.begin(), state.diameters.end()));
    places_.upload(queue, places);
  }

  [[nodiscard]] Particles<Real> view() const {
    return {.count = count_,
            .points = {points_[0].data(), points_[1].data()},
            .motions = {motions_[0].data(), motions_[1].data()},
            .identities = {identities_[0].data(), identities_[1].data()},
            .diameters = {diameters_[0].data(), diameters_[1].data()},
            .anchors = anchors_.data(),
            .places = places_.data(),
            .loads = loads_.data()};
  }

  void read(gpu::Queue& queue, const Clock<Real>& clock, const Wiring<Real>& wiring,
            State& state) const {
    const auto identities = identities_[clock.identity_side].download(queue, count_);
    const auto points = points_[clock.side].download(queue, count_);
    const auto motions = motions_[clock.side].download(queue, count_);
    const auto anchors = anchors_.download(queue, count_);
    for (std::uint32_t index = 0; index < count_; ++index) {
      const auto [image, id] = identities[index];
      for (int axis = 0; axis < 3; ++axis) {
        const Fixed<Real> coordinate = points[index].at[axis];
        state.coordinates[id][axis] = widen_coordinate(coordinate);
        state.images[id][axis] = image[axis] + faces_crossed(anchors[index].at[axis], coordinate);
      }
      state.velocities[id] = vec_cast<double>(motions[index].velocity);
    }
    if (wiring.drives == nullptr) return;
    std::ranges::transform(gpu::download(queue, wiring.headings.at(clock.now.step & 1), count_),
                           state.headings.begin(), vec_cast<double, Real>);
  }

  [[nodiscard]] std::size_t bytes() const {
    return 3 * anchors_.bytes() + places_.bytes() + loads_.bytes() +
           2 * (motions_[0].bytes() + identities_[0].bytes() + diameters_[0].bytes());
  }

 private:
  void reserve(gpu::Queue& queue, std::size_t room, bool with_diameters, bool with_places,
               const Integrator& integrator) {
    anchors_.reserve(queue, room);
    places_.reserve(queue, with_places ? room : 0);
    loads_.reserve(queue, room * (integrator.sums_virial() ? 2 : 1));
    for (const int side : {0, 1}) {
      points_[side].reserve(queue, room);
      motions_[side].reserve(queue, room);
      identities_[side].reserve(queue, room);
      diameters_[side].reserve(queue, with_diameters ? room : 0);
    }
  }

  std::uint32_t count_ = 0;
  std::array<gpu::Buffer<Point<Real>>, 2> points_;
  std::array<gpu::Buffer<Motion<Real>>, 2> motions_;
  std::array<gpu::Buffer<Identity>, 2> identities_;
  std::array<gpu::Buffer<Real>, 2> diameters_;
  gpu::Buffer<Point<Real>> anchors_;
  gpu::Buffer<std::uint32_t> places_;
  gpu::Buffer<Vec3<Real>> loads_;
};

}  // namespace warpstep::md::cuda
