// The calls of gemm_plan.hpp.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

template <class T>
void plans_in(transcript& record, const sb::context& ctx) {
  const std::vector<T> values = data<T>(1, 40);
  std::vector<T> out(16);
  const auto a = sb::row_major(values.data(), 4, 5);
  const auto c = sb::row_major(out.data(), 4, 4);
  NOTE_AFTER(out, sb::gemm_plan<T>(a, sb::transposed(a), c)(values.data(), values.data() + 20, out.data()));
  const sb::gemm_plan<T> adding(ctx, a, sb::row_major(values.data(), 5, 4), c, {.beta = 1});
  NOTE_AFTER(out, adding(values.data() + 20, values.data(), out.data()));
  const T fixed[3][3] = {{values[0], values[1], 1}, {values[2], 2, values[3]}, {3, values[4], values[5]}};
  T product[3][3] = {};
  NOTE_OUTPUT(product[1], sb::gemm, fixed, fixed, product);
}

inline void plans(transcript& record, const sb::context& ctx) {
  plans_in<float>(record, ctx);
  plans_in<double>(record, ctx);
}

}  // namespace test::compatibility::release_0_3
