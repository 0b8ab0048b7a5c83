// A matrix of exact sums, for products that are added up over batches, threads or machines and rounded once.
#pragma once

#include <span>
#include <vector>

#include "samebits/context.hpp"
#include "samebits/core/checks.hpp"
#include "samebits/ops/unrounded_product.hpp"

namespace samebits {
namespace detail {
struct gradient_access;
}

/// Starts at zero. Each element takes `limbs_per_element` 64-bit integers: 184 bytes for float, 1096 for double.
template <detail::real T>
class exact_matrix {
 public:
  static constexpr index_t limbs_per_element = detail::long_sum<T>::limbs;

  SAMEBITS_PER_BUILD exact_matrix(detail::any_index rows, detail::any_index cols) : rows_(rows), cols_(cols) {
    detail::require_matrix_size("exact_matrix", rows_, cols_);
    sums_.resize(static_cast<std::size_t>(rows_ * cols_));
  }

  /// 0 after a move.
  SAMEBITS_INLINE index_t rows() const { return sums_.empty() && cols_ != 0 ? 0 : rows_; }
  SAMEBITS_INLINE index_t cols() const { return cols_; }

  /// Adds A * B with no rounding at all.
  SAMEBITS_PER_BUILD void add_product(const context& ctx, matrix_view<const T> a, matrix_view<const T> b) {
    const char* const call = "exact_matrix::add_product";
    detail::argument(call, "A", a).require_shape(rows(), a.cols(), "the matrix's rows x K");
    detail::argument(call, "B", b).require_shape(a.cols(), cols_, "the columns of A x the matrix's columns");
    if (a.empty() || b.empty()) return;
    make_room(a.cols());
    detail::add_unrounded_product<T>(ctx, a, b, sums());
  }
  SAMEBITS_PER_BUILD void add_product(matrix_view<const T> a, matrix_view<const T> b) { add_product(context(), a, b); }

  /// Adds A, element by element.
  SAMEBITS_PER_BUILD void add(matrix_view<const T> a) {
    detail::argument("exact_matrix::add", "A", a).require_shape(rows(), cols_, "the matrix's shape");
    make_room(1);
    for (index_t i = 0; i < a.rows(); ++i) {
      for (index_t j = 0; j < cols_; ++j) detail::add_term(sums()(i, j), a(i, j));
    }
  }

  SAMEBITS_PER_BUILD void merge(const exact_matrix& other) {
    const char* const call = "exact_matrix::merge";
    detail::argument(call, "other", row_major(other.sums_.data(), other.rows(), other.cols_))
        .require_shape(rows(), cols_, "the matrix's shape");
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      if (!detail::is_in_range(detail::merged(sums_[i], other.sums_[i])))
        detail::refuse(call, "a total is beyond the range of 2^64 terms");
    }
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = detail::merged(sums_[i], other.sums_[i]);
    additions_ = 1;
  }

  /// The elements' limbs, row by row. Adding those of up to 2^29 matrices as integers, as an all-reduce does, and
  /// writing the totals here, merges the matrices. Call it again after any other change.
  SAMEBITS_PER_BUILD std::span<std::int64_t> limbs() {
    carry_all();
    additions_ = detail::additions_between_carries;
    return {reinterpret_cast<std::int64_t*>(sums_.data()), sums_.size() * limbs_per_element};
  }

  /// Rounds each element once, into `out`. More may be added afterwards.
  SAMEBITS_PER_BUILD void round_to(matrix_view<T> out) const {
    const detail::argument checked("exact_matrix::round_to", "out", out);
    checked.require_shape(rows(), cols_, "the matrix's shape");
    checked.require_apart();
    for (index_t i = 0; i < out.rows(); ++i) {
      for (index_t j = 0; j < cols_; ++j) out(i, j) = detail::rounded(sums_.data()[i * cols_ + j]);
    }
  }

  SAMEBITS_PER_BUILD void clear() {
    for (auto& each : sums_) each = {};
    additions_ = 0;
  }

 private:
  friend struct detail::gradient_access;

  SAMEBITS_INLINE matrix_view<detail::long_sum<T>> sums() { return row_major(sums_.data(), rows_, cols_); }

  SAMEBITS_PER_BUILD void carry_all() {
    for (auto& each : sums_) detail::carry(each);
    additions_ = 1;
  }

  /// Half the limit, because a long product carries only after a share of its own.
  SAMEBITS_PER_BUILD void make_room(index_t terms) {
    const index_t needed = detail::additions_per_term * (terms + 16);
    if (additions_ + needed > detail::additions_between_carries / 2) carry_all();
    additions_ += needed;
  }

  index_t rows_;
  index_t cols_;
  index_t additions_ = 0;
  std::vector<detail::long_sum<T>> sums_;
};

}  // namespace samebits
