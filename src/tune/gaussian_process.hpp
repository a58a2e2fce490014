#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace warpstep::tune {

/// Regression with error bars, as in Rasmussen and Williams, Gaussian Processes for Machine
/// Learning (2006), chapters 2 and 5.
///
/// Points are rows of features. Their squared distance is the weighted sum of min(1, difference^2),
/// so a feature that takes whole numbers only says whether two points differ. The covariance is
/// rational quadratic in that distance, and the weights are learnt a little more at every fit.
class GaussianProcess {
 public:
  struct Prediction {
    float mean = 0;
    float deviation = 0;
  };

  /// One weight for each feature: what is expected before any is learnt.
  explicit GaussianProcess(std::span<const float> weights);

  /// `rows` holds the features of each point in turn. `targets` have mean zero and spread by about
  /// one.
  void fit(std::span<const float> rows, std::span<const float> targets);
  [[nodiscard]] Prediction predict(std::span<const float> features) const;

 private:
  void factorize();
  void learn();
  [[nodiscard]] std::vector<float> squared_distances(std::span<const float> features,
                                                     std::size_t count) const;
  [[nodiscard]] std::vector<float> whiten(std::vector<float> values) const;

  /// A weight, or the variance of the noise, with its log-normal prior and its state of ascent.
  struct Parameter {
    float value = 0;
    float prior = 0;
    float mean_square_slope = 1;

    void ascend(float slope);
  };

  std::vector<Parameter> weights_;
  Parameter noise_;

  std::size_t size_ = 0;
  std::vector<float> rows_;
  std::vector<float> columns_;  ///< `rows_` transposed, so that loops over points vectorise.
  std::vector<float> targets_;
  std::vector<float> factor_;    ///< U of the covariance U'U, by rows.
  std::vector<float> whitened_;  ///< The solution of U'x = targets.
  float variance_ = 1;
};

}  // namespace warpstep::tune
