// samebits._core.Accumulator. samebits/_core.pyi documents it.
#include "accumulator.hpp"

#include "import.hpp"

namespace binding {
namespace {

accumulator* make_accumulator(index_t rows, index_t cols, bool is_double, index_t group) {
  return with_type(is_double ? dtype::float64 : dtype::float32, [&]<class T>(T) {
    using sums = sb::gradient_accumulator<T>;
    return new accumulator{group == 0 ? sums(rows, cols) : sums(rows, cols, sb::ordered{group})};
  });
}

template <class Visit>
auto with_sums(accumulator& self, Visit visit) {
  return released([&] { return std::visit(visit, self.sums); });
}

void add_products(accumulator& self, const sb::context& ctx, nb::handle dy, nb::handle x, index_t first_sample) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("dy", dy), given.in("x", x)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    sums_of<T>(&self)->add_outer_products(ctx, all[0].sequence<T>(), all[1].sequence<T>(), {first_sample});
  });
}

void add_sums(accumulator& self, const sb::context& ctx, nb::handle dy, nb::handle x, index_t first_sample) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("dy", dy), given.optional_in("x", x)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    const sb::sequence_view<T> terms = all[0].sequence<T>();
    all[1].given() ? sums_of<T>(&self)->add_elementwise_products(ctx, terms, all[1].sequence<T>(), {first_sample})
                   : sums_of<T>(&self)->add_sums(ctx, terms, {first_sample});
  });
}

void add_rows(accumulator& self, const sb::context& ctx, nb::handle indices, nb::handle dy, index_t first_sample) {
  auto given = arguments::for_cpu();
  const array all[] = {given.in("dy", dy), given.integers("indices", indices)};
  given.run_with_type(all[0].type, [&]<class T>(T) {
    sums_of<T>(&self)->add_rows(ctx, all[1].integers(), all[0].sequence<T>(), {first_sample});
  });
}

void round_to(accumulator& self, const sb::context& ctx, nb::handle out) {
  auto given = arguments::for_cpu();
  const array y = given.out("out", out);
  given.run_with_type(y.type, [&]<class T>(T) {
    y.rank == 2 ? sums_of<T>(&self)->round_to(ctx, y.matrix<T>()) : sums_of<T>(&self)->round_to(ctx, y.vector<T>());
  });
}

void merge_sums(accumulator& self, accumulator& other) {
  with_sums(self, [&]<class T>(sb::gradient_accumulator<T>& sums) { sums.merge(*sums_of<T>(&other)); });
}

void merge_at(accumulator& self, accumulator& other, nb::handle places) {
  arguments given;
  const array to = given.integers("places", places);
  given.run([&] {
    std::visit([&]<class T>(sb::gradient_accumulator<T>& sums) { sums.merge(*sums_of<T>(&other), to.integers()); },
               self.sums);
  });
}

sb::vector_view<const std::uint8_t> windows_in(const nb::bytes& given) {
  return sb::strided(static_cast<const std::uint8_t*>(given.data()), given.size(), 1);
}

nb::bytes used_windows(accumulator& self) {
  const std::vector<std::uint8_t> used = with_sums(self, [](auto& sums) { return sums.used_windows(); });
  return nb::bytes(used.data(), used.size());
}

index_t size_of_windows(accumulator& self, const nb::bytes& windows) {
  return with_sums(self, [used = windows_in(windows)](auto& sums) { return sums.size_of_windows(used); });
}

template <bool Copies>
void move_windows(accumulator& self, const nb::bytes& windows, nb::handle integers) {
  arguments given;
  const array digits = given.integers(Copies ? "out" : "totals", integers, Copies);
  const auto move = [&, used = windows_in(windows)](auto& sums) {
    Copies ? sums.copy_windows(used, digits.integers()) : sums.set_windows(used, digits.integers());
  };
  given.run([&] { std::visit(move, self.sums); });
}

std::vector<std::pair<index_t, index_t>> parts_of(accumulator& self) {
  std::vector<std::pair<index_t, index_t>> all;
  for (const sb::sample_range part : with_sums(self, [](auto& sums) { return sums.parts(); }))
    all.emplace_back(part.first, part.end);
  return all;
}

template <bool Copies>
void move_part(accumulator& self, index_t first, index_t end, nb::handle values) {
  auto given = arguments::for_cpu();
  const array part = Copies ? given.out("out", values) : given.in("values", values);
  given.run_with_type(part.type, [&]<class T>(T) {
    Copies ? sums_of<T>(&self)->copy_part({first, end}, part.vector<T>())
           : sums_of<T>(&self)->add_part({first, end}, part.vector<T>());
  });
}

}  // namespace

void bind_accumulator(nb::module_& module) {
  const auto first_sample = nb::arg("first_sample") = 0;
  nb::class_<accumulator>(module, "Accumulator")
      .def(nb::new_(&make_accumulator), nb::arg(), nb::arg(), nb::arg(), nb::arg("group") = 0)
      .def("add_products", add_products, nb::arg(), nb::arg(), nb::arg(), first_sample)
      .def("add_sums", add_sums, nb::arg(), nb::arg(), nb::arg().none(), first_sample)
      .def("add_rows", add_rows, nb::arg(), nb::arg(), nb::arg(), first_sample)
      .def("round_to", round_to)
      .def("merge", merge_sums)
      .def("merge_at", merge_at)
      .def("clear", [](accumulator& self) { with_sums(self, [](auto& sums) { sums.clear(); }); })
      .def("bytes", [](accumulator& self) { return with_sums(self, [](auto& sums) { return sums.bytes(); }); })
      .def("used_windows", used_windows)
      .def("size_of_windows", size_of_windows)
      .def("copy_windows", move_windows<true>)
      .def("set_windows", move_windows<false>)
      .def("parts", parts_of)
      .def("copy_part", move_part<true>)
      .def("add_part", move_part<false>);
}

}  // namespace binding
