// The forward operations, and layers with packed weights. samebits/_core.pyi documents them.
#include <samebits/attention_backward.hpp>

#include "cpu_products.hpp"
#include "on_backend.hpp"
#include "packed.hpp"

namespace binding {
namespace {

void map(const sb::context& ctx, std::string_view name, nb::handle out, const nb::args& inputs) {
  static constexpr const char* names[] = {"a", "b", "c"};
  if (inputs.size() > 3) throw std::invalid_argument("there are more than three inputs");
  arguments given;
  given.allow_16_bits();
  array all[4];
  const auto name_of = [&](std::size_t i) {
    return inputs.size() == 1 ? "x" : i == 2 && name == "lerp" ? "t" : names[i];
  };
  // The arrays come first, since they decide the dtype.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_number(inputs[i])) all[i + 1] = given.in(name_of(i), inputs[i]);
  }
  all[0] = given.out("out", out);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_number(inputs[i])) all[i + 1] = given.number(name_of(i), inputs[i]);
  }
  const std::span used(all, inputs.size() + 1);
  on_backend(ctx, given, [&](const backend& on) { on.map(name, used); });
}

// `axes` is wide, so that an array with too many is refused by name.
void map_rows(const sb::context& ctx, std::string_view name, nb::handle x, std::uint64_t axes, nb::handle weight,
              nb::handle bias, double epsilon, nb::handle out) {
  arguments given;
  given.allow_16_bits();
  const array all[] = {given.in("x", x), given.optional_in("weight", weight), given.optional_in("bias", bias),
                       given.out("out", out)};
  on_backend(ctx, given, [&](const backend& on) {
    on.map_rows(name, all[0], static_cast<unsigned>(axes), all[1], all[2], epsilon, all[3]);
  });
}

void reduce(const sb::context& ctx, std::string_view name, std::string_view method, nb::handle x, nb::handle y,
            std::uint64_t axes, index_t correction, nb::handle out) {
  arguments given;
  if (is_row_reduction(name)) given.allow_16_bits();
  const array all[] = {given.in("x", x), given.optional_in("y", y),
                       name == "argmax" ? given.indices("out", out, true) : given.out("out", out)};
  on_backend(ctx, given, [&](const backend& on) {
    on.reduce(name, method, all[0], all[1], static_cast<unsigned>(axes), correction, all[2]);
  });
}

void gemm(const sb::context& ctx, std::string_view method, nb::handle a, nb::handle b, double alpha, double beta,
          nb::handle out) {
  arguments given;
  given.allow_16_bits();
  const array all[] = {given.in("a", a), given.in("b", b), given.out("out", out)};
  if (given.device() == on_cpu) return gemm_on_cpu(ctx, given, method, all[0], all[1], alpha, beta, all[2]);
  on_backend(ctx, given, [&](const backend& on) { on.gemm(method, all[0], all[1], alpha, beta, all[2]); });
}

void linear(const sb::context& ctx, std::string_view method, nb::handle x, nb::handle weight, nb::handle bias,
            nb::handle out) {
  arguments given;
  given.allow_16_bits();
  const array all[] = {given.in("x", x), given.in("weight", weight), given.optional_in("bias", bias),
                       given.out("out", out)};
  if (given.device() == on_cpu) return linear_on_cpu(ctx, given, method, all[0], all[1], all[2], all[3]);
  on_backend(ctx, given, [&](const backend& on) { on.linear(method, all[0], all[1], all[2], all[3]); });
}

void attention(const sb::context& ctx, nb::handle q, nb::handle k, nb::handle v, nb::handle bias, bool causal,
               std::optional<double> scale, nb::handle out, std::optional<index_t> window) {
  arguments given;
  given.allow_16_bits();
  const attention_arguments all = {given.in("q", q),
                                   given.in("k", k),
                                   given.in("v", v),
                                   given.optional_in("bias", bias),
                                   given.out("out", out),
                                   causal,
                                   scale,
                                   window};
  on_backend(ctx, given, [&](const backend& on) { on.attention(all); });
}

void attention_backward(const sb::context& ctx, nb::handle q, nb::handle k, nb::handle v, nb::handle bias, bool causal,
                        std::optional<double> scale, nb::handle d_out, std::optional<index_t> window, nb::handle dq,
                        nb::handle dk, nb::handle dv) {
  auto given = arguments::for_cpu();
  const attention_arguments all = {given.in("q", q),
                                   given.in("k", k),
                                   given.in("v", v),
                                   given.optional_in("bias", bias),
                                   given.in("d_out", d_out),
                                   causal,
                                   scale,
                                   window,
                                   {given.out("dq", dq), given.out("dk", dk), given.out("dv", dv)}};
  given.run_with_type(all.q.type, [&]<class T>(T) {
    for_each_run_of_heads<T>(all, [&](std::span<const array> a, const sb::attention_options<T>& options) {
      sb::attention_backward<T>(ctx, a[1].sequence<T>(), a[2].sequence<T>(), a[3].sequence<T>(), a[0].sequence<T>(),
                                a[5].sequence<T>(), a[6].sequence<T>(), a[7].sequence<T>(), options);
    });
  });
}

