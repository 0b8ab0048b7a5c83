// The floating-point mode that the contract needs: to nearest, subnormals kept, no traps.
#pragma once

#include <cstdint>

#include "samebits/detail/base/build_name.hpp"

#if !defined(__x86_64__) && !defined(__aarch64__) && !defined(__wasm__)
#include <cfenv>
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Sets the contract's mode on this thread for its lifetime, and then restores the caller's.
///
/// The optimiser may move arithmetic across the guard, but not a call that it cannot see into. So all
/// arithmetic is in kernels, and kernels are called through the opaque tables of dispatch/.
class fp_mode_guard {
 public:
  fp_mode_guard(const fp_mode_guard&) = delete;
  fp_mode_guard& operator=(const fp_mode_guard&) = delete;

#if defined(__x86_64__) || defined(__aarch64__)
  // Writing the register is slow, and most callers are in the right mode already.
  SAMEBITS_INLINE fp_mode_guard() : saved_(read()) {
    if (differs()) write((saved_ & ~control) | wanted);
  }
  SAMEBITS_INLINE ~fp_mode_guard() {
    if (differs()) write(saved_);
  }

 private:
#if defined(__x86_64__)
  // MXCSR: flush to zero (15), rounding (14, 13), exception masks (12 to 7), denormals are zero (6).
  using word = std::uint32_t;
  static constexpr word control = 0xffc0;
  static constexpr word wanted = 0x1f80;
  SAMEBITS_INLINE static word read() {
    word value;
    __asm__ volatile("stmxcsr %0" : "=m"(value));
    return value;
  }
  SAMEBITS_INLINE static void write(word value) { __asm__ volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#else
  // FPCR holds only controls, and each is off at zero.
  using word = std::uint64_t;
  static constexpr word control = ~word{0};
  static constexpr word wanted = 0;
  SAMEBITS_INLINE static word read() {
    word value;
    __asm__ volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  SAMEBITS_INLINE static void write(word value) { __asm__ volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif
  SAMEBITS_INLINE bool differs() const { return (saved_ & control) != wanted; }

  word saved_;
#elif defined(__wasm__)
  // WebAssembly has no other mode.
  SAMEBITS_INLINE fp_mode_guard() {}
  SAMEBITS_INLINE ~fp_mode_guard() {}
#else
  fp_mode_guard() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~fp_mode_guard() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
