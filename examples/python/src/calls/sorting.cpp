// Sorting, and the largest or smallest values. samebits/_core.pyi documents them.
#include "../import.hpp"

namespace binding {
namespace {

void sort_values(const sb::context& ctx, nb::handle x, index_t axis, bool descending, nb::handle out) {
  auto given = arguments::for_cpu();
  const array in = given.in("x", x);
  const array values = given.out("out", out);
  given.run_with_type(in.type,
                      [&]<class T>(T) { sb::sort(ctx, in.tensor<const T>(), axis, values.tensor<T>(), {descending}); });
}

void sort_indices(const sb::context& ctx, nb::handle x, index_t axis, bool descending, nb::handle out) {
  auto given = arguments::for_cpu();
  const array in = given.in("x", x);
  const array indices = given.indices("out", out, true);
  given.run_with_type(in.type, [&]<class T>(T) {
    sb::argsort(ctx, in.tensor<const T>(), axis, indices.tensor<index_t>(), {descending});
  });
}

void topk(const sb::context& ctx, nb::handle x, index_t k, index_t axis, bool smallest, nb::handle values_out,
          nb::handle indices_out) {
  auto given = arguments::for_cpu();
  const array in = given.in("x", x);
  const array values = given.out("values", values_out);
  const array indices = given.indices("indices", indices_out, true);
  given.run_with_type(in.type, [&]<class T>(T) {
    sb::topk(ctx, in.tensor<const T>(), k, axis, values.tensor<T>(), indices.tensor<index_t>(), {smallest});
  });
}

}  // namespace

void bind_sorting(nb::module_& module) {
  define(module, "sort", sort_values);
  define(module, "argsort", sort_indices);
  define(module, "topk", topk);
}

}  // namespace binding
