// usage: conformance VECTORS [ISAS]
// Checks the vectors on every usable ISA, in every floating-point mode. ISAS, such as "fma128,portable", is the
// list that must be usable. With "-" for VECTORS, it checks that alone.
#include <cstdio>

#include "conformance/training_vectors.hpp"

int main(int argc, char** argv) {
  namespace sb = samebits;
  if (argc < 2) return 2;
  const auto lines = test::conformance::read_lines(argv[1]);
  std::string usable;
  bool failed = false;
  for (const sb::isa target : sb::usable_isas()) {
    usable.append(usable.empty() ? "" : ",").append(sb::name(target));
    for (const test::mode mode : test::all_modes) {
      if (std::string(argv[1]) == "-") break;
      const sb::context ctx({.target = target});
      const std::string faults =
          test::conformance::check(ctx, lines, mode) + test::conformance::check_training(ctx, argv[1], mode);
      std::printf("%s, %s: %s\n", sb::name(target), test::mode_names[static_cast<int>(mode)],
                  faults.empty() ? "the same bits" : faults.c_str());
      failed = failed || !faults.empty();
    }
  }
  if (argc > 2 && usable != argv[2]) {
    std::printf("the usable ISAs are %s, not %s\n", usable.c_str(), argv[2]);
    failed = true;
  }
  return failed ? 1 : 0;
}
