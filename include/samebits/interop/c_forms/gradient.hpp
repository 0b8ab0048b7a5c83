// The whole of one source of samebits::c: the definitions of interop/gradient.h.
#pragma once

#include "samebits/interop/c_forms/guarded.hpp"
#include "samebits/interop/c_forms/handles.hpp"

#define SAMEBITS_DEFINE(name, T)                                                                                  \
  int name##_create(int64_t rows, int64_t cols, int64_t group, name** made) {                                     \
    return guarded([&] {                                                                                          \
      name*& result = pointee("made", made);                                                                      \
      result = group == 0 ? new name{{rows, cols}} : new name{{rows, cols, ordered{group}}};                      \
    });                                                                                                           \
  }                                                                                                               \
  void name##_destroy(name* g) { delete g; }                                                                      \
  int name##_add_outer_products(name* g, int64_t first_sample, int64_t samples, const T* dy, const T* x) {        \
    return guarded([&] {                                                                                          \
      auto& sums = pointee("g", g).sums;                                                                          \
      sums.add_outer_products(context(), row_major(dy, samples, sums.rows()), row_major(x, samples, sums.cols()), \
                              {first_sample});                                                                    \
    });                                                                                                           \
  }                                                                                                               \
  int name##_add_sums(name* g, int64_t first_sample, int64_t samples, const T* dy) {                              \
    return guarded([&] {                                                                                          \
      auto& sums = pointee("g", g).sums;                                                                          \
      sums.add_sums(context(), row_major(dy, samples, sums.rows() * sums.cols()), {first_sample});                \
    });                                                                                                           \
  }                                                                                                               \
  int name##_round(const name* g, T* out) {                                                                       \
    return guarded([&] {                                                                                          \
      const auto& sums = pointee("g", g).sums;                                                                    \
      sums.round_to(row_major(out, sums.rows(), sums.cols()));                                                    \
    });                                                                                                           \
  }                                                                                                               \
  int name##_clear(name* g) {                                                                                     \
    return guarded([&] { pointee("g", g).sums.clear(); });                                                        \
  }

// A function with C linkage is the same in every namespace.
namespace samebits::detail::c_forms {
extern "C" {
// NOLINTBEGIN(misc-definitions-in-headers)
SAMEBITS_DEFINE(samebits_sgradient, float)
SAMEBITS_DEFINE(samebits_dgradient, double)
// NOLINTEND(misc-definitions-in-headers)
}
}  // namespace samebits::detail::c_forms

#undef SAMEBITS_DEFINE
