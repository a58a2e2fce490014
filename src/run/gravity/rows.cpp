#include "run/gravity/rows.hpp"

#include <algorithm>
#include <vector>

namespace warpstep::run {

void write_rows(TextFile& file, std::size_t count, int threads, const RowFormatter& format) {
  constexpr std::size_t block = 4096;
  std::vector<std::string> texts(threads);
  for (std::size_t done = 0; done < count; done += block * threads) {
#pragma omp parallel for num_threads(threads) if (count - done > block)
    for (int thread = 0; thread < threads; ++thread) {
      // Neighbours in `texts` share a cache line.
      std::string text = std::move(texts[thread]);
      text.clear();
      const std::size_t first = done + thread * block;
      for (std::size_t item = first; item < std::min(count, first + block); ++item) {
        format(item, text);
      }
      texts[thread] = std::move(text);
    }
    for (const std::string& text : texts) file.write(text);
  }
}

}  // namespace warpstep::run
