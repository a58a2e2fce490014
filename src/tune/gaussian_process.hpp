#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tune/features.hpp"
#include "tune/lattice.hpp"

namespace warpstep::tune {

/// Regression over a lattice, with error bars; see Rasmussen and Williams, Gaussian Processes for
/// Machine Learning, chapters 2 and 5. The covariance is rational quadratic in the weighted sum of
/// the features' distances, and the weights are learnt a little more at every fit.
class GaussianProcess {
 public:
  struct Prediction {
    float mean = 0;
    float deviation = 0;
  };

  /// `lattice` must outlive the model.
  explicit GaussianProcess(const Lattice& lattice);

  /// `targets` have mean zero and spread by about one.
  void fit(std::span<const Point> points, std::span<const float> targets);
  [[nodiscard]] std::vector<Prediction> predict(std::span<const Point> points) const;

 private:
  using Vector = std::vector<float>;
  /// A number for each knob, each of its values, and each fitted point.
  using Table = std::vector<std::vector<Vector>>;

  /// A weight, or the variance of the noise, with its log-normal prior and its state of ascent.
  struct Parameter {
    float value = 0;
    float prior = 0;
    float mean_square_slope = 1;

    void ascend(float slope);
  };

  void tabulate();
  void factorize(std::span<const float> targets);
  void learn();
  [[nodiscard]] Table blank_table() const;
  [[nodiscard]] Vector values_of(const Feature& feature) const;
  [[nodiscard]] Vector squared_distances(Point point) const;
  [[nodiscard]] std::vector<Vector> whiten(std::vector<Vector> vectors) const;

  const Lattice* lattice_;
  std::vector<Feature> features_;
  std::vector<Parameter> weights_;
  Parameter noise_;

  std::vector<Point> points_;
  Table distances_;  ///< Each knob's share of the squared distance.
  Vector factor_;    ///< U of the covariance U'U, by rows.
  Vector whitened_;  ///< The solution of U'x = targets.
  float variance_ = 1;
};

}  // namespace warpstep::tune
