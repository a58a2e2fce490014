#include "cli/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace warpstep::cli {
namespace {

// Any thread may be the one that takes a signal.
std::atomic<int> last_signal = 0;
std::atomic<int> checkpoint_requests = 0;

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool on_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string bar(double fraction, int width) {
  std::string text;
  for (int cell = 0; cell < width; ++cell) text += cell + 0.5 < fraction * width ? "█" : "░";
  return text;
}

}  // namespace

Console::Console(bool json, bool quiet) : json_(json), quiet_(quiet), terminal_(on_terminal()) {}

void Console::print(std::string_view text) {
  if (muted_) return;
  erase_bar();
  first_done_ = -1;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw RunError("Cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void Console::result(const run::Node& report, std::string_view text) {
  print(json_ ? run::to_json(report) : text);
}

int Console::fail(std::string_view message, int status) {
  if (muted_) return status;
  erase_bar();
  say(fmt::format("error: {}\n", message));
  if (json_) {
    run::Node report;
    report.set("error", std::string(message));
    report.set("status", std::int64_t{status});
    std::fputs(run::to_json(report).c_str(), stdout);
  }
  return status;
}

void Console::note(std::string_view text) {
  if (!quiet_) say_once(fmt::format("{}\n", text));
}

void Console::warn(std::string_view text) { say_once(fmt::format("warning: {}\n", text)); }

void Console::progress(const Progress& progress) {
  if (quiet_) return;
  const double now = clock_.seconds();
  if (first_done_ < 0) {
    first_done_ = progress.done;
    first_seconds_ = shown_seconds_ = now;
    shown_tenth_ = 0;
  }
  // A log gets a line for each tenth of the work at most, and none while things go quickly.
  const double fraction = static_cast<double>(progress.done) / static_cast<double>(progress.total);
  const auto tenth = static_cast<std::int64_t>(10 * fraction);
  const double waited = now - shown_seconds_;
  const bool due = terminal_ ? waited > 0.1 : waited > 2 && tenth > shown_tenth_;
  if (!due || progress.done <= first_done_) return;
  shown_seconds_ = now;
  shown_tenth_ = tenth;

  const double rate = static_cast<double>(progress.done - first_done_) / (now - first_seconds_);
  const std::string reached = progress.time
                                  ? fmt::format("time {:.6g}", *progress.time)
                                  : fmt::format("{}/{} steps  {:.{}f} steps/s", progress.done,
                                                progress.total, rate, rate < 100 ? 1 : 0);
  const std::string status = fmt::format(
      "{:3.0f}%  {}  {} left  stage {}", std::floor(100 * fraction), reached,
      duration(static_cast<double>(progress.total - progress.done) / rate), progress.stage);
  if (!terminal_) return say(status + '\n');
  // Wrapping is off meanwhile, so that a long line is cut and the next one can replace it.
  say(fmt::format("\r\x1b[?7l{} {}\x1b[K\x1b[?7h",
                  bar(fraction, std::clamp(terminal_width() - 68, 6, 32)), status));
  bar_shown_ = true;
}

void Console::catch_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) { last_signal = caught; });
  }
  std::signal(SIGUSR1, [](int /*caught*/) { ++checkpoint_requests; });
}

void Console::count_as(int signal) { last_signal = signal; }

void Console::forget_signal() { last_signal = 0; }

int Console::checkpoints_requested() const { return checkpoint_requests; }

int Console::caught_signal() { return last_signal; }

void Console::say_once(std::string line) {
  const auto [said, fresh] = said_.insert(std::move(line));
  if (!fresh || muted_) return;
  erase_bar();
  say(*said);
}

void Console::erase_bar() {
  if (std::exchange(bar_shown_, false)) say("\r\x1b[K");
}

std::string plain(const run::Node& value) {
  const auto* text = value.as<std::string>();
  return text != nullptr ? *text : run::to_inline_toml(value);
}

std::string plain(const run::Node::Table& plan) {
  std::string text;
  for (const run::Node& knob : plan) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", knob.key, plain(knob));
  }
  return text;
}

}  // namespace warpstep::cli
