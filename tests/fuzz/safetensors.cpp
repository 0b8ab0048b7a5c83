// The format, and all that is read on top of it: checkpoints, the settings of exported layers, and indexes of shards.
#include <samebits/io/checkpoint.hpp>
#include <samebits/io/keras.hpp>
#include <samebits/io/onnx.hpp>

#include "fuzz_file.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace io = samebits::io;
  const std::string path = fuzz::file_with(data, size);
  // The index alone. The files that it names are never opened.
  fuzz::attempt([&] {
    const auto index = samebits::detail::safetensors_format::read_index(samebits::detail::input_file(path));
    for (const std::string& shard : index.shards) {
      if (shard.starts_with('/') || shard.starts_with("../") || shard == "..") std::abort();
    }
  });
  fuzz::attempt([&] {
    const io::safetensors file(path);
    for (const std::string& name : file.names()) {
      fuzz::attempt([&] { file.read<float>(name, {.narrow = true}); });
      fuzz::attempt([&] { file.read<samebits::float16>(name, {.narrow = true}); });
    }
    fuzz::attempt([&] { io::load_keras_lstm<float>(file, "lstm"); });
    fuzz::attempt([&] { io::load_onnx_lstm<float>(file, "lstm"); });
    fuzz::attempt([&] { io::load_keras_gru<float>(file, "gru"); });
    fuzz::attempt([&] { io::load_onnx_gru<float>(file, "gru"); });
    float weight[6];
    double mean[2];
    io::load_checkpoint(file.path(), {{"weight", samebits::row_major(weight, 2, 3)}, {"mean", mean}}, {{"seed", "42"}});
  });
  return 0;
}
