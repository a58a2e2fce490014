#include "run/cluster/fates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cluster/science/hosts.hpp"
#include "run/gravity/rows.hpp"

namespace warpstep::run {
namespace {

using Kind = cluster::Event::Kind;

std::string_view name_of(Kind kind) {
  constexpr std::array names = {"hit", "min_dt", "escape", "merger", "collision"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace

Fates::Fates(const OutputFolder& folder, const ClusterSetup& setup)
    : folder_(folder), setup_(setup), file_(folder / files::events) {
  file_.write("time,event,id,other\n");
}

void Fates::record(std::span<const cluster::Event> events) {
  std::string text;
  for (const cluster::Event& event : events) {
    text += fmt::format("{},{},{},{}\n", event.time, name_of(event.kind), id_of(event.body),
                        id_of(event.other));
  }
  if (!text.empty()) file_.write(text);
  events_.insert(events_.end(), events.begin(), events.end());
}

void Fates::write_tracers(const cluster::Snapshot& end, double time) const {
  if (std::ranges::count(end.is_tracer, true) == 0) return;
  const std::size_t rows = end.bodies.size();
  const auto hosts = cluster::find_hosts(end, setup_.law.gravitational_constant);
  std::vector<const cluster::Event*> endings(rows);
  for (const cluster::Event& event : events_) endings[event.body] = &event;
  const std::size_t first_placed = rows - setup_.first_hosts.size();

  TextFile file(folder_ / files::tracers);
  file.write("id,fate,time,host,a,e,closest_approach,closest_star,first_host\n");
  write_rows(file, rows, setup_.device.host_threads, [&](std::size_t row, std::string& text) {
    if (!end.is_tracer[row]) return;
    const cluster::Event* ending = endings[row];
    const std::optional<cluster::Host>& host = hosts[row];
    const cluster::Approach& approach = end.approaches[row];
    text += fmt::format(
        "{},{},{},{},{},{}\n", id_of(row),
        ending ? name_of(ending->kind)
        : host ? "bound"
               : "free",
        ending ? ending->time : time,
        host ? fmt::format("{},{},{}", id_of(host->row), host->a, host->e) : ",,",
        approach.star ? fmt::format("{},{}", approach.distance, id_of(approach.star)) : ",",
        row >= first_placed ? id_of(setup_.first_hosts[row - first_placed]) : "");
  });
}

void Fates::report(Observer& observer) const {
  const std::int64_t hit = count(Kind::hit);
  const std::int64_t stalled = count(Kind::min_dt);
  const std::int64_t escaped = count(Kind::escape);
  if (const std::int64_t removed = hit + stalled + escaped; removed > 0) {
    observer.warn(
        fmt::format("{} removed: {} hit a star, {} needed a step below min_dt and {} passed "
                    "escape_radius. See {}.",
                    removed == 1 ? "1 tracer was" : fmt::format("{} tracers were", removed), hit,
                    stalled, escaped, (folder_ / files::events).string()));
  }
  const auto collision = std::ranges::find(events_, Kind::collision, &cluster::Event::kind);
  if (collision != events_.end()) {
    observer.warn(fmt::format(
        R"(Stars {} and {} collided at time {:g}, which ended the run. To go on, set on_collision = "merge".)",
        id_of(collision->body), id_of(collision->other), collision->time));
  }
}

std::vector<Quantity> Fates::quantities() const {
  return {{"tracers_removed", count(Kind::hit) + count(Kind::min_dt) + count(Kind::escape)},
          {"mergers", count(Kind::merger)},
          {"collisions", count(Kind::collision)}};
}

std::string Fates::id_of(std::optional<std::size_t> row) const {
  return row ? fmt::to_string(setup_.ids[*row]) : "";
}

std::int64_t Fates::count(Kind kind) const {
  return std::ranges::count(events_, kind, &cluster::Event::kind);
}

}  // namespace warpstep::run
