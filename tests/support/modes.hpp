// Floating-point modes that a caller might have left set.
#pragma once

#include <cfenv>
#include <cstdint>

namespace test {

enum class mode { usual, flush_to_zero, upward, downward, trapping };
#if defined(__wasm__)
inline constexpr mode all_modes[] = {mode::usual};
#else
inline constexpr mode all_modes[] = {mode::usual, mode::flush_to_zero, mode::upward, mode::downward, mode::trapping};
#endif
inline constexpr const char* mode_names[] = {"usual", "flush-to-zero", "upward", "downward", "trapping"};

/// The control bits, without the exception flags.
inline std::uint64_t control_state() {
#if defined(__x86_64__)
  return __builtin_ia32_stmxcsr() & 0xffc0U;
#elif defined(__aarch64__)
  std::uint64_t word = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(word));
  return word;
#else
  return static_cast<std::uint64_t>(std::fegetround());
#endif
}

class scoped_mode {
 public:
  explicit scoped_mode([[maybe_unused]] mode wanted) {
    std::fegetenv(&saved_);
#if !defined(__wasm__)
    std::feclearexcept(FE_ALL_EXCEPT);
    if (wanted == mode::upward) std::fesetround(FE_UPWARD);
    if (wanted == mode::downward) std::fesetround(FE_DOWNWARD);
#endif
#if defined(__GLIBC__)
    if (wanted == mode::trapping) feenableexcept(FE_ALL_EXCEPT);
#elif defined(__x86_64__)
    // All but that of a subnormal operand, as glibc has it.
    if (wanted == mode::trapping) __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~0x1e80U);
#endif
#if defined(__x86_64__)
    if (wanted == mode::flush_to_zero) __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040U);
#elif defined(__aarch64__)
    if (wanted == mode::flush_to_zero) __asm__ volatile("msr fpcr, %0" : : "r"(control_state() | 1U << 24));
#endif
  }
  scoped_mode(const scoped_mode&) = delete;
  scoped_mode& operator=(const scoped_mode&) = delete;
  ~scoped_mode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace test
