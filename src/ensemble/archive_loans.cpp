// How an archive lends records to another, and gets them back.

#include <algorithm>
#include <utility>

#include "ensemble/archive.hpp"

namespace warpstep::ensemble {

/// They are picked evenly, so that both sides keep the same mix of sizes and costs.
Loan Archive::lend(std::size_t count) {
  std::vector<std::size_t> running;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Need need = (*this)[index].ledger().need;
    if (need != Need::aim && need != Need::nothing) running.push_back(index);
  }
  Loan loan;
  count = std::min(count, running.size());
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t index = running[k * running.size() / count];
    loan.places.push_back(index);
    loan.records.insert(loan.records.end(), data() + offsets_[index], data() + offsets_[index + 1]);
    (*this)[index].ledger().need = Need::nothing;
  }
  return loan;
}

void Archive::take_back(const Loan& loan) {
  const double* record = loan.records.data();
  for (const std::size_t index : loan.places) {
    const std::size_t doubles = offsets_[index + 1] - offsets_[index];
    std::copy_n(record, doubles, data() + offsets_[index]);
    record += doubles;
  }
  for (Note note : loan.notes) {
    note.record = static_cast<std::uint32_t>(loan.places[note.record]);
    notes_.push_back(note);
  }
}

void Archive::host(const Loan& loan) {
  add_records(loan.records);
  guests_.push_back(loan.places);
}

Loan Archive::send_home() {
  const std::size_t first = size() - guests_.back().size();
  Loan loan{.places = std::move(guests_.back()),
            .records = {data() + offsets_[first], data() + offsets_.back()},
            .notes = {}};
  const auto leaves = [&](const Note& note) { return note.record >= first; };
  std::ranges::copy_if(notes_, std::back_inserter(loan.notes), leaves);
  std::erase_if(notes_, leaves);
  for (Note& note : loan.notes) note.record -= static_cast<std::uint32_t>(first);

  guests_.pop_back();
  offsets_.resize(first + 1);
  resize_data(offsets_.back());
  return loan;
}

}  // namespace warpstep::ensemble
