#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/sum_store.hpp"
#include "cluster/engine.hpp"

namespace warpstep::cluster::cuda {

/// The bodies on a card, which steps them alone or with others.
template <class Real>
class CardEngine : public Engine {
 public:
  CardEngine(const Outset& outset, GpuDevice device)
      : card_(device.index),
        kernels_(kernels_for<Real>(outset.scheme.watch)),
        clock_(outset.clock),
        bodies_(stream_, outset.state.bodies),
        levels_(stream_, outset.state.levels),
        bends_(stream_, outset.state.bends),
        fields_(stream_, std::vector(outset.scheme.fields,
                                     outset.scheme.fields + outset.scheme.field_count)),
        control_(stream_, {Control{outset.clock, {}, 0, {}, 0}}) {
    const Scheme& scheme = outset.scheme;
    if (scheme.watch != Watch::none) {
      neighbors_.reserve(stream_, scheme.stars);
      jumps_.reserve(stream_, scheme.stars);
      satellites_.reserve(stream_, bodies_.size());
      // A tracer goes once, and a collision ends the leg.
      incidents_.reserve(stream_, bodies_.size() - (scheme.collides ? 0 : scheme.stars));
    }
    job_ = {scheme,
            outset.tariff,
            {},
            static_cast<std::uint32_t>(bodies_.size()),
            bodies_.data(),
            levels_.data(),
            neighbors_.data(),
            bends_.data(),
            jumps_.data(),
            satellites_.data(),
            incidents_.data(),
            control_.data()};
    job_.scheme.fields = fields_.data();
  }

  [[nodiscard]] const Clock& clock() const override { return clock_; }

  void read(State& state) override {
    gpu::use_card(card_);
    state.bodies = bodies_.download(stream_, bodies_.size());
    state.levels = levels_.download(stream_, levels_.size());
    state.bends = bends_.download(stream_, bends_.size());
  }

  std::vector<Incident> take_incidents() override {
    gpu::use_card(card_);
    Control control = control_.download(stream_, 1).front();
    const std::uint32_t count = std::exchange(control.incident_count, 0);
    if (count > 0) control_.upload(stream_, {&control, 1});
    return incidents_.download(stream_, count);
  }

  [[nodiscard]] std::size_t memory() const override {
    return bodies_.bytes() + levels_.bytes() + neighbors_.bytes() + bends_.bytes() +
           jumps_.bytes() + satellites_.bytes() + incidents_.bytes() + store_.bytes();
  }

 protected:
  /// The knobs that shape a launch. Throws gpu::DoesNotFit.
  void adopt_shape(const tune::Plan& plan) {
    const auto number = [&](const char* knob) {
      return static_cast<unsigned>(std::get<std::int64_t>(plan.at(knob)));
    };
    blocks_ = number("multiprocessors");
    threads_ = number("block_size");
    job_.sum = store_.view(stream_, job_.scheme.stars, job_.body_count, job_.scheme.watch,
                           job_.scheme.softening_squared,
                           {blocks_ * threads_ / row_size, number("waves"), number("group_from")});
    job_.sum.points.labels_are_slots = true;
  }

  int card_;
  Kernels kernels_;
  Clock clock_;
  gpu::Stream stream_;
  Job<Real> job_{};
  unsigned blocks_ = 0;
  unsigned threads_ = 0;

 private:
  gpu::Buffer<Body> bodies_;
  gpu::Buffer<Level> levels_;
  gpu::Buffer<Bend> bends_;
  gpu::Buffer<Field> fields_;
  gpu::Buffer<Control> control_;
  gpu::Buffer<Neighbor> neighbors_;
  gpu::Buffer<Jump> jumps_;
  gpu::Buffer<Satellite> satellites_;
  gpu::Buffer<Incident> incidents_;
  SumStore<Real> store_;
};

/// For one of `outset.ranks`.
std::unique_ptr<Engine> make_divided_engine(const Outset& outset, GpuDevice device);

}  // namespace warpstep::cluster::cuda
