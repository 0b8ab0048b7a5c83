#include <algorithm>
#include <samebits/accumulators.hpp>
#include <span>

#include "fuzz_file.hpp"

namespace {

/// Whatever is accepted has those very bytes.
template <class T>
void read_accumulator(std::span<const std::uint8_t> bytes) try {
  auto sum = samebits::exact_accumulator<T>::from_bytes(bytes);
  if (!std::ranges::equal(sum.to_bytes(), std::as_bytes(bytes))) std::abort();
  sum.merge(sum);
} catch (const samebits::argument_error&) {  // NOLINT(bugprone-empty-catch): that is the right answer to most inputs.
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_accumulator<float>({data, size});
  read_accumulator<double>({data, size});
  return 0;
}
