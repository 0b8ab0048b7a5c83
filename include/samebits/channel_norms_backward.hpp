// Training with the norms of channel_norms.hpp: a batch's statistics, and the backward passes.
//
// X, dY and dX are samples x channels, with up to 3 further axes of positions. dX must be apart from the other two. The
// calls take scratch memory of the size of X, and that of a group norm three times as much.
#pragma once

#include <optional>
#include <span>

#include "samebits/channel_norms.hpp"
#include "samebits/detail/training/driver/channel_gradients.hpp"
#include "samebits/layers_backward.hpp"
#include "samebits/math.hpp"

namespace samebits {

/// A batch that several processes hold between them, over a transport of yours. All of them make the call, and get the
/// bits of one call on all the samples. interop/mpi.hpp has these calls for MPI.
template <class Merge>
struct shared_batch {
  /// Of each channel, in all the processes: the samples times the positions.
  index_t values;
  /// `merge(accumulator)` makes an exact gradient_accumulator the merger of those of all the processes.
  Merge merge;
};

template <class Merge>
shared_batch(index_t, Merge) -> shared_batch<Merge>;

namespace detail::inline SAMEBITS_BUILD {

/// Those who hold a batch between them. interop/mpi.hpp has another kind, with the same members.
struct whole_batch {
  const context& ctx;

  /// Whatever can fail runs in this, and gets the context to use.
  template <class Work>
  void attempt(Work work) const {
    work(ctx);
  }
  template <class T>
  void merge(gradient_accumulator<T>& /*sums*/) const {}
  static index_t total(index_t count) { return count; }
};

template <class Merge>
struct holders_of_shared_batch : whole_batch {
  template <class T>
  holders_of_shared_batch(const char* call, const context& given, const tensor_view<const T>& x,
                          const shared_batch<Merge>& batch)
      : whole_batch{given}, shared(batch) {
    if (x.rank() >= 2 && batch.values < values_of_channel(x)) {
      refuse(call, "the shared batch has %" PRId64 " values of each channel, but X alone has %" PRId64, batch.values,
             values_of_channel(x));
    }
  }

  template <class T>
  void merge(gradient_accumulator<T>& sums) const {
    shared.merge(sums);
  }
  index_t total(index_t /*count*/) const { return shared.values; }

