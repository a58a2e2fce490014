#pragma once

#include <deque>
#include <optional>
#include <utility>

namespace warpstep {

/// `collect`, for an engine whose batches have ended when `advance` returns.
template <class T>
std::optional<T> take_oldest(std::deque<T>& queue) {
  if (queue.empty()) return std::nullopt;
  T oldest = std::move(queue.front());
  queue.pop_front();
  return oldest;
}

}  // namespace warpstep
