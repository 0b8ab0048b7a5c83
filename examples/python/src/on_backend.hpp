// Runs a call on the back end that holds its arrays.
#pragma once

#include "cpu_calls.hpp"
#include "import.hpp"
#include "on_cuda.hpp"
#include "pytorch_scratch.hpp"

namespace binding {

template <class Work>
void on_backend(const sb::context& ctx, arguments& given, Work work) {
  given.run([&] {
    if (given.device() == on_cpu) return work(cpu_calls(ctx));
    on_cuda(given.device(), given.stream(), given.has_pytorch_tensors() ? &pytorch_scratch : nullptr, work);
  });
}

}  // namespace binding
