// The trade-off report's reader of text and CSV files.
#include "tradeoff/column.hpp"

#include "fuzz_file.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (tradeoff::read_column({data, data + size}, {size % 3 == 0 ? "2" : ""}).values.size() > size) std::abort();
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}
