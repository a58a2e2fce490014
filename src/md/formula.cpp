#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>

#include "md/curve.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

constexpr std::string_view example = R"x("a*exp(-r/b)")x";

/// On one line, and with Python's ** as ^. Every character keeps its place, for messages.
std::string respelled(std::string_view typed) {
  std::string text(typed);
  std::ranges::replace_if(
      text, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  for (std::size_t at = 0; (at = text.find("**", at)) != std::string::npos;) {
    text.replace(at, 2, "^ ");
  }
  return text;
}

/// muparser would assign, and so change r or a parameter.
bool assigns(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool compares = std::string_view("<>!=").find(text[at]) != std::string_view::npos;
    if (compares && text.substr(at + 1).starts_with('=')) {
      ++at;
    } else if (text[at] == '=') {
      return true;
    }
  }
  return false;
}

void check_spelling(std::string_view text) {
  if (text.size() > max_formula_length) {
    throw InputError(fmt::format("has {} characters, past the limit of {}. Use a table instead.",
                                 text.size(), max_formula_length));
  }
  const auto odd = std::ranges::find_if(text, [](unsigned char c) { return c < ' ' || c > '~'; });
  if (odd != text.end()) {
    throw InputError(fmt::format(
        "has a character at position {} that is not plain ASCII. Spell out Greek letters, and use "
        "- * / ^ as operators.",
        odd - text.begin() + 1));
  }
  if (assigns(text)) {
    throw InputError(fmt::format(
        "has an =. Give only the right-hand side, like {}, and each parameter as a key of its own.",
        example));
  }
}

class Formula final : public Curve {
 public:
  Formula(const std::string& text, double r_min) {
    name = fmt::format("the formula \"{}{}\"", text.substr(0, 60), text.size() > 60 ? "..." : "");
    start = r_min;
    // muparser's own pi has 13 digits, and its log had base 10 in older versions.
    parser_.ClearConst();
    parser_.DefineConst("pi", std::numbers::pi);
    parser_.DefineFun(
        "log", +[](double x) { return std::log(x); });
    parser_.DefineFun(
        "pow", +[](double x, double y) { return std::pow(x, y); });
    parser_.DefineFun(
        "erf", +[](double x) { return std::erf(x); });
    parser_.DefineFun(
        "erfc", +[](double x) { return std::erfc(x); });
    parser_.SetExpr(text);

    for (const auto& variable : parser_.GetUsedVar()) parameters.push_back(variable.first);
    if (std::erase(parameters, "r") == 0) {
      throw InputError(fmt::format("does not name the distance r. Write it like {}.", example));
    }
    values_.resize(parameters.size());
    parser_.DefineVar("r", &r_);
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      parser_.DefineVar(parameters[index], &values_[index]);
    }
    int results = 0;
    parser_.Eval(results);
    if (results != 1) {
      throw InputError("has a comma outside a function. Write numbers with a decimal point.");
    }
  }

  [[nodiscard]] double energy(double r, std::span<const double> values) const override {
    const std::scoped_lock lock(mutex_);
    r_ = r;
    std::copy_n(values.begin(), values_.size(), values_.begin());
    return parser_.Eval();
  }

 private:
  mu::Parser parser_;
  // The parser reads its variables from these.
  mutable std::mutex mutex_;
  mutable double r_ = 1;
  mutable std::vector<double> values_;
};

}  // namespace

std::shared_ptr<const Curve> make_formula(std::string_view text, double start) {
  const std::string plain = respelled(text);
  check_spelling(plain);
  try {
    return std::make_shared<Formula>(plain, start);
  } catch (const mu::ParserError& error) {
    std::string_view cause = error.GetMsg();
    if (cause.ends_with('.')) cause.remove_suffix(1);
    throw InputError(fmt::format(
        "cannot be read: {}. Write it like {}, with a * in every product. The functions are exp, "
        "log, sqrt, pow, abs, min, max, erf, erfc, and sin, cos, tanh and their kin.",
        cause, example));
  }
}

}  // namespace warpstep::md
