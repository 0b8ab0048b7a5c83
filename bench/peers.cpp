// samebits beside the libraries that are not reproducible.
// usage: peers [--out FOLDER] [GOOGLE BENCHMARK FLAGS]
#include <algorithm>

#include "comparison.hpp"
#include "support/arguments.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"

namespace bench {
namespace {

std::string describe_peers() {
  std::string text;
  for (const std::string name : {"OpenBLAS", "MKL", "oneDNN", "Eigen", "SLEEF", "libxsmm"}) {
    const auto peer = std::find_if(peers().begin(), peers().end(), [&](const auto& each) { return each.name == name; });
    text += "- " + name + ": " + (peer == peers().end() ? "MISSING" : peer->version) + "\n";
  }
  return text;
}

constexpr const char* legend = R"(
Each row is one piece of work, on one thread unless its name says otherwise. A cell such as `2.69 us +-1% [0/2048]` gives the
median time, then half the distance between the quartiles, and then says that 0 of 2048 outputs differed between
per-sample and batched evaluation. Braces count likewise those that change with the ISA: between AVX-512 and AVX2, or else
between AVX2 and the next narrower one.

The ratio compares samebits with the fastest rival of the row, which the column "over" names. Those two are timed again,
in turns of about a millisecond. The ratio is the median over the turns, and the interval holds the true median with a chance of 95%.
libxsmm generates code for each size while the program runs. It is listed for small products, but no ratio is over it.

- "speed 0.95" is the speed of samebits over the rival's, so more is better.
- "time 1.07" is the time of samebits over the rival's, so less is better.
- "speed-up 0.84" is what samebits gains from a second thread over what the rival gains. Each gain is in brackets.

The column "peak" is the share of the CPU's measured peak of multiply-adds that samebits reaches.

)";

void run(int argc, char** argv) {
  std::filesystem::path out = ".";
  set_flags(parse_arguments(argc, argv,
                            {text_option("--out", out), text_option("--save-outputs", other_isa::saved_to),
                             text_option("--compare-outputs", other_isa::read_from)}));
  require_writable_folder(out);
  const std::string heading = describe_machine() + "\n\n" + describe_peers();
  std::cout << heading << std::flush;
  add_product_rows();
  add_gru_rows();
  add_lstm_rows();
  add_convolution_rows();
  add_exact_product_rows();
  add_sum_rows();
  add_function_rows();
  const std::vector<report_line> lines = report_lines(run_cases());
  std::cout << legend << as_terminal_table(lines) << "\n";
  write_file(out / "peers.md", heading + legend + as_markdown(lines));
  write_file(out / "peers.svg", as_plot(lines, describe_machine()));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::run(argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
