// Tests every ISA that this machine can run, and then threads and absurd block sizes.
#include "support/contexts.hpp"

namespace test {

const std::vector<samebits::context>& contexts() {
  static const auto all = [] {
    std::vector<samebits::context> made;
    for (const samebits::isa target : samebits::usable_isas())
      made.emplace_back(samebits::context_options{.target = target});
    const samebits::isa second = made[made.size() > 1 ? 1 : 0].target();
    made.push_back(with_sizes(tiny_blocks, {.target = made[0].target(), .threads = 7}));
    made.push_back(with_sizes(huge_blocks, {.target = second, .threads = 3, .executor = in_reverse}));
    return made;
  }();
  return all;
}

}  // namespace test
