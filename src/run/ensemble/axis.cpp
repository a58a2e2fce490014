#include "run/ensemble/axis.hpp"

#include <cmath>
#include <string_view>

namespace warpstep::run {

std::optional<Axis> Axis::find(const Field& field) {
  Axis axis;
  if (field.is_list()) {
    for (const Field& item : field.items()) axis.listed_.push_back(item.real());
    if (axis.listed_.empty()) field.refuse("is empty. List one value or more.");
    axis.size_ = axis.listed_.size();
    return axis;
  }
  if (!field.is_table()) return std::nullopt;
  field.allow({"from", "to", "points", "log", "mean", "sigma", "rayleigh"});
  const std::optional<Field> points = field.find("points");
  if (!points) return std::nullopt;

  field.allow({"from", "to", "points", "log"});
  const std::optional<Field> log = field.find("log");
  axis.logarithmic_ = log && log->flag();
  const auto read_end = [&](std::string_view key) {
    const Field end = field.require(key, "Write a range like { from = 1, to = 2, points = 11 }.");
    return axis.logarithmic_ ? end.positive() : end.real();
  };
  axis.from_ = read_end("from");
  axis.to_ = read_end("to");
  axis.size_ = points->count(1);
  return axis;
}

double Axis::operator[](std::size_t index) const {
  if (!listed_.empty()) return listed_[index];
  if (index == 0) return from_;
  if (index + 1 == size_) return to_;
  const auto done = static_cast<double>(index);
  const auto whole = static_cast<double>(size_ - 1);
  if (logarithmic_) return from_ * std::pow(to_ / from_, done / whole);
  // Dividing last gives 1.3, not 1.2999999999999998, between whole numbers.
  return (from_ * (whole - done) + to_ * done) / whole;
}

}  // namespace warpstep::run
