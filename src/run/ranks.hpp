#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "parallel/communicator.hpp"
#include "warpstep/run.hpp"

/// A run that several ranks make together: see parallel/crew.hpp.
namespace warpstep::run {

/// Every rank calls this. The leader does the `work`, with an observer that also hears the others'
/// wishes, and they serve it. All return its summary, or throw its error. With no `options.ranks`
/// it just does the work.
Summary together(const RunOptions& options, Observer& observer,
                 const std::function<Summary(Observer&)>& work);

/// Whether every rank was given the same `task`. If not, each is meant to do its own. Every rank
/// calls this.
bool same_everywhere(parallel::Communicator& ranks, std::string_view task);

/// Every rank calls it. It throws `own` if there is one, and InputError if only others have one.
/// `ranks` may be null.
void refuse_together(parallel::Communicator* ranks, const std::exception_ptr& own,
                     const std::string& for_the_others);

}  // namespace warpstep::run
