// Convolutions and their gradients. samebits/_core.pyi documents them.
#include "../accumulator.hpp"
#include "../on_backend.hpp"
#include "../packed.hpp"
#include "image_calls.hpp"

namespace binding {
namespace {

/// The stride, the padding before and after, the dilation, the groups, and whether it is transposed.
using form = std::tuple<sizes, sizes, sizes, sizes, index_t, bool>;

sb::convolution_options options_of(const form& given) {
  const auto& [stride, before, after, dilation, groups, transposed] = given;
  return {on_axes("stride", stride),
          on_axes("padding", before),
          on_axes("padding", after),
          on_axes("dilation", dilation),
          groups,
          transposed};
}

sizes convolved_shape(const sizes& x, const sizes& weight, const form& how) {
  if (x.size() != weight.size()) throw std::invalid_argument("x and weight must have the same number of axes");
  // The values are not read.
  const float any = 0;
  const sb::tensor_view<const float> view(&any, weight, sizes(weight.size()));
  sizes shape = x;
  for (std::size_t axis = 0; axis < x.size(); ++axis)
    shape[axis] = sb::convolved_size(view, options_of(how), axis, x[axis]);
  return shape;
}

void convolution(const sb::context& ctx, nb::handle x, nb::handle weight, nb::handle bias, const form& how,
                 std::string_view method, nb::handle out) {
  arguments given;
  const array in = given.in("x", x);
  const array biases = given.optional_in("bias", bias);
  const array y = given.out("out", out);
  given.allow_16_bits();
  const array weights = given.in("weight", weight);
  on_backend(ctx, given, [&](const backend& on) { on.convolution(method, in, weights, biases, options_of(how), y); });
}

void convolution_backward(const sb::context& ctx, nb::handle x, nb::handle weight, nb::handle dy, const form& how,
                          nb::handle dx, nb::handle d_weight, nb::handle d_bias) {
  auto given = arguments::for_cpu();
  const array in[] = {given.in("x", x), given.in("weight", weight), given.in("dy", dy)};
  const array out[] = {given.optional_out("dx", dx), given.optional_out("d_weight", d_weight),
                       given.optional_out("d_bias", d_bias)};
  if (out[2].given() && !out[1].given()) throw std::invalid_argument("d_bias needs d_weight");
  given.run_with_type(in[0].type, [&]<class T>(T) {
    if (out[0].given())
      sb::convolution_input_gradient(ctx, in[1].tensor<const T>(), in[2].tensor<const T>(), out[0].tensor<T>(),
                                     options_of(how));
    if (out[1].given())
      sb::convolution_weight_gradient(ctx, in[0].tensor<const T>(), in[2].tensor<const T>(), out[1].tensor<T>(),
                                      out[2].vector<T>(), options_of(how));
  });
}

void add_convolution_terms(const sb::context& ctx, nb::handle x, nb::handle weight, nb::handle dy, const form& how,
                           index_t first_sample, accumulator* d_weight, accumulator* d_bias) {
  auto given = arguments::for_cpu();
  const array in[] = {given.in("x", x), given.in("weight", weight), given.in("dy", dy)};
  given.run_with_type(in[0].type, [&]<class T>(T) {
    sb::convolution_backward(ctx, in[0].tensor<const T>(), in[1].tensor<const T>(), in[2].tensor<const T>(), {},
                             options_of(how), {sums_of<T>(d_weight), sums_of<T>(d_bias), first_sample});
  });
}

template <class T>
using convolution_layer = sb::convolution<T>;
using packed_convolution = packed<convolution_layer>;

packed_convolution* pack_convolution(nb::handle weight, nb::handle bias, const form& how) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("weight", weight), given.optional_in("bias", bias)};
  return given.run_with_type(all[0].type, [&]<class T>(T) {
    return new packed_convolution{
        sb::convolution<T>(all[0].tensor<const T>(), all[1].vector<const T>(), options_of(how))};
  });
}

void run_convolution(const packed_convolution& layer, const sb::context& ctx, nb::handle x, nb::handle out) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("x", x), given.out("out", out)};
  given.run_with_type(all[0].type,
                      [&]<class T>(T) { layer.as<T>()(ctx, all[0].tensor<const T>(), all[1].tensor<T>()); });
}

}  // namespace

void bind_convolution(nb::module_& module) {
  define(module, "convolved_shape", convolved_shape);
  define(module, "convolution", convolution);
  define(module, "convolution_backward", convolution_backward);
  define(module, "add_convolution_terms", add_convolution_terms);
  nb::class_<packed_convolution>(module, "PackedConvolution")
      .def(nb::new_(&pack_convolution), nb::arg(), nb::arg().none(), nb::arg())
      .def("__call__", run_convolution);
}

}  // namespace binding
