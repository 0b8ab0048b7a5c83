// Calls with a guard of their own on the floating-point mode, which no release's program depends on.
#include <samebits/gemm.hpp>
#include <samebits/gradient_accumulator.hpp>
#include <samebits/io/pytorch.hpp>
#include <samebits/io/safetensors.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"
#include "support/modes.hpp"

TEMPLATE_TEST_CASE("a small product that goes straight to its kernel has its bits in any floating-point mode", "",
                   float, double) {
  using T = TestType;
  const std::vector<T> a = test::data<T>(1, 15);
  const std::vector<T> b = test::data<T>(2, 80);
  const std::vector<T> expected = reference::gemm<T>(3, 16, 5, 1, a, b, 0, std::vector<T>(48));
  for (const test::mode mode : test::all_modes) {
    std::vector<T> c(48);
    {
      const test::scoped_mode set(mode);
      sb::gemm(sb::row_major(a.data(), 3, 5), sb::row_major(b.data(), 5, 16), sb::row_major(c.data(), 3, 16));
    }
    REQUIRE_SAME_BITS(test::bits(c), expected);
  }
}

TEST_CASE("the parts of an ordered gradient travel and join in any floating-point mode") {
  // A subnormal part, and two whose sums round down and up.
  const std::vector<float> first = {0x1p-140F, 1, 1};
  const std::vector<float> second = {0, 0x1p-30F, -0x1p-30F};
  for (const test::mode mode : test::all_modes) {
    sb::gradient_accumulator<float> total(1, 3, sb::ordered{1});
    std::vector<float> found(3);
    {
      const test::scoped_mode set(mode);
      total.add_part({0, 1}, first);
      total.add_part({1, 2}, second);
      total.copy_part({0, 2}, found);
    }
    REQUIRE_SAME_BITS(test::bits(found), first);
  }
}

// libstdc++ does inexact arithmetic when it extends a path that has an odd number of parts.
TEST_CASE("files at any depth are written and opened in a floating-point mode that traps") {
  const test::temporary_folder top;
  const std::vector<float> weight = {2, 3};
  std::filesystem::path folder = top.path();
  for (int depth = 0; depth < 4; ++depth) {
    folder /= "deeper";
    std::filesystem::create_directory(folder);
    const std::filesystem::path file = folder / "model.safetensors";
    std::vector<std::string> names;
    std::vector<float> y(2);
    {
      const test::scoped_mode set(test::mode::trapping);
      sb::io::write_safetensors(file, {{"weight", weight, {2, 1}}});
      names = sb::io::safetensors(folder).names();
      // A loader looks for other shards beside the file.
      const sb::linear<float> layer = sb::io::load_linear<float>(sb::io::safetensors(file));
      layer(sb::row_major(weight.data(), 1, 1), sb::row_major(y.data(), 1, 2));
    }
    CHECK(names == std::vector<std::string>{"weight"});
    CHECK(y == std::vector<float>{4, 6});
  }
}
