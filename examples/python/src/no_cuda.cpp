// What takes the place of cuda.cu in a build without nvcc.
#include <stdexcept>

#include "on_cuda.hpp"

namespace binding {

bool has_cuda() { return false; }

void on_cuda(int /*device*/, stream_handle /*stream*/, const scratch_source* /*scratch*/,
             const std::function<void(const backend&)>& /*work*/) {
  throw std::invalid_argument("the arrays are on a GPU, but samebits was built without nvcc");
}

}  // namespace binding
