// The driver of attention, which chooses between its two forms.
#pragma once

#include <span>

#include "samebits/detail/attention/cuda/attention_kernel.cuh"
#include "samebits/detail/attention/cuda/spread_attention.cuh"
#include "samebits/detail/gpu/upload.cuh"
#include "samebits/detail/layouts/cuda/stand_in.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Whether blocks of 16 queries would be mostly empty or too few, and there is room for the scores.
template <class T>
bool is_worth_spreading(const queue& q, const spread_attention<T>& all) {
  const index_t tasks = divide_up(all.q.steps(), streamed_lines<T>::rows) * all.rules.heads * all.q.batch();
  const bool has_few_queries = all.q.steps() <= tuning::most_spread_queries || 2 * tasks <= q.limits().processors;
  // The other form would need copies of 16-bit keys, and a launch for each length.
  const bool saves_work = all.most_reached() >= tuning::least_spread_keys || !is_computed(all.k.data()) ||
                          !is_computed(all.v.data()) || all.lengths != nullptr;
  return has_few_queries && saves_work && all.fits_in(least(q.spare_scratch(), tuning::most_spread_bytes));
}

/// The keys and values may be 16-bit.
template <class T>
void attend_stored(queue& work, const spread_attention<T>& all) {
  if (is_worth_spreading(work, all)) return attend_spread(work, all);
  const stand_in<const any_stored<T>> k(work, all.k);
  const stand_in<const any_stored<T>> v(work, all.v);
  attend_in_blocks<T>(work, all.q, k.sequence(), v.sequence(), all.out, all.rules);
}

/// The mask may be in either memory.
template <class E>
void attend(queue& work, const sequence_view<const E>& q, const sequence_view<const E>& k,
            const sequence_view<const E>& v, const sequence_view<E>& out, attention_options<computed_as<E>> options) {
  const integers_view mask = options.key_mask;
  const bool uploads = mask.size() > 0 && work.is_host_memory(mask.bytes());
  if (!uploads) work.require_on_device("key_mask in bytes", bytes_of(mask));
  if (out.empty()) return;
  const stream_scratch scratch(work, uploads ? mask.size() : 0);
  if (uploads) {
    upload(work, scratch.data<bool>(), mask.size(), [&](index_t i) { return mask[i] != 0; });
    options.key_mask = std::span(scratch.data<bool>(), static_cast<std::size_t>(mask.size()));
  }
  const stand_in<const E> queries(work, q);
  const stand_in<E> results(work, out);
  attend_stored<computed_as<E>>(work, {queries.sequence(), k, v, results.sequence(), {options, k.steps()}});
  results.write_back();
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
