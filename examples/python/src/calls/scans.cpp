// Cumulative sums, gathers, scatters and segments. samebits/_core.pyi documents them.
#include <variant>

#include "../on_backend.hpp"

namespace binding {
namespace {

/// It takes its type from the first piece.
struct carried_sum {
  std::variant<std::monostate, sb::exact_accumulator<float>, sb::exact_accumulator<double>> total;
};

void cumsum(const sb::context& ctx, nb::handle x, index_t axis, bool reverse, nb::handle out) {
  arguments given;
  const array all[] = {given.in("x", x), given.out("out", out)};
  on_backend(ctx, given, [&](const backend& on) { on.cumsum(all[0], axis, reverse, all[1]); });
}

void cumsum_piece(const sb::context& ctx, nb::handle x, carried_sum& carried, bool reverse, nb::handle out) {
  auto given = arguments::for_cpu();
  const array in = given.in("x", x);
  const array sums = given.out("out", out);
  with_type(in.type, [&]<class T>(T) {
    // A copy, so that the Python object changes under the GIL alone.
    sb::exact_accumulator<T> total;
    if (const auto* const held = std::get_if<sb::exact_accumulator<T>>(&carried.total)) {
      total = *held;
    } else if (!std::holds_alternative<std::monostate>(carried.total)) {
      throw type_error("x has another dtype than the earlier pieces of carried");
    }
    given.run([&] { sb::cumsum(ctx, in.vector<const T>(), sums.vector<T>(), total, {reverse}); });
    carried.total = total;
  });
}

void scatter_add(const sb::context& ctx, nb::handle x, index_t axis, nb::handle indices, nb::handle y) {
  arguments given;
  const array all[] = {given.in("x", x), given.indices("indices", indices), given.out("y", y)};
  on_backend(ctx, given, [&](const backend& on) { on.scatter_add(all[0], axis, all[1], all[2]); });
}

void indexed(const sb::context& ctx, std::string_view name, nb::handle x, index_t axis, nb::handle indices,
             nb::handle dy, nb::handle out) {
  auto given = arguments::for_cpu();
  const array in = given.in("x", x);
  const array places = given.integers("indices", indices);
  const array gradient = given.optional_in("dy", dy);
  const array result = given.out("out", out);
  given.run_with_type(in.type, [&]<class T>(T) {
#define CALL(f, ...) \
  if (name == #f) return sb::f(ctx, in.tensor<const T>(), axis, places.tensor<const index_t>(), __VA_ARGS__)
    if (gradient.given()) {
      CALL(segment_max_backward, gradient.tensor<const T>(), result.tensor<T>());
      CALL(segment_min_backward, gradient.tensor<const T>(), result.tensor<T>());
    } else {
      CALL(gather, result.tensor<T>());
      CALL(segment_sum, result.tensor<T>());
      CALL(segment_mean, result.tensor<T>());
      CALL(segment_max, result.tensor<T>());
      CALL(segment_min, result.tensor<T>());
      CALL(segment_mean_backward, result.tensor<T>());
    }
#undef CALL
    refuse_choice("name", name, "a call that takes indices and these arrays");
  });
}

}  // namespace

void bind_scans(nb::module_& module) {
  nb::class_<carried_sum>(module, "CarriedSum", "The exact sum of the pieces that `cumsum` has been given so far.")
      .def(nb::init<>())
      .def("__copy__", [](const carried_sum& self) { return self; });
  define(module, "cumsum", cumsum);
  define(module, "cumsum_piece", cumsum_piece);
  define(module, "scatter_add", scatter_add);
  define(module, "indexed", indexed);
}

}  // namespace binding
