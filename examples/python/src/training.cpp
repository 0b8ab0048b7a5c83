// Backward passes, losses and optimisers, for samebits.torch. samebits/_core.pyi documents them.
#include <algorithm>

#include "accumulator.hpp"
#include "import.hpp"
#include "pieces.hpp"

namespace binding {
namespace {

void map_backward(const sb::context& ctx, std::string_view name, nb::handle kept, nb::handle dy, nb::handle dx) {
  auto given = arguments::for_cpu();
  array all[] = {given.out("dx", dx), given.in("x", kept), given.in("dy", dy)};
  for (const array& each : all) each.require_leading(all[0], all[0].rank);
  given.run_with_type(all[0].type, [&]<class T>(T) {
#define CALL(f) \
  if (name == #f) return sb::f##_backward(ctx, all[1].tensor<const T>(), all[2].tensor<const T>(), all[0].tensor<T>());
    SAMEBITS_EACH_DERIVATIVE(CALL)
#undef CALL
    all[0].require_rank(1);
    for_each_piece(all, all[0].rank - 1, 2, [&] {
      const sb::sequence_view<T> s[] = {all[1].sequence<T>(), all[2].sequence<T>(), all[0].sequence<T>()};
      if (name == "softmax") return sb::softmax_backward(ctx, s[0], s[1], s[2]);
      if (name == "log_softmax") return sb::log_softmax_backward(ctx, s[0], s[1], s[2]);
      refuse_choice("name", name, "an activation");
    });
  });
}

void norm_backward(const sb::context& ctx, std::string_view name, nb::handle x, nb::handle dy, nb::handle dx,
                   nb::handle weight, double epsilon, accumulator* d_weight, accumulator* d_bias) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("x", x), given.in("dy", dy), given.out("dx", dx), given.optional_in("weight", weight)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    const sb::layer_gradients<T> to = {sums_of<T>(d_weight), sums_of<T>(d_bias)};
    const sb::matrix_view<T> m[] = {all[0].matrix<T>(), all[1].matrix<T>(), all[2].matrix<T>()};
    if (name == "rms_norm")
      return sb::rms_norm_backward(ctx, m[0], m[1], m[2], {all[3].vector<T>(), number_as<T>(epsilon)}, to);
    sb::layer_norm_backward(ctx, m[0], m[1], m[2], {all[3].vector<T>(), {}, number_as<T>(epsilon)}, to);
  });
}

void gru_backward(const sb::context& ctx, nb::handle x, nb::handle state, nb::handle weights, bool batch_first,
                  const sb::gru_options& form, nb::handle lengths, nb::handle d_out, nb::handle d_state, nb::handle dx,
                  const std::vector<std::optional<accumulator*>>& sums) {
  auto given = arguments::for_cpu();
  const gru_arguments all = gru_arguments_of(given, x, state, weights, nb::none(), batch_first, form, lengths);
  array d[] = {given.in("d_out", d_out), given.optional_out("dx", dx), given.out("d_state", d_state)};
  for (int i = 0; i < 2 && batch_first; ++i) d[i] = swap_outer_axes(d[i]);
  given.run_with_type(all.x.type, [&]<class T>(T) {
    const auto at = [&](std::size_t i) { return sums_of<T>(sums.at(i).value_or(nullptr)); };
    std::vector<sb::gru_gradients<T>> gradients;
    for (std::size_t i = 0; i < sums.size(); i += 4) gradients.push_back({at(i), at(i + 1), at(i + 2), at(i + 3)});
    sb::gru_tape<T> tape;
    tape.forward(ctx, all.x.sequence<T>(), all.layers<T>(), all.state.sequence<T>(), {}, all.options);
    tape.backward(ctx, d[0].sequence<T>(), d[2].sequence<T>(), d[1].sequence<T>(), gradients);
  });
}

void mean_loss(const sb::context& ctx, std::string_view name, nb::handle x, nb::handle target, index_t global_count,
               nb::handle losses, nb::handle gradient) {
  auto given = arguments::for_cpu();
  const bool of_labels = name == "cross_entropy";
  const array all[] = {given.in("input", x), of_labels ? given.integers("target", target) : given.in("target", target),
                       given.out("losses", losses), given.out("gradient", gradient)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    if (of_labels)
      return sb::cross_entropy(ctx, all[0].matrix<T>(), all[1].integers(), global_count, all[2].vector<T>(),
                               all[3].matrix<T>());
    sb::mean_squared_error(ctx, all[0].matrix<T>(), all[1].matrix<T>(), global_count, all[2].vector<T>(),
                           all[3].matrix<T>());
  });
}

void sgd_step(const sb::context& ctx, nb::handle weights, nb::handle gradient, nb::handle velocity, double rate,
              double momentum, double decay, bool nesterov) {
  auto given = arguments::for_cpu();
  const array all[] = {given.out("weights", weights), given.in("gradient", gradient),
                       given.optional_out("velocity", velocity)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    sb::sgd_step(ctx, all[0].vector<T>(), all[1].vector<T>(), all[2].vector<T>(), {rate, momentum, decay, nesterov});
  });
}

void adam_step(const sb::context& ctx, nb::handle weights, nb::handle gradient, nb::handle mean, nb::handle square,
               index_t step, double rate, std::pair<double, double> betas, double epsilon, double decay,
               bool decoupled) {
  auto given = arguments::for_cpu();
  const array all[] = {given.out("weights", weights), given.in("gradient", gradient), given.out("mean", mean),
                       given.out("square", square)};
  const sb::adam_options options = {rate, betas.first, betas.second, epsilon, decay};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    const sb::vector_view<T> v[] = {all[0].vector<T>(), all[1].vector<T>(), all[2].vector<T>(), all[3].vector<T>()};
    decoupled ? sb::adamw_step(ctx, v[0], v[1], v[2], v[3], step, options)
              : sb::adam_step(ctx, v[0], v[1], v[2], v[3], step, options);
  });
}

double clip_by_norm(const sb::context& ctx, const nb::tuple& gradients, double max_norm) {
  auto given = arguments::for_cpu();
  std::vector<array> all;
  for (const nb::handle each : gradients) all.push_back(given.out("a gradient", each));
  return given.run_with_type(all.empty() ? dtype::float32 : all[0].type, [&]<class T>(T) -> double {
    std::vector<sb::vector_view<T>> views(all.size());
    std::ranges::transform(all, views.begin(), [](const array& each) { return each.vector<T>(); });
    return sb::clip_by_norm(ctx, views, max_norm);
  });
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_accumulator(module);
  define(module, "map_backward", map_backward);
  define(module, "norm_backward", norm_backward);
  define(module, "gru_backward", gru_backward);
  define(module, "mean_loss", mean_loss);
  define(module, "sgd_step", sgd_step);
  define(module, "adam_step", adam_step);
  define(module, "clip_by_norm", clip_by_norm);
}

}  // namespace binding
