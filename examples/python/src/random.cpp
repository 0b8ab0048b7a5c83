// Random numbers and the shuffle. samebits/_core.pyi documents them.
#include <algorithm>
#include <variant>

#include <nanobind/stl/variant.h>

#include "on_backend.hpp"

namespace binding {
namespace {

/// A list of ids is beside the other arrays.
sb::sample_ids ids_of(arguments& given, nb::handle ids) {
  if (nb::isinstance<nb::int_>(ids)) return PyLong_AsUnsignedLongLongMask(ids.ptr());
  return given.indices("ids", ids).integers();
}

void draw(const sb::context& ctx, std::string_view name, const sb::random_stream& stream, nb::handle ids, nb::handle x,
          double first, double second, nb::handle out) {
  arguments given;
  const array in = given.optional_in("x", x);
  const array y = given.out("out", out);
  const sb::sample_ids rows = ids_of(given, ids);
  on_backend(ctx, given, [&](const backend& on) { on.draw(name, stream, rows, in, first, second, y); });
}

void draw_integers(const sb::context& ctx, const sb::random_stream& stream, nb::handle ids, index_t bound,
                   nb::handle out) {
  arguments given;
  const array y = given.integers("out", out, true);
  const sb::sample_ids rows = ids_of(given, ids);
  given.run([&] { sb::random_integers(ctx, stream, rows, bound, y.sequence<index_t>()); });
}

void draw_categories(const sb::context& ctx, const sb::random_stream& stream, nb::handle ids, nb::handle weights,
                     index_t first_element, nb::handle out) {
  auto given = arguments::for_cpu();
  const array w = given.in("weights", weights);
  const array y = given.integers("out", out, true);
  w.require_rank(1, 2);
  y.require_rank(0, 2);
  const sb::sample_ids rows = ids_of(given, ids);
  given.run_with_type(w.type, [&]<class T>(T) {
    const sb::matrix_view<index_t> draws = y.sequence<index_t>().step(0);
    if (w.rank == 1) return sb::random_categorical(ctx, stream, rows, w.vector<const T>(), draws, {first_element});
    sb::random_categorical(ctx, stream, rows, w.matrix<const T>(), draws, {first_element});
  });
}

void initialize(const sb::context& ctx, const sb::random_stream& stream, nb::handle weight, std::string_view scheme,
                index_t fan_in) {
  auto given = arguments::for_cpu();
  const array w = given.out("weight", weight);
  constexpr std::string_view schemes[] = {"fan_in_uniform", "xavier_uniform", "xavier_normal", "kaiming_uniform",
                                          "kaiming_normal"};
  const auto* const found = std::ranges::find(schemes, scheme);
  if (found == std::end(schemes))
    refuse_choice("scheme", scheme, "fan_in_uniform, or xavier or kaiming with _uniform or _normal");
  given.run_with_type(w.type, [&]<class T>(T) {
    sb::initialize(ctx, stream, w.matrix<T>(), static_cast<sb::initializer>(found - schemes), {.fan_in = fan_in});
  });
}

std::vector<index_t> shuffled(const sb::random_stream& stream, index_t size, index_t first, index_t count) {
  return released([&] {
    const sb::permutation order(stream, size);
    if (count < 0 || count > size) throw std::invalid_argument("count must be from 0 to size");
    std::vector<index_t> samples(static_cast<std::size_t>(count));
    for (index_t& sample : samples) sample = order[first++];
    return samples;
  });
}

std::pair<index_t, index_t> shard_of(index_t count, index_t workers, index_t worker) {
  const sb::shard own = sb::shard_of(count, workers, worker);
  return {own.first, own.count};
}

/// Any integer, NumPy's too, modulo 2^64.
std::uint64_t word_of(const char* name, nb::handle integer) {
  if (PyIndex_Check(integer.ptr()) == 0) throw type_error(std::string(name) + " must be an integer");
  const std::uint64_t word = PyLong_AsUnsignedLongLongMask(integer.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return word;
}

}  // namespace

void bind_random(nb::module_& module) {
  nb::class_<sb::random_stream>(module, "Stream",
                                "With a sample and an element, the address of a random number. It has no state.")
      .def(
          "__init__",
          [](sb::random_stream* self, nb::handle seed, const std::variant<std::uint64_t, std::string>& purpose,
             nb::handle epoch) {
            new (self) sb::random_stream{word_of("seed", seed), 0, word_of("epoch", epoch)};
            std::visit([&](const auto& value) { self->purpose = value; }, purpose);
          },
          nb::arg("seed"), nb::arg("purpose") = 0, nb::arg("epoch") = 0);
  define(module, "draw", draw);
  define(module, "draw_integers", draw_integers);
  define(module, "draw_categories", draw_categories);
  define(module, "initialize", initialize);
  define(module, "shuffled", shuffled);
  define(module, "shard_of", shard_of);
}

}  // namespace binding
