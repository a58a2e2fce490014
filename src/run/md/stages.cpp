#include "run/md/stages.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "run/keys.hpp"

namespace warpstep::run {
namespace {

constexpr std::int64_t max_step = std::int64_t{1} << 62;
constexpr double default_tau_in_steps = 100;

/// Keys that `output` lacks are filled in from `fallback`.
Schedule read_schedule(const Field& output, const Schedule& fallback, Observer& observer) {
  output.allow({"folder", "log_every", "frames_every", "xyz", "checkpoint_seconds"});
  check_checkpoint_seconds(output, observer);
  return {.log_every = output.get("log_every", fallback.log_every).count(),
          .frames_every = output.get("frames_every", fallback.frames_every).count(),
          .xyz = output.get("xyz", fallback.xyz).flag()};
}

md::Ramp read_temperature(const Field& field) {
  const auto read = [](const Field& end) {
    if (end.non_negative() == 0) {
      end.refuse(
          "cannot be held: the Nosé-Hoover thermostat divides by it. Give a number above 0.");
    }
    return end.real();
  };
  if (field.is_list()) field.refuse("is a list. Write a ramp like { from = 2, to = 0.5 }.");
  if (!field.is_table()) return {.from = read(field), .to = read(field)};
  field.allow({"from", "to"});
  constexpr std::string_view advice = "Write a ramp like { from = 2, to = 0.5 }.";
  return {.from = read(field.require("from", advice)), .to = read(field.require("to", advice))};
}

md::Method read_method(const Field& field) {
  constexpr std::array methods = {md::Method::nve, md::Method::nvt};
  return methods[field.choice({"nve", "nvt"}, {"langevin", "brownian", "npt", "fire", "sllod"})];
}

md::Stage read_integrator(const Field& table, Observer& observer) {
  md::Stage stage;
  stage.method = read_method(table.require("method", R"(Add method = "nve" or "nvt".)"));
  stage.dt = table.require("dt", "Give the time step, like dt = 0.005.").positive();
  if (stage.method == md::Method::nvt) {
    stage.temperature = read_temperature(table.require("temperature", "Give the one to hold."));
    const Field tau = table.get("tau", default_tau_in_steps * stage.dt);
    stage.tau = tau.positive();
    if (stage.tau < 2 * stage.dt) {
      observer.warn(tau.message("is too short for dt to resolve. Use some tens of steps or more."));
    }
    return stage;
  }
  // Not an error, because --set can change the method but cannot remove a key.
  for (const std::string_view key : {"temperature", "tau"}) {
    if (const std::optional<Field> field = table.find(key)) {
      observer.warn(field->message(R"(has no effect with "nve", which has no thermostat.)"));
    }
  }
  return stage;
}

std::int64_t read_steps(const Field& table, const MdStage& stage, Observer& observer) {
  const Field field = table.one_of({"steps", "time", "until"}, "Add one, like steps = 10000.");
  const auto check = [&](auto steps) {
    if (steps > static_cast<decltype(steps)>(max_step - stage.first_step)) {
      field.refuse("takes the step count past 2^62. Shorten the stage.");
    }
    return static_cast<std::int64_t>(steps);
  };
  if (field.node().key == "steps") return check(field.count());

  const double start = field.node().key == "until" ? stage.first_time : 0.0;
  const double exact = (field.non_negative() - start) / stage.physics.dt;
  const double steps = std::round(exact);
  if (steps < 0) {
    field.refuse(
        fmt::format("is before the stage starts, at time {:g}. Give a later time.", start));
  }
  if (std::abs(steps - exact) > 1e-6 + 1e-12 * steps) {
    observer.warn(field.message(fmt::format(
        "is not a whole number of steps away. The stage takes {} and ends at time {:g}.", steps,
        stage.first_time + steps * stage.physics.dt)));
  }
  return check(steps);
}

}  // namespace

std::vector<MdStage> read_stages(const Field& root, std::int64_t first_step, Observer& observer) {
  const Schedule schedule = read_schedule(root.get("output", Node::Table{}), {}, observer);
  const std::vector<Field> tables = root.tables("stage");
  if (tables.empty()) root.refuse("has no stage. Add a [[stage]] with method, dt and steps.");

  std::vector<MdStage> stages;
  std::vector<std::string> labels;
  double time = 0;
  for (const Field& table : tables) {
    // The keys of another method are best explained by the method's name.
    if (const std::optional<Field> method = table.find("method")) read_method(*method);
    table.allow({"name", "method", "dt", "steps", "time", "until", "temperature", "tau", "output"},
                {"gamma", "pressure"});
    MdStage stage{.label = labels.emplace_back(read_label(table, labels)),
                  .physics = read_integrator(table, observer),
                  .schedule = schedule,
                  .first_step = first_step,
                  .first_time = time};
    stage.physics.steps = read_steps(table, stage, observer);
    if (const std::optional<Field> output = stage_output(table)) {
      stage.schedule = read_schedule(*output, schedule, observer);
    }
    first_step = stage.last_step();
    time = stage.time_at(first_step);
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace warpstep::run
