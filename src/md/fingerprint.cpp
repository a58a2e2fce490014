#include "md/fingerprint.hpp"

namespace warpstep::md {

std::string_view build_fingerprint() { return WARPSTEP_FINGERPRINT; }

}  // namespace warpstep::md
