#include "tune/gaussian_process.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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

/// min(1, (a - b)^2), with no branch to keep a loop from vectorising.
float separation(float a, float b) {
  const float square = (a - b) * (a - b);
  return (square + 1 - std::abs(square - 1)) / 2;
}

float dot(std::span<const float> a, std::span<const float> b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

void add_multiple(float* to, float factor, const float* from, std::size_t count) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace

/// A step in the logarithm, scaled by recent slopes as in RMSProp.
void GaussianProcess::Parameter::ascend(float slope) {
  constexpr float prior_variance = 0.8F;
  constexpr float rate = 0.25F;
  slope = (slope * value) - (std::log(value / prior) / prior_variance);
  mean_square_slope += 0.2F * ((slope * slope) - mean_square_slope);
  value *= std::exp(rate * slope / std::sqrt(mean_square_slope + 0.1F));
}

GaussianProcess::GaussianProcess(const Lattice& lattice)
    : lattice_(&lattice),
      features_(features_of(lattice.knobs())),
      noise_{.value = usual_noise, .prior = usual_noise} {
  for (const Feature& feature : features_) {
    weights_.push_back({.value = feature.weight, .prior = feature.weight});
  }
}

void GaussianProcess::fit(std::span<const Point> points, std::span<const float> targets) {
  points_.assign(points.begin(), points.end());
  // Few points move the weights most, and cost least to learn from. The last step serves the next
  // fit.
  for (int step = points.size() < 32 ? 3 : 1; step > 0; --step) {
    tabulate();
    factorize(targets);
    learn();
  }
}

std::vector<GaussianProcess::Prediction> GaussianProcess::predict(
    std::span<const Point> points) const {
  std::vector<Vector> likenesses;
  for (const Point point : points) {
    for (float& value : likenesses.emplace_back(squared_distances(point)))
      value = covariance(value);
  }
  std::vector<Prediction> predictions;
  for (const Vector& likeness : whiten(std::move(likenesses))) {
    const float unexplained = std::max(1 - dot(likeness, likeness), 1e-6F);
    predictions.push_back(
        {.mean = dot(likeness, whitened_), .deviation = std::sqrt(variance_ * unexplained)});
  }
  return predictions;
}

GaussianProcess::Table GaussianProcess::blank_table() const {
  Table table;
  for (const Knob& knob : lattice_->knobs()) {
    table.emplace_back(knob.values.size(), Vector(points_.size()));
  }
  return table;
}

/// At each fitted point.
GaussianProcess::Vector GaussianProcess::values_of(const Feature& feature) const {
  Vector values(points_.size());
  for (std::size_t i = 0; i < points_.size(); ++i) {
    values[i] = feature.by_value[lattice_->digit(points_[i], feature.knob)];
  }
  return values;
}

void GaussianProcess::tabulate() {
  distances_ = blank_table();
  for (std::size_t f = 0; f < features_.size(); ++f) {
    const Feature& feature = features_[f];
    const Vector fitted = values_of(feature);
    for (std::size_t v = 0; v < feature.by_value.size(); ++v) {
      Vector& distances = distances_[feature.knob][v];
      for (std::size_t i = 0; i < fitted.size(); ++i) {
        distances[i] += weights_[f].value * separation(feature.by_value[v], fitted[i]);
      }
    }
  }
}

/// To each fitted point.
GaussianProcess::Vector GaussianProcess::squared_distances(Point point) const {
  Vector sum(points_.size());
  for (std::size_t k = 0; k < distances_.size(); ++k) {
    add_multiple(sum.data(), 1, distances_[k][lattice_->digit(point, k)].data(), sum.size());
  }
  return sum;
}

/// Solves U'x = b for each b. One solution is a chain of dependent steps, so several go abreast.
std::vector<GaussianProcess::Vector> GaussianProcess::whiten(std::vector<Vector> vectors) const {
  using Four = float __attribute__((vector_size(16)));
  using Row = std::array<Four, 8>;
  constexpr std::size_t abreast = sizeof(Row) / sizeof(float);
  const std::size_t n = points_.size();
  std::vector<Row> solved(n);
  for (std::size_t first = 0; first < vectors.size(); first += abreast) {
    const auto group = std::span(vectors).subspan(first, std::min(abreast, vectors.size() - first));
    for (std::size_t v = 0; v < group.size(); ++v) {
      for (std::size_t i = 0; i < n; ++i) solved[i][v / 4][v % 4] = group[v][i];
    }
    for (std::size_t i = 0; i < n; ++i) {
      Row rest = solved[i];
      for (std::size_t j = 0; j < i; ++j) {
        for (std::size_t q = 0; q < rest.size(); ++q)
          rest[q] -= factor_[(j * n) + i] * solved[j][q];
      }
      const float scale = 1 / factor_[(i * n) + i];
      for (std::size_t q = 0; q < rest.size(); ++q) solved[i][q] = rest[q] * scale;
    }
    for (std::size_t v = 0; v < group.size(); ++v) {
      for (std::size_t i = 0; i < n; ++i) group[v][i] = solved[i][v / 4][v % 4];
    }
  }
  return vectors;
}

void GaussianProcess::factorize(std::span<const float> targets) {
  const std::size_t n = points_.size();
  factor_.resize(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    float* row = &factor_[i * n];
    std::ranges::transform(squared_distances(points_[i]), row, covariance);
    row[i] += noise_.value + min_noise;
    for (std::size_t j = 0; j < i; ++j) {
      const float* above = &factor_[(j * n) + i];
      add_multiple(&row[i], -*above, above, n - i);
    }
    const float scale = 1 / std::sqrt(row[i] = std::max(row[i], min_noise));
    for (std::size_t j = i; j < n; ++j) row[j] *= scale;
  }

  whitened_ = whiten({Vector(targets.begin(), targets.end())}).front();
  // The most likely variance, with one imagined point that keeps it from collapsing.
  variance_ = (dot(whitened_, whitened_) + 1) / static_cast<float>(n + 1);
}

/// One step up the marginal likelihood, whose slope is tr((a a' / variance - K^-1) dK) / 2 with
/// a = K^-1 targets.
void GaussianProcess::learn() {
  const std::size_t n = points_.size();
  std::vector<Vector> units(n, Vector(n));
  for (std::size_t i = 0; i < n; ++i) units[i][i] = 1;
  units = whiten(std::move(units));
  Vector a(n);
  for (std::size_t i = 0; i < n; ++i) a[i] = dot(units[i], whitened_);
  const auto pull = [&](std::size_t i, std::size_t j) {
    return (a[i] * a[j] / variance_) -
           dot(std::span(units[i]).subspan(i), std::span(units[j]).subspan(i));
  };

  Table slopes = blank_table();  // With respect to each entry of `distances_`.
  float noise_slope = 0;
  for (std::size_t i = 0; i < n; ++i) {
    Vector pairs = squared_distances(points_[i]);
    for (float& pair : pairs) pair = covariance_slope(pair);
    for (std::size_t j = 0; j < i; ++j) pairs[j] *= pull(i, j);
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      add_multiple(slopes[k][lattice_->digit(points_[i], k)].data(), 1, pairs.data(), i);
    }
    noise_slope += pull(i, i) / 2;
  }

  noise_.ascend(noise_slope);
  Vector separations(n);
  for (std::size_t f = 0; f < features_.size(); ++f) {
    const Feature& feature = features_[f];
    const Vector fitted = values_of(feature);
    float slope = 0;
    for (std::size_t v = 0; v < feature.by_value.size(); ++v) {
      for (std::size_t i = 0; i < n; ++i)
        separations[i] = separation(feature.by_value[v], fitted[i]);
      slope += dot(slopes[feature.knob][v], separations);
    }
    weights_[f].ascend(slope);
  }
}

}  // namespace warpstep::tune
