#include "tune/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpstep::tune {
namespace {

constexpr float usual_noise = 0.01F;
constexpr float min_noise = 1e-3F;  // Keeps the factorisation safe in single precision.

float covariance(float squared_distance) {
  const float root = 1 / (1 + squared_distance);
  return root * root;
}

float covariance_slope(float squared_distance) {
  return -2 * covariance(squared_distance) / (1 + squared_distance);
}

float separation(float a, float b) { return std::min((a - b) * (a - b), 1.0F); }

float dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

void add_multiple(float* to, float factor, const float* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace

/// A step in the logarithm, scaled by recent slopes as in RMSProp.
void GaussianProcess::Parameter::ascend(float slope) {
  constexpr float prior_variance = 0.8F;
  constexpr float rate = 0.25F;
  slope -= std::log(value / prior) / prior_variance;
  mean_square_slope += 0.2F * ((slope * slope) - mean_square_slope);
  value *= std::exp(rate * slope / std::sqrt(mean_square_slope + 0.1F));
}

GaussianProcess::GaussianProcess(std::span<const float> weights)
    : noise_{.value = usual_noise, .prior = usual_noise} {
  for (const float weight : weights) weights_.push_back({.value = weight, .prior = weight});
}

void GaussianProcess::fit(std::span<const float> rows, std::span<const float> targets) {
  size_ = targets.size();
  rows_.assign(rows.begin(), rows.end());
  targets_.assign(targets.begin(), targets.end());
  columns_.resize(rows.size());
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t f = 0; f < weights_.size(); ++f) {
      columns_[(f * size_) + i] = rows[(i * weights_.size()) + f];
    }
  }
  factorize();
  // Few points move the weights most, and cost least to learn from.
  for (int step = size_ < 32 ? 3 : 1; step > 0; --step) {
    learn();
    factorize();
  }
}

GaussianProcess::Prediction GaussianProcess::predict(std::span<const float> features) const {
  std::vector<float> likeness = squared_distances(features, size_);
  std::ranges::transform(likeness, likeness.begin(), covariance);
  likeness = whiten(std::move(likeness));
  return {.mean = dot(likeness, whitened_),
          .deviation = std::sqrt(variance_ * std::max(1 - dot(likeness, likeness), 1e-6F))};
}

/// To the first `count` points.
std::vector<float> GaussianProcess::squared_distances(std::span<const float> features,
                                                      std::size_t count) const {
  std::vector<float> distances(count);
  for (std::size_t f = 0; f < weights_.size(); ++f) {
    const float weight = weights_[f].value;
    const float feature = features[f];
    const float* column = &columns_[f * size_];
    for (std::size_t i = 0; i < count; ++i) distances[i] += weight * separation(column[i], feature);
  }
  return distances;
}

/// Solves U'x = values.
std::vector<float> GaussianProcess::whiten(std::vector<float> values) const {
  for (std::size_t i = 0; i < size_; ++i) {
    if (values[i] == 0) continue;
    const float* diagonal = &factor_[(i * size_) + i];
    values[i] /= *diagonal;
    add_multiple(&values[i] + 1, -values[i], diagonal + 1, size_ - i - 1);
  }
  return values;
}

void GaussianProcess::factorize() {
  const std::size_t n = size_;
  factor_.resize(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    const auto distances = squared_distances(std::span(rows_).subspan(i * weights_.size()), i + 1);
    for (std::size_t j = 0; j <= i; ++j) factor_[(j * n) + i] = covariance(distances[j]);
    factor_[(i * n) + i] += noise_.value + min_noise;
  }
  for (std::size_t i = 0; i < n; ++i) {
    float* row = &factor_[i * n];
    row[i] = std::sqrt(std::max(row[i], min_noise));
    const float scale = 1 / row[i];
    for (std::size_t j = i + 1; j < n; ++j) row[j] *= scale;
    for (std::size_t j = i + 1; j < n; ++j) {
      add_multiple(&factor_[(j * n) + j], -row[j], &row[j], n - j);
    }
  }

  whitened_ = whiten(targets_);
  // The most likely variance, with one imagined point that keeps it from collapsing.
  variance_ = (dot(whitened_, whitened_) + 1) / static_cast<float>(n + 1);
}

/// One step up the marginal likelihood, whose slope is tr((a a' / variance - K^-1) dK) / 2 with
/// a = K^-1 targets.
void GaussianProcess::learn() {
  const std::size_t n = size_;
  std::vector<std::vector<float>> units(n, std::vector<float>(n));
  std::vector<float> a(n);
  for (std::size_t i = 0; i < n; ++i) {
    units[i][i] = 1;
    units[i] = whiten(std::move(units[i]));
    a[i] = dot(units[i], whitened_);
  }
  const auto pull = [&](std::size_t i, std::size_t j) {
    return (a[i] * a[j] / variance_) -
           dot(std::span(units[i]).subspan(i), std::span(units[j]).subspan(i));
  };

  std::vector<float> slopes(weights_.size());
  float noise_slope = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const auto row = std::span(rows_).subspan(i * weights_.size());
    const std::vector<float> distances = squared_distances(row, i);
    for (std::size_t j = 0; j < i; ++j) {
      const float pair = pull(i, j) * covariance_slope(distances[j]);
      const float* other = &rows_[j * weights_.size()];
      for (std::size_t f = 0; f < slopes.size(); ++f) {
        slopes[f] += pair * separation(row[f], other[f]);
      }
    }
    noise_slope += pull(i, i) / 2;
  }
  for (std::size_t f = 0; f < slopes.size(); ++f) weights_[f].ascend(slopes[f] * weights_[f].value);
  noise_.ascend(noise_slope * noise_.value);
}

}  // namespace warpstep::tune
