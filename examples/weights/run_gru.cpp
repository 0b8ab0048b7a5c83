// Runs a GRU from PyTorch, Keras or ONNX on a .npy file of batch x steps x input.
#include <cinttypes>
#include <cstdio>
#include <samebits/compare.hpp>
#include <samebits/digest.hpp>
#include <samebits/io/npy.hpp>
#include <samebits/io/safetensors.hpp>

namespace {

namespace sb = samebits;

void run(const std::vector<std::string>& words) {
  const std::string& library = words[0];
  const sb::io::safetensors file(words[1]);
  std::optional<sb::imported_gru<float>> imported;
  if (library == "keras") imported = sb::io::load_keras_gru<float>(file, words[2]);
  if (library == "onnx") imported = sb::io::load_onnx_gru<float>(file, words[2]);
  if (!imported && library != "pytorch") throw std::invalid_argument("the library must be pytorch, keras or onnx");
  const sb::gru<float> net = imported ? imported->network() : sb::io::load_gru<float>(file, words[2]);

  const auto x = sb::io::read_npy<float>(words[3]);
  if (x.shape().size() != 3) throw std::invalid_argument(words[3] + " must be batch x steps x input");
  const sb::index_t batch = x.shape()[0];
  const sb::index_t steps = x.shape()[1];
  sb::io::array<float> state({net.layers() * net.directions(), batch, net.hidden_size()});
  sb::io::array<float> y({batch, steps, net.directions() * net.hidden_size()});
  const auto out = sb::batch_major(y.data(), batch, steps, y.shape()[2]);
  net(sb::batch_major(x.data(), batch, steps, x.shape()[2]),
      sb::time_major(state.data(), state.shape()[0], batch, net.hidden_size()),
      imported ? imported->arranged(out) : out);
  sb::io::write_npy(words[4], y);

  std::printf("digest %016" PRIx64 "\n", sb::digest(y));
  if (words.size() == 5) return;
  const sb::comparison found = sb::compare(y, sb::io::read_npy<float>(words[5]));
  std::printf("%" PRId64 " of %zu outputs differ from %s's in some bit, by up to %" PRIu64 " ulps\n", found.differing,
              y.size(), library.c_str(), found.most_ulps);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6 && argc != 7)
    throw std::invalid_argument("usage: run_gru pytorch|keras|onnx MODEL.safetensors NAME X.npy Y.npy [THEIRS.npy]");
  run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
