#include <cmath>
#include <samebits/accumulators.hpp>

#include "support/harness.hpp"

TEMPLATE_TEST_CASE("an exact accumulator takes more than 2^32 additions", "", float, double) {
  using T = TestType;
  // Every bit of it is set, so its limbs fill as fast as they can.
  const T x = std::nextafter(T{0x1p14}, T{0});
  constexpr std::int64_t count = std::int64_t{1} << 33;
  sb::exact_accumulator<T> singly;
  for (std::int64_t i = 0; i < count; ++i) singly.add(x);
  CHECK(singly.value() == std::ldexp(x, 33));

  // Short pieces of a wide range, which go into the limbs term by term.
  auto piece = test::filled<T>(1025, x);
  piece[7] = std::numeric_limits<T>::denorm_min();
  sb::exact_accumulator<T> in_pieces;
  for (std::int64_t i = 0; i < count / 1024; ++i) in_pieces.add(piece);
  in_pieces.add(-singly.value());
  CHECK(in_pieces.value() == std::ldexp(piece[7], 23));
}
