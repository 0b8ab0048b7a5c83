// samebits._core. samebits/_core.pyi documents it.
#include <algorithm>

#include <samebits/self_check.hpp>

#include "import.hpp"
#include "numpy_arrays.hpp"
#include "on_cuda.hpp"

namespace binding {
namespace {

std::vector<std::string> usable_isas() {
  std::vector<std::string> names;
  for (const sb::isa target : sb::usable_isas()) names.emplace_back(sb::name(target));
  return names;
}

std::string self_check() {
  const sb::self_check_report report = sb::self_check();
  if (!report) throw std::runtime_error(report.text());
  return report.text();
}

void make_context(sb::context* self, const std::optional<std::string>& isa, index_t threads) {
  sb::context_options options = {.threads = threads};
  for (const sb::isa target : sb::usable_isas()) {
    if (isa == sb::name(target)) options.target = target;
  }
  if (isa && !std::ranges::count(usable_isas(), *isa)) refuse_choice("isa", *isa, "one of samebits.usable_isas()");
  new (self) sb::context(options);
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace binding;
  load_numpy();
  // Contexts and layers in globals are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*unused*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const type_error& error) {
      PyErr_SetString(PyExc_TypeError, error.what());
    }
  });
  nb::class_<sb::context>(module, "Context", "An ISA and a number of threads. Neither changes a bit of any result.")
      .def("__init__", make_context, nb::arg("isa") = nb::none(), nb::arg("threads") = 1)
      .def_prop_ro("isa", [](const sb::context& self) { return sb::name(self.target()); })
      .def_prop_ro("threads", [](const sb::context& self) { return self.threads(); });
  nb::class_<sb::gru_options>(module, "GruForm")
      .def("__init__", [](sb::gru_options* self, bool bidirectional, bool reverse, bool reset_before) {
        new (self) sb::gru_options{bidirectional, reverse, reset_before ? sb::reset::before : sb::reset::after};
      });
  module.def("usable_isas", usable_isas, "The ISAs that this CPU can run, best first.");
  module.def("self_check", self_check,
             "Checks each operation on every usable ISA. Returns a summary, or raises RuntimeError.");
  module.attr("__version__") = sb::library_version;
  module.attr("contract_version") = sb::contract_version;
  module.attr("most_axes") = array::most_axes;
  module.attr("has_cuda") = has_cuda();
  bind_factorizations(module);
  bind_forward(module);
  bind_random(module);
  bind_scans(module);
  bind_shortcuts(module);
  bind_small_calls(module);
  bind_sorting(module);
  bind_convolution(module);
  bind_images(module);
  bind_lstm(module);
  bind_training(module);
}
