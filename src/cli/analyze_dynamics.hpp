#pragma once

#include "analysis/self_correlation.hpp"
#include "cli/analyze.hpp"

namespace warpstep::cli {

struct FramesResult {
  analysis::Table table;
  std::int64_t frames = 0;
};

/// Reads the file twice: the times choose the origins, and so what must be kept.
FramesResult analyze_dynamics(analysis::SelfCorrelation::Function function,
                              const AnalyzeArguments& arguments, int threads, Console& console);

}  // namespace warpstep::cli
