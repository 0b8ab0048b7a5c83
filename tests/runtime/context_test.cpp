#include <algorithm>
#include <samebits/digest.hpp>
#include <samebits/gemm.hpp>
#include <thread>

#include "support/harness.hpp"

using test::index_t;

TEST_CASE("a context holds a usable ISA and a limit on threads") {
  const auto usable = sb::usable_isas();
  CHECK(usable.back() == sb::isa::portable);
  for (const sb::isa target :
       {sb::isa::avx512, sb::isa::avx2, sb::isa::fma128, sb::isa::neon, sb::isa::wasm128, sb::isa::portable}) {
    if (std::find(usable.begin(), usable.end(), target) == usable.end()) {
      CHECK_REFUSED(sb::context({.target = target}), std::string("target is ") + sb::name(target) + ", which this CPU");
      continue;
    }
    const sb::context ctx({.target = target, .threads = 2});
    CHECK(ctx.target() == target);
    CHECK(ctx.threads() == 2);
  }
  CHECK(sb::context().threads() == 1);
  CHECK(sb::context({.threads = usable.size()}).target() == sb::context().target());
  CHECK_REFUSED(sb::context({.threads = 0}), "threads is 0");
  CHECK_REFUSED(sb::context({.target = static_cast<sb::isa>(77)}), "target is unknown");
  STATIC_REQUIRE(std::is_base_of_v<std::invalid_argument, sb::argument_error>);
}

#if defined(__x86_64__) && defined(__GLIBC__)
TEST_CASE("the processor tells the sizes of its caches") {
  // In a virtual machine, the C library and the kernel may be told different things.
  const sb::detail::cache_sizes told = sb::detail::caches_from_cpuid();
  const sb::detail::cache_sizes listed = sb::detail::caches_from_sysfs();
  CAPTURE(told.level1, told.level2, listed.level1, listed.level2);
  CHECK((told.level1 == listed.level1 || told.level1 == sysconf(_SC_LEVEL1_DCACHE_SIZE)));
  CHECK((told.level2 == listed.level2 || told.level2 == sysconf(_SC_LEVEL2_CACHE_SIZE)));
  if (std::filesystem::exists("/sys/devices/system/cpu/cpu0/cache/index2/size")) CHECK(listed.level2 > listed.level1);
}
#endif

TEST_CASE("scratch can be borrowed by nested calls, and while a thread ends") {
  const sb::detail::thread_scratch outer(1000);
  const sb::detail::thread_scratch inner(1000);
  CHECK(outer.data() != inner.data());

  struct late_caller {
    float* result;
    void multiply() const {
      const float three = 3;
      sb::gemm(sb::row_major(&three, 1, 1), sb::row_major(&three, 1, 1), sb::row_major(result, 1, 1), {.beta = 1});
    }
    ~late_caller() { multiply(); }
  };
  float total = 0;
  std::thread([&] {
    static thread_local const late_caller caller{&total};
    caller.multiply();
  }).join();
  CHECK(total == 18);
}

TEMPLATE_TEST_CASE("a digest follows the logical order of any view", "", float, double) {
  test::random rng(1);
  const auto values = rng.values<TestType>(60, 0, 6);
  std::uint64_t expected = 0;
  for (std::size_t i = 0; i < values.size(); ++i) expected += test::mix(test::mix(i) ^ test::bits(values[i]));
  CHECK(sb::digest(values) == expected);
  CHECK(sb::digest(test::part(values, 0, 7)) + sb::digest(test::part(values, 7, 53), 7) == expected);
  CHECK(sb::digest(std::vector<TestType>()) == 0);
  for (int round = 0; round < 20; ++round) {
    CHECK(sb::digest(test::placed(rng, values).vector()) == expected);
    CHECK(sb::digest(test::placed(rng, values, 6, 10).matrix()) == expected);
    CHECK(sb::digest(test::placed(rng, values, {3, 4, 5}).sequence()) == expected);
  }
}
