// Sums across MPI ranks whose bits do not depend on the number of ranks, or on which rank holds what.
//
// Every call is collective, and gives every rank the result. If any rank's arguments are refused, if it lacks memory or
// threads, or if the ranks disagree on the call, a type, a shape or the contract version, all of them throw
// collective_error, and nothing is written. So whatever can fail on one rank alone must run within `ranks::attempt`.
//
// A context's threads are used only if MPI was started with MPI_THREAD_FUNNELED or more.
#pragma once

#include <cstring>
#include <optional>
#include <string>

#include "samebits/accumulators.hpp"
#include "samebits/channel_norms_backward.hpp"
#include "samebits/gradient_accumulator.hpp"
#include "samebits/interop/mpi_agreement.hpp"
#include "samebits/sum.hpp"

namespace samebits {

namespace detail::inline SAMEBITS_BUILD {

template <class T>
void merge_across(const ranks& all, exact_accumulator<T>& own) {
  long_sum<T> total = accumulator_access::state(own).sum;
  carry(total);
  all.reduce(total.limb, total.limbs, MPI_SUM);
  carry(total);
  if (!is_in_range(total))
    fail_collectively({"samebits::mpi::all_reduce: the total is beyond the range of 2^64 terms"});
  accumulator_access::state(own) = {total, 1};
}

/// A rank that fails sends this in place of its sums, which spares the others an exchange to ask. It is a NaN that no
/// sum gives.
inline constexpr unsigned char failure_mark[8] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

template <class T>
bool has_failure_mark(const vector_view<const T>& firsts) {
  for (index_t i = 0; i < firsts.size(); ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what matters.
    if (std::memcmp(&firsts[i], failure_mark, sizeof(T)) == 0) return true;
  }
  return false;
}

/// Each rank collects all the terms of some elements, and sums them. That moves as many bytes as a plain all-reduce.
template <class T, class Method>
void reduce_array(const context* given, MPI_Comm comm, const vector_view<T>& x, Method method) {
  const char* const call = "mpi::all_reduce";
  const ranks all(call, comm);
  const index_t most = least(divide_up(least(greatest(x.size(), 1), 1 << 17), all.size()), 1 << 16);
  std::vector<T> sent;
  std::vector<T> received;
  std::vector<T> sums;
  std::optional<context> ctx;
  const shared_facts facts = {size_of<T>, 1, x.size(),
                              std::same_as<Method, exact_t>   ? 0
                              : std::same_as<Method, kahan_t> ? 1
                                                              : 2};
  all.agree(facts, [&] {
    argument(call, "x", x).require_apart();
    ctx = all.usable(given);
    sent.resize(static_cast<std::size_t>(most * all.size()));
    received.resize(sent.size());
    sums.resize(static_cast<std::size_t>(most));
  });
  const auto each = static_cast<int>(most);
  MPI_Datatype type = ranks::type_of<T>();
  for (index_t first = 0; first < x.size(); first += std::ssize(sent)) {
    const index_t count = least(std::ssize(sent), x.size() - first);
    copy_values<T>(&x[first], x.step(), sent.data(), 1, count);
    all.require(MPI_Alltoall(sent.data(), each, type, received.data(), each, type, comm));
    const auto by_rank = row_major(received.data(), all.size(), most);
    // The pieces have one shape, so the first gets all the scratch and threads, before anything is written.
    const rank_message failure = all.attempt([&] { col_sums(*ctx, by_rank, sums, method); });
    if (!failure.empty()) std::memcpy(sums.data(), failure_mark, sizeof(T));
    all.require(MPI_Allgather(sums.data(), each, type, received.data(), each, type, comm));
    if (has_failure_mark<T>(by_rank.col(0))) all.compare(facts, failure);
    copy_values<T>(received.data(), 1, &x[first], x.step(), count);
  }
}

/// For more ranks than windows allow.
template <class T>
void merge_limbs(const ranks& all, gradient_accumulator<T>& own, const shared_facts& facts) {
  limb_range used = {};
  all.agree(facts, [&] { used = own.used_limbs(); });
  std::int64_t ends[] = {-used.first, used.end};
  all.reduce(ends, 2, MPI_MAX);
  used = {-ends[0], ends[1]};
  std::vector<std::int64_t> limbs;
  all.agree(facts, [&] { limbs = own.copy_limbs(used); });
  all.reduce(limbs.data(), std::ssize(limbs), MPI_SUM);
  gradient_accumulator<T> total(0, 0);
  all.agree(facts, [&] { (total = {own.rows(), own.cols()}).set_limbs(used, limbs); });
  own = std::move(total);
}

template <class T>
void merge_windows(const ranks& all, gradient_accumulator<T>& own, const shared_facts& facts) {
  if (all.size() > most_merged_windows) return merge_limbs(all, own, facts);
  std::vector<std::uint8_t> windows;
  all.agree(facts, [&] { windows = own.used_windows(); });
  all.reduce(windows.data(), std::ssize(windows), MPI_MAX);
  std::vector<std::int64_t> digits;
  all.agree(facts, [&] {
    digits.resize(static_cast<std::size_t>(own.size_of_windows(windows)));
    own.copy_windows(windows, digits);
  });
  all.reduce(digits.data(), std::ssize(digits), MPI_SUM);
  own.set_windows(windows, digits);
}

/// Each rank's subtrees go to all the others, which all put them together alike.
template <class T>
void merge_subtrees(const ranks& all, ordered_gradient<T>& own, const shared_facts& facts) {
  ordered_gradient<T> total("mpi::all_reduce", facts.rows, facts.cols, own.group());
  for (int root = 0; root < all.size(); ++root) {
    std::int64_t count = std::ssize(own.subtrees());
    all.broadcast(&count, 1, root);
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
      typename ordered_gradient<T>::subtree next = {};
      const auto& given = root == all.rank() ? own.subtrees()[i] : next;
      std::int64_t place[] = {given.first, given.end, given.level, given.is_sparse ? std::ssize(given.rows) : -1};
      all.broadcast(place, 4, root);
      all.agree(facts, [&] {
        next = given;
        static_cast<subtree_place&>(next) = {place[0], place[1], place[2]};
        next.is_sparse = place[3] >= 0;
        next.rows.resize(static_cast<std::size_t>(greatest(place[3], 0)));
        next.values.resize(static_cast<std::size_t>((next.is_sparse ? place[3] : facts.rows) * facts.cols));
      });
      all.broadcast(next.rows.data(), std::ssize(next.rows), root);
      all.broadcast(next.values.data(), std::ssize(next.values), root);
      all.agree(facts, [&] {
        total.require_room("mpi::all_reduce", next.first, next.end - next.first);
        const fp_mode_guard mode;
        total.insert(best_isa(), std::move(next));
      });
    }
  }
  own = std::move(total);
}

template <class X>
value_of<X> sum_across(const context* given, MPI_Comm comm, X& x) {
  const char* const call = "mpi::sum";
  const ranks all(call, comm);
  exact_accumulator<value_of<X>> own;
  all.agree({size_of<value_of<X>>}, [&] { own.add(all.usable(given), checked_vector(call, "x", x)); });
  merge_across(all, own);
  return own.value();
}

template <class X>
value_of<X> dot_across(const context* given, MPI_Comm comm, X& x, vector_in<value_of<X>> y) {
  const char* const call = "mpi::dot";
  const ranks all(call, comm);
  exact_accumulator<value_of<X>> own;
  all.agree({size_of<value_of<X>>}, [&] {
    require_equal_lengths(call, checked_vector(call, "x", x), checked_vector(call, "y", y));
    own.add_product(all.usable(given), view_of(x), y);
  });
  merge_across(all, own);
  return own.value();
}

/// The ranks that hold a batch between them: see whole_batch.
template <class T>
struct ranks_of_batch {
  template <class Work>
  void attempt(Work work) const {
    all.agree({size_of<T>}, [&] { work(all.usable(given)); });
  }

