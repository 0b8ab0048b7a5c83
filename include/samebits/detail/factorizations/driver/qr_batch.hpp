// The driver of `qr`: threads take whole matrices, unless more of them can work on one.
#pragma once

#include "samebits/detail/factorizations/arguments.hpp"
#include "samebits/detail/factorizations/driver/qr_matrix.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
void factor_batch(const team& allowed, const qr_problem<T>& given) {
  check_qr(given);
  const tensor_view<const T>& a = given.a;
  const tensor_view<T>& r = given.r;
  // Without a Q, any view stands in. A square Q is the identity if A has no columns.
  const tensor_view<T>& q = given.q == nullptr ? r : *given.q;
  if (q.empty() && r.empty()) return;
  // An empty operand may have no memory to step through.
  const index_t moves = a.empty() ? 0 : 1;
  axis_walk<3> batch;
  for (int i = 0; i < a.rank() - 2; ++i) batch.append({a.size(i), {moves * a.step(i), q.step(i), moves * r.step(i)}});
  const auto matrix = []<class Element>(const tensor_view<Element>& view, index_t offset) {
    return grid<Element>{view.data() + offset, view.step(-2), view.step(-1)};
  };
  const qr_shape shape = {a.size(-2), a.size(-1), r.size(-2), given.q != nullptr, given.options.positive_diagonal};

  const fp_mode_guard mode;
  const index_t count = batch.size();
  const index_t cost = least(shape.rows, shape.cols) + tuning::qr_element_cost;
  const team threads = allowed.for_work(count, shape.rows, shape.cols, cost);
  const team within_matrix = allowed.for_work(shape.rows, shape.cols, cost);
  const bool shares_matrices = within_matrix.threads() > count;
  const team across = shares_matrices ? threads.at_most(1) : threads;
  threads.reserve();
  const even_cut cut = across.cut(count);
  across.run_with_scratch(
      cut.parts,
      [&](scratch_layout& pieces) {
        return qr_matrix<T>(shares_matrices ? within_matrix : threads.at_most(1), shape, pieces);
      },
      [&](qr_matrix<T>& own, index_t part) {
        for (index_t i = cut.first(part); i < cut.first(part) + cut.length(part); ++i) {
          const auto place = batch.at(i);
          own.run(matrix(a, place.offset[0]), matrix(q, place.offset[1]), matrix(r, place.offset[2]));
        }
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
