#include "cli/launch.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "parallel/launch.hpp"
#include "run/ranks.hpp"

namespace warpstep::cli {
namespace {

/// Without what each rank may choose for itself.
std::string task_of(const std::vector<std::string>& words) {
  std::error_code none;
  std::string task = std::filesystem::current_path(none).string();
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool is_own = *word == "--device" || *word == "--threads";
    if (is_own && word + 1 != words.end()) {
      ++word;
    } else if (!word->starts_with("--device=") && !word->starts_with("--threads=")) {
      task += '\0' + *word;
    }
  }
  return task;
}

}  // namespace

bool is_a_run(const std::vector<std::string>& words) {
  const auto command =
      std::ranges::find_if(words, [](auto& word) { return !word.starts_with('-'); });
  return command != words.end() && *command == "run";
}

parallel::Communicator* ranks_sharing(const std::vector<std::string>& words, Observer& observer) {
  parallel::Communicator* ranks = parallel::world();
  if (ranks == nullptr || run::same_everywhere(*ranks, task_of(words))) return ranks;
  if (ranks->leads()) {
    observer.note("The ranks differ in their commands or working folders, so each runs alone.");
  }
  return nullptr;
}

int leave_together(parallel::Communicator* ranks, int status) {
  if (ranks != nullptr && !ranks->broken()) {
    parallel::Message leaders = parallel::Message::of(status);
    ranks->broadcast(leaders);
    leaders.take(status);
  }
  parallel::leave(status);
  return status;
}

}  // namespace warpstep::cli