  void merge(gradient_accumulator<T>& sums) const { merge_windows(all, sums, {size_of<T>, sums.rows(), sums.cols()}); }

  index_t total(std::int64_t count) const {
    all.reduce(&count, 1, MPI_SUM);
    return count;
  }

  const context* given;
  ranks all;
};

}  // namespace detail::inline SAMEBITS_BUILD

namespace mpi {

/// Runs `work` on each rank. If it throws on any, all throw collective_error with the lowest such rank's message.
/// `work` may hold calls of this header on the same communicator, but no other collective call.
template <class Work>
SAMEBITS_PER_BUILD void together(MPI_Comm comm, Work&& work) {
  detail::ranks("mpi::together", comm).agree({}, [&] { work(); });
}

/// Throws unless every rank gives the same value: a seed, say, or a digest of the weights.
SAMEBITS_PER_BUILD inline void require_equal(MPI_Comm comm, const std::string& what, detail::any_word value) {
  const detail::ranks all("mpi::require_equal", comm);
  all.agree({}, [] {});
  std::int64_t ends[] = {static_cast<std::int64_t>(value.value), ~static_cast<std::int64_t>(value.value)};
  all.reduce(ends, 2, MPI_MAX);
  if (ends[0] != ~ends[1]) detail::ranks::disagree(what.c_str());
}

/// Each rank's accumulator becomes the merger of them all.
template <class T>
SAMEBITS_PER_BUILD void all_reduce(MPI_Comm comm, exact_accumulator<T>& own) {
  const detail::ranks all("mpi::all_reduce of an exact_accumulator", comm);
  all.agree({detail::size_of<T>}, [] {});
  detail::merge_across(all, own);
}

/// Likewise. A rank may have had no samples.
template <class T>
SAMEBITS_PER_BUILD void all_reduce(MPI_Comm comm, gradient_accumulator<T>& own) {
  const detail::ranks all("mpi::all_reduce of a gradient_accumulator", comm);
  const detail::shared_facts facts = {detail::size_of<T>, own.rows(), own.cols(), own.is_exact() ? 0 : own.group()};
  all.agree(facts, [] {});
  if (all.size() == 1) return;
  own.is_exact() ? detail::merge_windows(all, own, facts)
                 : detail::merge_subtrees(all, detail::gradient_access::tree(own), facts);
}

/// The `batch_statistics` of all the ranks' samples. A rank may have none.
template <class X, class T = std::remove_const_t<X>>
SAMEBITS_PER_BUILD void batch_statistics(const context& ctx, MPI_Comm comm, const tensor_view<X>& x,
                                         std::type_identity_t<vector_view<T>> mean,
                                         std::type_identity_t<vector_view<T>> variance) {
  const char* const call = "mpi::batch_statistics";
  detail::batch_statistics_of<T>(call, detail::ranks_of_batch<T>{&ctx, {call, comm}}, x, mean, variance);
}

/// For those statistics. dX has the bits that it has in one `batch_norm_backward` of all the samples. The accumulators
/// get this rank's terms, so they need an `all_reduce` as any others do.
template <detail::real T>
SAMEBITS_PER_BUILD void batch_norm_backward(const context& ctx, MPI_Comm comm, const detail::tensor_in<T>& x,
                                            const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  const char* const call = "mpi::batch_norm_backward";
  detail::batch_norm_backward_of<T>(call, detail::ranks_of_batch<T>{&ctx, {call, comm}}, x, parameters, dy, dx, to);
}

/// In place: each element becomes the `sum` of the ranks' values, in the order of the ranks.
template <detail::writable_vector X, detail::sum_method Method = exact_t>
SAMEBITS_PER_BUILD void all_reduce(const context& ctx, MPI_Comm comm, X&& x, Method method = exact) {
  detail::reduce_array(&ctx, comm, detail::view_of(x), method);
}

template <detail::writable_vector X, detail::sum_method Method = exact_t>
SAMEBITS_PER_BUILD void all_reduce(MPI_Comm comm, X&& x, Method method = exact) {
  detail::reduce_array(nullptr, comm, detail::view_of(x), method);
}

template <detail::real T, detail::sum_method Method = exact_t>
[[nodiscard]] SAMEBITS_PER_BUILD T all_reduce(MPI_Comm comm, T x, Method method = exact) {
  mpi::all_reduce(comm, strided(&x, 1, 1), method);
  return x;
}

/// The exact sum of all the ranks' elements. Each may have any number of them.
template <detail::readable_vector X>
SAMEBITS_PER_BUILD detail::value_of<X> sum(const context& ctx, MPI_Comm comm, X&& x, exact_t /*method*/ = exact) {
  return detail::sum_across(&ctx, comm, x);
}

template <detail::readable_vector X>
SAMEBITS_PER_BUILD detail::value_of<X> sum(MPI_Comm comm, X&& x, exact_t /*method*/ = exact) {
  return detail::sum_across(nullptr, comm, x);
}

template <detail::readable_vector X>
SAMEBITS_PER_BUILD detail::value_of<X> dot(const context& ctx, MPI_Comm comm, X&& x,
                                           detail::vector_in<detail::value_of<X>> y, exact_t /*method*/ = exact) {
  return detail::dot_across(&ctx, comm, x, y);
}

template <detail::readable_vector X>
SAMEBITS_PER_BUILD detail::value_of<X> dot(MPI_Comm comm, X&& x, detail::vector_in<detail::value_of<X>> y,
                                           exact_t /*method*/ = exact) {
  return detail::dot_across(nullptr, comm, x, y);
}

}  // namespace mpi
}  // namespace samebits
