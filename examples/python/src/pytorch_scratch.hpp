// Scratch from PyTorch's caching allocator, which then holds all of a process's spare device memory, and serves a
// graph's capture from that graph's pool.
#pragma once

#include <nanobind/nanobind.h>

#include "scratch_source.hpp"

namespace binding {

/// Its functions are called without the GIL.
inline constexpr scratch_source pytorch_scratch = {
    [](std::int64_t bytes, int device, std::uintptr_t stream) {
      const nanobind::gil_scoped_acquire gil;
      // PyTorch keeps a pool for each stream, and calls the legacy default one 0.
      const nanobind::object address = nanobind::module_::import_("torch.cuda")
                                           .attr("caching_allocator_alloc")(bytes, device, stream == 1 ? 0 : stream);
      return PyLong_AsVoidPtr(address.ptr());
    },
    [](void* data) noexcept {
      const nanobind::gil_scoped_acquire gil;
      try {
        nanobind::module_::import_("torch.cuda")
            .attr("caching_allocator_delete")(reinterpret_cast<std::uintptr_t>(data));
      } catch (nanobind::python_error& error) {
        error.discard_as_unraisable("freeing the scratch of a samebits call");
      }
    }};

}  // namespace binding
