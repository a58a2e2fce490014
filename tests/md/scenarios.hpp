#pragma once

#include <string>
#include <vector>

#include "md/systems.hpp"

namespace warpstep::test {

struct Scenario {
  std::string name;
  Configuration system;
  md::Stage stage;
};

/// Every method and protocol, and most of them in company, on a melt of so many cells.
std::vector<Scenario> scenarios(int cells = 5);

}  // namespace warpstep::test
