// The kernels and the driver of `exact` sums of one or many lines.
#pragma once

#include "samebits/detail/base/choices.hpp"
#include "samebits/detail/sums/cuda/exact_terms.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A block sums one share of one line.
template <class Source, class Sink>
struct exact_shares_kernel {
  using T = typename Source::element;
  static constexpr int most_threads = tuning::exact_sum.threads;
  static constexpr bool uses_bins = sizeof(T) == 4 && !Source::has_products;
  static constexpr int least_blocks = uses_bins ? tuning::binned_sum_blocks : tuning::exact_sum.blocks;

  Source source;
  Sink sink;
  index_t share;
  index_t shares;
  /// If a line has several shares. They start at 0.
  shared_sum<T>* totals;

  static index_t shared_bytes(index_t threads) {
    return size_of<shared_sum<T>> + Sink::room_bytes + (uses_bins ? threads * float_bins::count * size_of<double> : 0);
  }

  SAMEBITS_DEVICE void operator()() const {
    auto& sum = *static_cast<shared_sum<T>*>(shared_memory());
    for (index_t task = block_index(); task < source.lines() * shares; task += grid_blocks()) {
      sum.clear(thread_index(), block_threads());
      block_barrier();
      add_share(sum, source.line(task / shares), task % shares * share);
      block_barrier();
      if (shares > 1) {
        pass_on(sum.plain(), totals[task / shares]);
      } else if (thread_index() == 0) {
        sink.write(task, sum.plain());
      }
      block_barrier();
    }
  }

 private:
  SAMEBITS_DEVICE void add_share(shared_sum<T>& sum, const typename Source::terms& terms, index_t first) const {
    const index_t end = least(terms.size(), first + share);
    thread_sum<T> own(sum);
    if constexpr (uses_bins) {
      float_bins bins(reinterpret_cast<double_lane*>(&sum + 1));
      for_each_term<16>(terms, first + thread_index(), end, block_threads(), [&](term<T> next) { bins.add(next.x); });
      bins.empty_into(own);
    } else {
      for_each_term<4>(terms, first + thread_index(), end, block_threads(),
                       [&](term<T> next) { own.template add<Source::has_products>(next); });
    }
    own.flush();
  }

  /// Each digit takes its neighbour's carry on the way, so that 2^29 shares fit.
  SAMEBITS_DEVICE static void pass_on(const long_sum<T>& sum, shared_sum<T>& total) {
    for (int i = thread_index(); i < sum.limbs; i += block_threads()) {
      const std::int64_t kept = i < sum.digits - 1 ? sum.limb[i] & static_cast<std::int64_t>(digit_mask) : sum.limb[i];
      total.limb[i] += kept + (i > 0 && i < sum.digits ? sum.limb[i - 1] >> 32 : 0);
    }
  }
};

/// A warp brings a total into shared memory, where one thread can round it without waiting for each digit.
template <class T, class Sink>
struct exact_roots_kernel {
  static constexpr int most_threads = warp_size;
  static constexpr int least_blocks = 1;

  const long_sum<T>* totals;
  index_t lines;
  Sink sink;

  SAMEBITS_DEVICE void operator()() const {
    auto& sum = *static_cast<long_sum<T>*>(shared_memory());
    for (index_t line = block_index(); line < lines; line += grid_blocks()) {
      for (int i = lane_index(); i < sum.limbs; i += warp_size) sum.limb[i] = totals[line].limb[i];
      warp_barrier();
      if (lane_index() == 0) sink.write(line, sum);
      warp_barrier();
    }
  }
};

template <class Source, class Sink>
void sum_lines_exactly(queue& q, const Source& source, const Sink& sink) {
  using T = typename Source::element;
  using kernel = exact_shares_kernel<Source, Sink>;
  const index_t lines = source.lines();
  if (lines == 0) return;
  const index_t length = greatest(source.length(), 1);
  const index_t threads =
      least(round_up(divide_up(length, tuning::least_exact_terms_per_thread), warp_size), kernel::most_threads);
  const bool has_room = lines <= q.spare_scratch() / size_of<long_sum<T>>;
  const index_t wanted = has_room ? greatest(q.limits().processors * tuning::exact_sum_blocks / lines, 1) : 1;
  const index_t share = least(round_up(divide_up(length, wanted), threads * tuning::least_exact_terms_per_thread),
                              threads * float_bins::most_terms);
  static_assert(kernel::most_threads * float_bins::most_terms <= most_shared_terms);
  const index_t shares = divide_up(length, share);
  const index_t bytes = shares == 1 ? 0 : lines * size_of<long_sum<T>>;
  const stream_scratch scratch(q, bytes);
  if (shares > 1) q.clear(scratch.data(), bytes);
  q.launch(kernel{source, sink, share, shares, scratch.data<shared_sum<T>>()},
           {lines * shares, threads, kernel::shared_bytes(threads)});
  if (shares > 1)
    q.launch(exact_roots_kernel<T, Sink>{scratch.data<long_sum<T>>(), lines, sink},
             {lines, warp_size, size_of<long_sum<T>> + Sink::room_bytes});
}

template <class Source>
void sum_lines(queue& q, exact_t /*method*/, const Source& source, const sum_sink<typename Source::element>& sink) {
  sum_lines_exactly(q, source, sink);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
