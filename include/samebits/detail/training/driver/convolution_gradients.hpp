// Adding the terms of a convolution's weight or bias to either kind of accumulator.
#pragma once

#include "samebits/detail/convolution/driver/weight_gradient.hpp"
#include "samebits/detail/training/driver/exact_gradient.hpp"
#include "samebits/detail/training/driver/ordered_gradient.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
void add_weight_terms(const team& threads, const weight_terms<T>& terms, index_t first_sample,
                      ordered_gradient<T>& to) {
  const convolution_form& form = terms.form;
  to.add_groups(threads.target(), first_sample, terms.coarse.sizes[0], [&](index_t first, index_t count, T* sums) {
    write_weight_gradient<T>(
        threads, terms.of_samples(first, count),
        {sums, {form.groups * form.outputs, form.inputs, form.axes[1].taps, form.axes[2].taps, form.axes[3].taps}});
  });
}

/// Each factor is copied so that the values of an element's terms are adjacent, as exact products want them.
template <class T>
void add_weight_terms(const team& threads, const weight_terms<T>& terms, index_t /*first_sample*/,
                      exact_gradient<T>& to) {
  const convolution_form& form = terms.form;
  const index_t taps = form.taps();
  const index_t patch = terms.patch_size();
  if (terms.count() == 0 || patch == 0 || form.outputs == 0) return;
  const index_t fitting = tuning::exact_terms_bytes / size_of<T> / (patch + form.outputs);
  const index_t most = least(terms.count(), greatest(fitting / factor_panel::depth, 1) * factor_panel::depth);
  const index_t step = line_step_for(most);
  const thread_scratch scratch((patch + form.outputs) * step * size_of<T>);
  T* const patches = static_cast<T*>(scratch.data());
  T* const gradients = patches + patch * step;
  const copier<T> mover(threads.target());
  for (index_t first = 0; first < terms.count(); first += most) {
    const index_t count = least(most, terms.count() - first);
    for (index_t group = 0; group < form.groups; ++group) {
      for_each_tap_run(terms.taps, 1, 0, taps, [&](const auto& tap, index_t, index_t, index_t number) {
        terms.copy_inputs(mover, first, count, tap, group * form.inputs, form.inputs,
                          {patches + number * step, 1, taps * step});
      });
      terms.copy_coarse(mover, first, count, group * form.outputs, 1, form.outputs, {gradients, 1, step});
      to.add_products(threads, strided(gradients, count, form.outputs, 1, step),
                      strided(patches, count, patch, 1, step), group * form.outputs * patch);
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
