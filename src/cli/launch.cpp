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

parallel::Communicator* ranks_sharing(const std::vector<std::string>& words) {
  const auto command =
      std::ranges::find_if(words, [](auto& word) { return !word.starts_with('-'); });
  if (command == words.end() || *command != "run") return nullptr;
  parallel::Communicator* ranks = parallel::world();
  return ranks != nullptr && run::same_everywhere(*ranks, task_of(words)) ? ranks : nullptr;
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
