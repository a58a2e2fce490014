#include "io/particle_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "io/text.hpp"

namespace warpstep::io {
namespace {

/// A row's id, and its place in the file.
using Rank = std::pair<std::int64_t, std::size_t>;

template <class T>
void reorder(std::vector<T>& values, const std::vector<Rank>& order) {
  if (values.empty()) return;
  std::vector<T> ordered(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) ordered[k] = values[order[k].second];
  values = std::move(ordered);
}

/// A component with no column is zero.
template <class T, class Read>
Vec3<T> read_vector(const Places& places, Role first, Read read) {
  Vec3<T> vector{};
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto& column = places[along(first, axis)]) vector[axis] = read(*column);
  }
  return vector;
}

}  // namespace

void Row::assign(std::string_view line) { split(line, words_); }

std::optional<double> Row::real_if_any(std::size_t column) const {
  return numbers_ != nullptr ? numbers_->read(words_[column]) : parse_real(words_[column]);
}

double Row::real(std::size_t column) const {
  const auto value = real_if_any(column);
  if (!value) fail(column, "a finite number, such as -1.5 or 2.5e-3");
  return *value;
}

Vec3d Row::vector(std::size_t first) const {
  return {real(first), real(first + 1), real(first + 2)};
}

std::int64_t Row::integer(std::size_t column) const {
  const auto value = parse_integer(words_[column]);
  if (!value) fail(column, "a whole number");
  return *value;
}

std::int32_t Row::small_integer(std::size_t column) const {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const std::int64_t value = integer(column);
  if (value < -most || value > most) fail(column, "a whole number that fits in 32 bits");
  return static_cast<std::int32_t>(value);
}

void Row::fail(std::size_t column, std::string_view expected) const {
  source_.fail(fmt::format("column {} is {}, and should be {}.", column + 1,
                           excerpt(words_[column]), expected));
}

void Places::set_vector(Role first, std::size_t column) {
  for (int axis = 0; axis < 3; ++axis) (*this)[along(first, axis)] = column + axis;
}

void Places::drop_partial_vectors() {
  Places& self = *this;
  for (const Role first : {Role::vx, Role::fx}) {
    if (self[first] && self[along(first, 1)] && (self[along(first, 2)] || !self[Role::z])) continue;
    for (int axis = 0; axis < 3; ++axis) self[along(first, axis)].reset();
  }
}

bool Places::uses(std::size_t column) const {
  return std::ranges::find(places_, Place(column)) != places_.end();
}

ParticleReader::ParticleReader(const LineReader& source, const Places& places, ZeroMass zero_mass,
                               Frame& frame, std::int64_t expected)
    : source_(source), places_(places), zero_mass_(zero_mass), frame_(frame) {
  frame.has_images = places[Role::ix] || places[Role::iy] || places[Role::iz];
  frame.configuration.positions.reserve(std::min<std::int64_t>(expected, 1 << 20));
}

void ParticleReader::add(const Row& row) {
  Configuration& particles = frame_.configuration;
  const auto real = [&](std::size_t column) { return row.real(column); };
  const auto whole = [&](std::size_t column) { return row.small_integer(column); };
  const auto size = [&](std::size_t column) {
    const double value = row.real(column);
    if (value < 0) row.fail(column, "a size of 0 or more");
    return value;
  };

  particles.positions.push_back(read_vector<double>(places_, Role::x, real));
  if (places_[Role::ix] || places_[Role::iy] || places_[Role::iz]) {
    particles.images.push_back(read_vector<std::int32_t>(places_, Role::ix, whole));
  }
  if (places_[Role::vx]) {
    particles.velocities.push_back(read_vector<double>(places_, Role::vx, real));
  }
  if (places_[Role::fx]) add_force(row);
  if (const auto& column = places_[Role::mass]) {
    const double mass = particles.masses.emplace_back(row.real(*column));
    if (mass < 0 || (mass == 0 && zero_mass_ == ZeroMass::refused)) {
      row.fail(*column, "a positive mass");
    }
  }
  if (const auto& diameter = places_[Role::diameter]) {
    particles.diameters.push_back(size(*diameter));
  } else if (const auto& radius = places_[Role::radius]) {
    particles.diameters.push_back(2 * size(*radius));
  }
  if (const auto& column = places_[Role::molecule]) particles.molecules.push_back(whole(*column));
  if (const auto& column = places_[Role::body]) particles.bodies.push_back(whole(*column));
  if (const auto& column = places_[Role::id]) {
    frame_.ids.push_back(row.integer(*column));
    lines_.push_back(source_.number());
  }
}

/// No run needs the forces, so one that is no number does not spoil the file.
void ParticleReader::add_force(const Row& row) {
  bool sound = true;
  frame_.configuration.forces.push_back(
      read_vector<double>(places_, Role::fx, [&](std::size_t column) {
        const auto value = row.real_if_any(column);
        sound = sound && value.has_value();
        return value.value_or(0);
      }));
  if (sound) return;
  places_[Role::fx].reset();
  frame_.configuration.forces.clear();
  frame_.passed_over.emplace_back("forces that are not finite");
}

void ParticleReader::order_by_id() {
  std::vector<std::int64_t>& ids = frame_.ids;
  if (std::ranges::adjacent_find(ids, std::greater_equal{}) == ids.end()) return;
  std::vector<Rank> order(ids.size());
  for (std::size_t row = 0; row < ids.size(); ++row) order[row] = {ids[row], row};
  std::sort(order.begin(), order.end());
  if (const auto twin = std::ranges::adjacent_find(order, {}, &Rank::first); twin != order.end()) {
    throw InputError(
        fmt::format("{}:{}: duplicate id {}, which line {} has too. Give each particle its own.",
                    source_.name(), lines_[twin[1].second], twin->first, lines_[twin->second]));
  }
  Configuration& all = frame_.configuration;
  reorder(ids, order);
  reorder(all.types, order);
  reorder(all.images, order);
  for (auto* vectors : {&all.positions, &all.velocities, &all.forces}) reorder(*vectors, order);
  for (auto* reals : {&all.masses, &all.diameters}) reorder(*reals, order);
  for (auto* labels : {&all.molecules, &all.bodies}) reorder(*labels, order);
}

std::optional<Announcement> read_count(std::string_view word, const LineReader& source) {
  if (parse_real(word) > max_particles) {
    source.fail(fmt::format("{} particles are more than the limit of {}.", word, max_particles));
  }
  const auto count = parse_integer(word);
  if (!count || *count < 0) return std::nullopt;
  return Announcement{.count = *count, .line = source.number()};
}

std::string_view next_row(LineReader& source, Announcement rows, std::int64_t done) {
  if (const auto line = source.next_filled()) return *line;
  throw CutShort(source.located(
      fmt::format("the file ends after {} of the {} particles that line {} announces. It is "
                  "truncated, the count is wrong, or a line above the rows is missing.",
                  done, rows.count, rows.line)));
}

void skip_rows(LineReader& source, Announcement rows, std::size_t width) {
  std::string_view last;
  for (std::int64_t done = 0; done < rows.count; ++done) last = next_row(source, rows, done);
  if (rows.count == 0 || !source.line_is_open()) return;
  const auto words = split(last, blanks);
  const bool broken_number =
      words.back().find_first_of("+-0123456789") == 0 && !parse_real(words.back());
  if (words.size() < width || broken_number)
    throw CutShort(source.located("the row is cut short."));
}

}  // namespace warpstep::io
