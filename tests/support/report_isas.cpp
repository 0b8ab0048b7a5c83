// Says which ISAs the tests can run natively on this machine.
#include <algorithm>
#include <cstdio>
#include <samebits/context.hpp>

int main() {
  const auto usable = samebits::usable_isas();
  for (const bool wanted : {true, false}) {
    std::printf(wanted ? "ISAs run natively:" : "ISAs not run natively (emulated where the tests above say so):");
    for (const samebits::isa target : samebits::detail::all_isas) {
      if ((std::find(usable.begin(), usable.end(), target) != usable.end()) == wanted)
        std::printf(" %s", samebits::name(target));
    }
    std::printf("\n");
  }
}
