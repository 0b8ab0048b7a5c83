// Tests every ISA that this machine can run.
#include <samebits/context.hpp>

namespace test {

const std::vector<samebits::context>& contexts() {
  static const auto all = [] {
    std::vector<samebits::context> made;
    for (const samebits::isa target : samebits::usable_isas())
      made.emplace_back(samebits::context_options{.target = target});
    return made;
  }();
  return all;
}

}  // namespace test
