#include "parallel/message.hpp"

#include <algorithm>
#include <stdexcept>

namespace warpstep::parallel {

void Message::append(std::span<const std::byte> more) {
  bytes_.insert(bytes_.end(), more.begin(), more.end());
}

void Message::extract(std::span<std::byte> into) {
  if (into.size() > bytes_.size() - taken_) {
    throw std::logic_error("A message ends early. Are all ranks the same build of Warpstep?");
  }
  std::copy_n(bytes_.data() + taken_, into.size(), into.data());
  taken_ += into.size();
}

}  // namespace warpstep::parallel