void gru(const sb::context& ctx, nb::handle x, nb::handle state, nb::handle weights, nb::handle out, bool batch_first,
         const sb::gru_options& form, nb::handle lengths) {
  arguments given;
  const gru_arguments all = gru_arguments_of(given, x, state, weights, out, batch_first, form, lengths);
  on_backend(ctx, given, [&](const backend& on) { on.gru(all); });
}

std::uint64_t digest(nb::handle x) {
  auto given = arguments::for_cpu();
  given.allow_16_bits();
  const array all = given.in("x", x);
  const auto digest_as = [&]<class T>(T) { return sb::digest(all.tensor<const T>()); };
  // The digest is of the bits, so one of the 16-bit types serves for both.
  return given.run([&] { return is_16_bit(all.type) ? digest_as(sb::float16()) : with_type(all.type, digest_as); });
}

void convert(const sb::context& ctx, nb::handle x, nb::handle out) {
  arguments given;
  given.allow_16_bits();
  const array all[] = {given.in("x", x), given.out("out", out)};
  if (all[0].type == dtype::float64)
    throw type_error("x has the dtype float64, but must be of float32, bfloat16 or float16");
  on_backend(ctx, given, [&](const backend& on) { on.convert(all[0], all[1]); });
}

template <class T>
using linear_layer = sb::linear<T>;
template <class T>
using gru_layer = sb::gru<T>;

void bind_packed(nb::module_& module) {
  nb::class_<packed_16_bits>(module, "PackedLinear16")
      .def(nb::new_([](nb::handle weight, nb::handle bias) {
             auto given = arguments::for_cpu();
             given.allow_16_bits();
             const array w = given.in("weight", weight);
             const array b = given.optional_in("bias", bias);
             if (!is_16_bit(w.type)) throw type_error("weight must be of bfloat16 or float16");
             const auto pack = [&]<class H>(H) {
               return new packed_16_bits{sb::linear<H>(w.matrix<H>(), b.vector<sb::any_float>())};
             };
             return given.run([&] { return w.type == dtype::bfloat16 ? pack(sb::bfloat16()) : pack(sb::float16()); });
           }),
           nb::arg(), nb::arg().none())
      .def("__call__", [](const packed_16_bits& self, const sb::context& ctx, nb::handle x, nb::handle out) {
        auto given = arguments::for_cpu();
        given.allow_16_bits();
        const array all[] = {given.in("x", x), given.out("out", out)};
        if (all[0].type == dtype::float64) throw type_error("x has another dtype than the packed weights");
        given.run([&] {
          for_each_batch<sb::any_float>(all[0], all[1], [&](auto rows, auto y) {
            std::visit([&](const auto& layer) { layer(ctx, rows, y); }, self.layer);
          });
        });
      });
  nb::class_<packed<linear_layer>>(module, "PackedLinear")
      .def(nb::new_([](nb::handle weight, nb::handle bias) {
             auto given = arguments::for_cpu();
             const array w = given.in("weight", weight);
             const array b = given.optional_in("bias", bias);
             return given.run_with_type(w.type, [&]<class T>(T) {
               return new packed<linear_layer>{sb::linear<T>(w.matrix<T>(), b.vector<T>())};
             });
           }),
           nb::arg(), nb::arg().none())
      .def("__call__", [](const packed<linear_layer>& self, const sb::context& ctx, nb::handle x, nb::handle out) {
        auto given = arguments::for_cpu();
        const array all[] = {given.in("x", x), given.out("out", out)};
        given.run_with_type(all[0].type, [&]<class T>(T) {
          for_each_batch<T>(all[0], all[1], [&](auto rows, auto y) { self.as<T>()(ctx, rows, y); });
        });
      });

  nb::class_<packed<gru_layer>>(module, "PackedGru")
      .def(nb::new_([](nb::handle weights, const sb::gru_options& form) {
        auto given = arguments::for_cpu();
        gru_arguments all;
        all.weights = given.gru_weights(weights);
        return given.run_with_type(
            all.weights[0].type, [&]<class T>(T) { return new packed<gru_layer>{sb::gru<T>(all.layers<T>(), form)}; });
      }))
      .def(
          "__call__",
          [](const packed<gru_layer>& self, const sb::context& ctx, nb::handle x, nb::handle state, nb::handle out,
             bool batch_first, nb::handle lengths) {
            auto given = arguments::for_cpu();
            const gru_arguments all = gru_arguments_of(given, x, state, nb::none(), out, batch_first, {}, lengths);
            given.run_with_type(all.x.type, [&]<class T>(T) {
              self.as<T>()(ctx, all.x.sequence<T>(), all.state.sequence<T>(), all.out.sequence<T>(),
                           {all.options.lengths});
            });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace

void bind_forward(nb::module_& module) {
  module.def("map", map, nb::arg(), nb::arg(), nb::arg().none(), nb::arg("inputs"));
  define(module, "map_rows", map_rows);
  define(module, "reduce", reduce);
  define(module, "gemm", gemm);
  define(module, "linear", linear);
  define(module, "attention", attention);
  define(module, "attention_backward", attention_backward);
  define(module, "gru", gru);
  define(module, "digest", digest);
  define(module, "convert", convert);
  bind_packed(module);
}

}  // namespace binding
