// The format, and all that is read on top of it: checkpoints, and the settings of exported layers.
#include <samebits/io/checkpoint.hpp>
#include <samebits/io/keras.hpp>
#include <samebits/io/onnx.hpp>

#include "fuzz_file.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace io = samebits::io;
  fuzz::attempt([&] {
    const io::safetensors file(fuzz::file_with(data, size));
    for (const std::string& name : file.names()) fuzz::attempt([&] { file.read<float>(name, {.narrow = true}); });
    fuzz::attempt([&] { io::load_keras_gru<float>(file, "gru"); });
    fuzz::attempt([&] { io::load_onnx_gru<float>(file, "gru"); });
    float weight[6];
    double mean[2];
    io::load_checkpoint(file.path(), {{"weight", samebits::row_major(weight, 2, 3)}, {"mean", mean}}, {{"seed", "42"}});
  });
  return 0;
}
