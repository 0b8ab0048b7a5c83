#include <samebits/io/npy.hpp>

#include "fuzz_file.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::attempt([&] {
    for (const samebits::io::npy_file& file : samebits::io::npy_arrays(fuzz::file_with(data, size))) {
      fuzz::attempt([&] { file.read<float>({.narrow = true}); });
      fuzz::attempt([&] { file.read<samebits::bfloat16>({.narrow = true}); });
      fuzz::attempt([&] { file.read<std::uint8_t>(); });
      fuzz::attempt([&] { file.read<std::int32_t>(); });
      fuzz::attempt([&] {
        if (file.read<double>().size() > size) std::abort();
      });
    }
  });
  return 0;
}
