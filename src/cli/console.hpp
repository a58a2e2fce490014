#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "core/stopwatch.hpp"
#include "run/node.hpp"
#include "warpstep/run.hpp"

namespace warpstep::cli {

/// All that the program prints: results on standard output, and the rest on standard error.
class Console : public Observer {
 public:
  Console(bool json, bool quiet);

  [[nodiscard]] bool json() const { return json_; }
  [[nodiscard]] bool quiet() const { return quiet_; }

  /// For a rank that follows: the leader speaks for all.
  void mute() { muted_ = quiet_ = true; }

  /// To standard output. Throws RunError if it cannot be written.
  void print(std::string_view text);
  /// The report under --json, and otherwise the text.
  void result(const run::Node& report, std::string_view text);
  /// Also on standard output under --json, where scripts look. Returns `status`.
  int fail(std::string_view message, int status);

  // A note or a warning is printed only the first time.
  void note(std::string_view text) override;
  void warn(std::string_view text) override;
  void progress(const Progress& progress) override;

  /// From now on SIGINT and SIGTERM ask for a clean stop, and SIGUSR1 for a checkpoint.
  static void catch_signals();
  /// Gives a run that stopped for another reason the exit status of this signal.
  static void count_as(int signal);
  /// For a failure, which must not pass for a clean stop.
  static void forget_signal();
  /// Zero if none has come.
  [[nodiscard]] static int caught_signal();
  [[nodiscard]] bool stop_requested() const override { return caught_signal() != 0; }
  [[nodiscard]] int checkpoints_requested() const override;

 private:
  void say_once(std::string line);
  void erase_bar();

  bool json_;
  bool quiet_;
  bool terminal_;
  bool muted_ = false;
  bool bar_shown_ = false;
  std::set<std::string> said_;

  Stopwatch clock_;
  double first_seconds_ = 0;  ///< When progress was first heard of, and how far it was.
  std::int64_t first_done_ = -1;
  double shown_seconds_ = 0;
  std::int64_t shown_tenth_ = 0;
};

/// A value without the quotes of TOML.
std::string plain(const run::Node& value);
/// "lanes = 4, skin = 0.4".
std::string plain(const run::Node::Table& plan);

}  // namespace warpstep::cli
