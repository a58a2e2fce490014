#include "run/fingerprint.hpp"

namespace warpstep::run {

std::string_view build_fingerprint() { return WARPSTEP_FINGERPRINT; }

}  // namespace warpstep::run
