#pragma once

#include "io/output_file.hpp"

namespace warpstep::io::gsd {

class ContainerWriter {
  OutputFile file_;
};

}  // namespace warpstep::io::gsd