  const shared_batch<Merge>& shared;
};

inline void check_training_rank(const tensor_argument& x) {
  if (x.rank() < 2 || x.rank() > 2 + per_axis::most)
    x.refuse_alone("it must have samples, channels, and then up to 3 axes of positions");
}

template <class T>
void check_norm_backward(const char* call, const tensor_view<const T>& x, const batch_norm_parameters<T>& norm,
                         const tensor_view<const T>& dy, const tensor_view<T>& dx, const layer_gradients<T>& to) {
  const tensor_argument in(call, "X", x);
  const tensor_argument given(call, "dY", dy);
  const tensor_argument out(call, "dX", dx);
  check_training_rank(in);
  in.require_same_shape(given);
  in.require_same_shape(out);
  out.require_apart(in, given);
  check_channel_map(call, x, dx, norm);
  gradient_access::require(call, "the weight's accumulator", to.weight, true, 1, x.size(1), to.first_sample, x.size(0));
  check_bias_accumulator(call, to, x.size(1), x.size(0));
}

template <class T>
void add_norm_gradients(const context& ctx, const tensor_view<const T>& dy, const tensor_view<const T>& v,
                        const layer_gradients<T>& to) {
  gradient_access::visit(to.weight, [&](auto& sums) { add_norm_terms<T>(ctx, dy, &v, to.first_sample, sums); });
  gradient_access::visit(to.bias, [&](auto& sums) { add_norm_terms<T>(ctx, dy, nullptr, to.first_sample, sums); });
}

/// The sums of `a`, and then those of `a * b`, for each channel.
template <class T>
gradient_accumulator<T> sums_and_products(const context& ctx, const tensor_view<const T>& a,
                                          const tensor_view<const T>& b) {
  gradient_accumulator<T> sums(2, a.size(1));
  add_channel_terms<T>(ctx, a, nullptr, gradient_access::exact_sums(sums), 0);
  add_channel_terms<T>(ctx, a, &b, gradient_access::exact_sums(sums), a.size(1));
  return sums;
}

/// Each element over `count`, rounded once.
template <class T>
void round_means(gradient_accumulator<T>& sums, index_t count, std::vector<T>& means) {
  const limb_tiles<T>& held = gradient_access::exact_sums(sums).tiles();
  for (index_t i = 0; i < std::ssize(means); ++i)
    means.data()[i] = count == 0 ? from_bits<T>(format<T>::nan) : rounded(held.sum_of(i), count);
}

template <class T, class Holders>
void batch_statistics_of(const char* call, const Holders& holders, const tensor_view<const T>& x,
                         const vector_view<T>& mean, const vector_view<T>& variance) {
  gradient_accumulator<T> sums(0, 0);
  std::vector<T> found;
  holders.attempt([&](const context& ctx) {
    const tensor_argument in(call, "X", x);
    const tensor_argument means(call, "the mean", tensor_view(mean));
    check_training_rank(in);
    check_channel_statistics<T>(call, x.size(1), {mean, variance});
    means.require_apart(in);
    tensor_argument(call, "the variance", tensor_view(variance)).require_apart(in, means);
    sums = gradient_accumulator<T>(1, x.size(1));
    add_channel_terms<T>(ctx, x, nullptr, gradient_access::exact_sums(sums), 0);
  });
  holders.merge(sums);
  const index_t count = holders.total(values_of_channel(x));
  const index_t channels = x.size(1);
  std::vector<T> means;
  holders.attempt([&](const context& ctx) {
    means.resize(static_cast<std::size_t>(channels));
    found.resize(2 * means.size());
    round_means(sums, count, means);
    const scratch_tensor<T> deviations(call, x, x.step(1) == 1);
    normalize_channels<T>(ctx, x, {means}, deviations.view);
    sums = sums_and_products<T>(ctx, deviations.view, deviations.view);
  });
  holders.merge(sums);
  sums.round_to(found);
  const auto& kernels = kernels_for<channel_kernels<T>>(best_isa());
  const fp_mode_guard mode;
  kernels.variances(found.data(), found.data() + channels, channels, count);
  copy_values<T>(means.data(), 1, mean.data(), mean.step(), channels);
  copy_values<T>(found.data(), 1, variance.data(), variance.step(), channels);
}

template <class T, class Holders>
void batch_norm_backward_of(const char* call, const Holders& holders, const tensor_view<const T>& x,
                            const batch_norm_parameters<T>& norm, const tensor_view<const T>& dy,
                            const tensor_view<T>& dx, const layer_gradients<T>& to) {
  gradient_accumulator<T> sums(0, 0);
  std::optional<scratch_tensor<T>> v;
  std::vector<T> means;
  holders.attempt([&](const context& ctx) {
    check_norm_backward(call, x, norm, dy, dx, to);
    check_channel_statistics(call, x.size(1), norm);
    v.emplace(call, x, x.step(1) == 1);
    means.resize(2 * static_cast<std::size_t>(x.size(1)));
    normalize_channels<T>(ctx, x, {norm.mean, norm.variance, {}, {}, norm.epsilon}, v->view);
    sums = sums_and_products<T>(ctx, dy, v->view);
  });
  holders.merge(sums);
  const index_t count = holders.total(values_of_channel(x));
  holders.attempt([&](const context& ctx) {
    const index_t channels = x.size(1);
    round_means(sums, count, means);
    add_norm_gradients<T>(ctx, dy, v->view, to);
    for (T& b : std::span(means).subspan(means.size() / 2)) b = from_bits<T>(to_bits(b) ^ format<T>::sign);
    index_list each_channel = channels;
    for (int axis = 2; axis < x.rank(); ++axis) each_channel.append(1);
    samebits::fma(ctx, tensor_view<const T>(means.data() + channels, each_channel), v->view, dy, dx);
    normalize_channels<T>(ctx, dx, {strided(means.data(), channels, 1), norm.variance, norm.weight, {}, norm.epsilon},
                          dx);
  });
}

/// Without `groups`, each channel is one.
template <class T>
void groups_backward(const char* call, const context& ctx, const tensor_view<const T>& x, const index_t* groups,
                     const tensor_view<const T>& dy, const tensor_view<T>& dx, const group_norm_options<T>& options,
                     const layer_gradients<T>& to) {
  check_norm_backward<T>(call, x, {{}, {}, options.weight, options.bias, options.epsilon}, dy, dx, to);
  if (groups != nullptr) check_channel_groups(call, x.size(1), *groups);
  if (x.empty()) return add_norm_gradients(ctx, dy, x, to);
  const index_t rows = x.size(0) * (groups != nullptr ? *groups : x.size(1));
  const index_t width = values_of_channel(x) * x.size(1) / rows;
  const scratch_tensor<T> inputs(call, x, false);
  const scratch_tensor<T> gradients(call, x, false);
  const scratch_tensor<T> v(call, x, false);
  map_tensors<T>(ctx, just_copy(), tuning::term_cost, inputs.view, x);
  normalize_channels<T>(ctx, dy, {.weight = options.weight}, gradients.view);
  const auto as_rows = [&](const scratch_tensor<T>& dense) { return time_major(dense.view.data(), 1, rows, width); };
  run_norm_backward<T>(ctx, true, as_rows(inputs), as_rows(gradients), as_rows(gradients), {}, options.epsilon,
                       v.view.data());
  map_tensors<T>(ctx, just_copy(), tuning::term_cost, dx, tensor_view<const T>(gradients.view));
  add_norm_gradients<T>(ctx, dy, v.view, to);
}

}  // namespace detail::inline SAMEBITS_BUILD

/// Each channel's `mean` and `variance` under `exact`, over all samples and positions and with no correction. They do
/// not depend on the order of the samples. Give them to `batch_norm` to train.
template <class X, class T = std::remove_const_t<X>>
SAMEBITS_PER_BUILD void batch_statistics(const context& ctx, const tensor_view<X>& x,
                                         std::type_identity_t<vector_view<T>> mean,
                                         std::type_identity_t<vector_view<T>> variance) {
  detail::batch_statistics_of<T>("batch_statistics", detail::whole_batch{ctx}, x, mean, variance);
}

template <class X, class T = std::remove_const_t<X>>
SAMEBITS_PER_BUILD void batch_statistics(const tensor_view<X>& x, std::type_identity_t<vector_view<T>> mean,
                                         std::type_identity_t<vector_view<T>> variance) {
  samebits::batch_statistics(context(), x, mean, variance);
}

template <class X, class Merge, class T = std::remove_const_t<X>>
SAMEBITS_PER_BUILD void batch_statistics(const context& ctx, const shared_batch<Merge>& batch, const tensor_view<X>& x,
                                         std::type_identity_t<vector_view<T>> mean,
                                         std::type_identity_t<vector_view<T>> variance) {
  const char* const call = "batch_statistics";
  const tensor_view<const T> in = x;
  detail::batch_statistics_of<T>(call, detail::holders_of_shared_batch<Merge>(call, ctx, in, batch), in, mean,
                                 variance);
}

/// For a `batch_norm` whose mean and variance are the `batch_statistics` of X.
template <detail::real T>
SAMEBITS_PER_BUILD void batch_norm_backward(const context& ctx, const detail::tensor_in<T>& x,
                                            const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  detail::batch_norm_backward_of<T>("batch_norm_backward", detail::whole_batch{ctx}, x, parameters, dy, dx, to);
}

template <detail::real T>
SAMEBITS_PER_BUILD void batch_norm_backward(const detail::tensor_in<T>& x,
                                            const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  samebits::batch_norm_backward(context(), x, parameters, dy, dx, to);
}

/// The accumulators get this process's terms.
template <detail::real T, class Merge>
SAMEBITS_PER_BUILD void batch_norm_backward(const context& ctx, const shared_batch<Merge>& batch,
                                            const detail::tensor_in<T>& x,
                                            const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  const char* const call = "batch_norm_backward";
  detail::batch_norm_backward_of<T>(call, detail::holders_of_shared_batch<Merge>(call, ctx, x, batch), x, parameters,
                                    dy, dx, to);
}

/// For a `batch_norm` whose mean and variance are constants. A sample's dX depends on that sample alone.
template <detail::real T>
SAMEBITS_PER_BUILD void frozen_batch_norm_backward(const context& ctx, const detail::tensor_in<T>& x,
                                                   const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                                   const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                                   std::type_identity_t<layer_gradients<T>> to = {}) {
  const char* const call = "frozen_batch_norm_backward";
  detail::check_norm_backward(call, x, parameters, dy, dx, to);
  detail::check_channel_statistics(call, x.size(1), parameters);
  if (to.weight != nullptr)
    detail::normalize_channels<T>(ctx, x, {parameters.mean, parameters.variance, {}, {}, parameters.epsilon}, dx);
  detail::add_norm_gradients<T>(ctx, dy, dx, to);
  detail::normalize_channels<T>(ctx, dy, {{}, parameters.variance, parameters.weight, {}, parameters.epsilon}, dx);
}

template <detail::real T>
SAMEBITS_PER_BUILD void frozen_batch_norm_backward(const detail::tensor_in<T>& x,
                                                   const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                                   const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                                   std::type_identity_t<layer_gradients<T>> to = {}) {
  samebits::frozen_batch_norm_backward(context(), x, parameters, dy, dx, to);
}

/// A sample's dX depends on that sample alone.
template <detail::real T>
SAMEBITS_PER_BUILD void group_norm_backward(const context& ctx, const detail::tensor_in<T>& x, detail::any_index groups,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            const std::type_identity_t<group_norm_options<T>>& options = {},
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  const index_t count = groups;
  detail::groups_backward<T>("group_norm_backward", ctx, x, &count, dy, dx, options, to);
}

template <detail::real T>
SAMEBITS_PER_BUILD void group_norm_backward(const detail::tensor_in<T>& x, detail::any_index groups,
                                            const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                            const std::type_identity_t<group_norm_options<T>>& options = {},
                                            std::type_identity_t<layer_gradients<T>> to = {}) {
  samebits::group_norm_backward(context(), x, groups, dy, dx, options, to);
}

template <detail::real T>
SAMEBITS_PER_BUILD void instance_norm_backward(const context& ctx, const detail::tensor_in<T>& x,
                                               const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                               const std::type_identity_t<group_norm_options<T>>& options = {},
                                               std::type_identity_t<layer_gradients<T>> to = {}) {
  detail::groups_backward<T>("instance_norm_backward", ctx, x, nullptr, dy, dx, options, to);
}

template <detail::real T>
SAMEBITS_PER_BUILD void instance_norm_backward(const detail::tensor_in<T>& x, const detail::tensor_in<T>& dy,
                                               const tensor_view<T>& dx,
                                               const std::type_identity_t<group_norm_options<T>>& options = {},
                                               std::type_identity_t<layer_gradients<T>> to = {}) {
  samebits::instance_norm_backward(context(), x, dy, dx, options, to);
}

SAMEBITS_REFUSE_MIXED_TYPES(batch_statistics)
SAMEBITS_REFUSE_MIXED_TYPES(batch_norm_backward)
SAMEBITS_REFUSE_MIXED_TYPES(frozen_batch_norm_backward)
SAMEBITS_REFUSE_MIXED_TYPES(group_norm_backward)
SAMEBITS_REFUSE_MIXED_TYPES(instance_norm_backward)

}  // namespace samebits
