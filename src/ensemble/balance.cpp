#include "ensemble/balance.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/stopwatch.hpp"

namespace warpstep::ensemble {

// For `parallel::Message`.
static auto fields(Loan& loan) {
  auto& [places, records, notes] = loan;
  return std::tie(places, records, notes);
}

namespace {

struct Parcel {
  int partner;
  parallel::Message contents{};
  std::size_t size = contents.bytes().size();
};

/// All at once, since a chain of ranks that wait for each other may be as long as there are ranks.
void trade(parallel::Communicator& ranks, std::vector<Parcel> out, std::vector<Parcel>& in) {
  std::vector<parallel::Outgoing> sends;
  std::vector<parallel::Incoming> receives;
  sends.reserve(out.size());
  receives.reserve(in.size());
  for (const Parcel& each : out) sends.push_back({each.partner, &each.size, sizeof each.size});
  for (Parcel& each : in) receives.push_back({each.partner, &each.size, sizeof each.size});
  ranks.exchange(sends, receives);

  sends.clear();
  receives.clear();
  for (Parcel& each : out) sends.push_back({each.partner, each.contents.bytes().data(), each.size});
  for (Parcel& each : in) {
    each.contents.bytes().resize(each.size);
    receives.push_back({each.partner, each.contents.bytes().data(), each.size});
  }
  ranks.exchange(sends, receives);
}

}  // namespace

int home_of(std::size_t system, int ranks) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t turn = (system / ranks * golden_ratio >> 32) * ranks >> 32;
  return static_cast<int>((system + turn) % ranks);
}

/// No time is lost while every rank has enough to run, so a small difference is left alone.
bool is_uneven(std::span<const std::int64_t> running) {
  const auto [fewest, most] = std::ranges::minmax(running);
  return most - fewest > 1 + most / 4;
}

std::vector<Lending> even_out(std::span<const std::int64_t> running) {
  const std::int64_t ranks = std::ssize(running);
  const std::int64_t total = std::reduce(running.begin(), running.end());
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int rank) { return running[rank]; });
  // What cannot be divided stays with those that have the most.
  std::vector<std::int64_t> surplus(ranks);
  for (std::int64_t place = 0; place < ranks; ++place) {
    surplus[place] = running[order[place]] - total / ranks - (place < total % ranks ? 1 : 0);
  }

  std::vector<Lending> loans;
  for (std::int64_t from = 0, to = ranks - 1; from < to;) {
    const std::int64_t systems = std::min(surplus[from], -surplus[to]);
    if (systems > 0) {
      loans.push_back({order[from], order[to], systems});
      surplus[from] -= systems;
      surplus[to] += systems;
    }
    if (surplus[from] <= 0) ++from;
    if (surplus[to] >= 0) --to;
  }
  return loans;
}

void make_loans(Simulation& simulation, parallel::Communicator& ranks,
                std::span<const Lending> loans) {
  std::vector<Parcel> out;
  std::vector<Parcel> in;
  for (const auto& [from, to, systems] : loans) {
    if (from == ranks.rank()) out.push_back({to, parallel::Message::of(simulation.lend(systems))});
    if (to == ranks.rank()) in.push_back({from});
  }
  trade(ranks, std::move(out), in);
  for (Parcel& each : in) simulation.host(std::exchange(each.contents, {}).take<Loan>());
}

void recall_loans(Simulation& simulation, parallel::Communicator& ranks,
                  std::span<const Lending> loans) {
  std::vector<Parcel> out;
  std::vector<Parcel> in;
  for (std::size_t place = loans.size(); place-- > 0;) {
    const auto& [from, to, systems] = loans[place];
    if (to == ranks.rank()) out.push_back({from, parallel::Message::of(simulation.send_home())});
    if (from == ranks.rank()) in.push_back({to});
  }
  trade(ranks, std::move(out), in);
  for (Parcel& each : in) simulation.take_back(std::exchange(each.contents, {}).take<Loan>());
}

/// Each batch is to take half of the time that is left. Once the least batch is too long for that,
/// the turns get shorter, or all ranks would wait for the one that began a batch last.
std::int64_t Shift::work(Simulation& simulation, double seconds, tune::Plan plan) {
  const Stopwatch stopwatch;
  auto& steps = std::get<std::int64_t>(plan.at("compact_every"));
  std::int64_t done = 0;
  for (double left = seconds; !simulation.arrived();) {
    simulation.advance(1 + static_cast<std::int64_t>(work_per_second_ * left / 2), plan);
    const tune::Cost cost = simulation.collect(true).value();
    done += cost.work;
    if (cost.seconds > 0) work_per_second_ = static_cast<double>(cost.work) / cost.seconds;
    left = seconds - stopwatch.seconds();
    if (left < seconds / 128 + 50e-6) break;
    for (double next = cost.seconds / 2; next > left && steps > 4; next /= 4) steps /= 4;
  }
  return done;
}

}  // namespace warpstep::ensemble
