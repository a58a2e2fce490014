#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "run/scan/scan.hpp"

namespace warpstep::run {

/// A path, and the size that the leader finds there.
using SharedFile = std::pair<std::string, std::uintmax_t>;

/// What every rank of a scan must see: the files that its runs read, and its output folder. For
/// that stands a new and hidden file, in the folder or the nearest one above, while this lives.
class SharedFiles {
 public:
  SharedFiles(const Scan& scan, Settings& settings);
  SharedFiles(const SharedFiles&) = delete;
  SharedFiles& operator=(const SharedFiles&) = delete;
  ~SharedFiles();

  [[nodiscard]] const std::vector<SharedFile>& list() const { return list_; }
  /// For one of the `list`. Throws InputError.
  [[noreturn]] void refuse(std::size_t unseen, std::size_t rank) const;

 private:
  const Scan& scan_;
  std::vector<SharedFile> list_;
  std::string marker_;  ///< Empty where nothing can be written, which the scan refuses later.
};

std::optional<std::size_t> first_unseen(std::span<const SharedFile> list);

}  // namespace warpstep::run
