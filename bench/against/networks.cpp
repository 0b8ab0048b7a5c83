#include <array>

#include "against/rows.hpp"
#include "ours.hpp"

namespace bench {
namespace {

[[maybe_unused]] const bool added = [] {
  using sizes = std::array<index_t, 4>;
  for (const sizes& s : {sizes{256, 2, 10, 1},
                         {256, 2, 10, 32},
                         {32, 32, 1000, 1},
                         {256, 256, 50, 1},
                         {256, 256, 50, 32},
                         {200, 200, 50, 24},
                         {128, 320, 50, 48},
                         {256, 256, 500, 32},
                         {256, 256, 50, 320}}) {
    share_row(
        "gru " + std::to_string(s[0]) + " -> " + std::to_string(s[1]) + ", " + std::to_string(s[2]) + " steps, batch " +
            std::to_string(s[3]),
        [s] { return gru_problem{s[0], s[1], s[2], s[3]}; }, our_gru);
  }
  share_row("gru_cell 1 -> 8, 1000 calls", [] { return cell_problem(); }, our_cell);
  return true;
}();

}  // namespace
}  // namespace bench
