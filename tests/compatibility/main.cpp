// Runs the program of each release against today's headers, in every floating-point mode.
#include "compatibility/0.1/calls.hpp"
#include "compatibility/0.1/executors.hpp"
#include "compatibility/0.2/files.hpp"
#include "compatibility/0.2/interop.hpp"
#include "compatibility/0.3/all_calls.hpp"
#include "compatibility/0.3/files.hpp"
#include "compatibility/0.3/formats.hpp"
#include "compatibility/0.3/interop.hpp"
#include "compatibility/0.3/lstm_files.hpp"
#include "compatibility/records.hpp"
#include "support/modes.hpp"

int main(int argc, char** argv) {
  using namespace test::compatibility;
  const std::string tests_dir = SAMEBITS_TESTS_DIR;
  MPI_Init(&argc, &argv);
  const sb::context ctx({.threads = 2});
  for (const test::mode mode : test::all_modes) {
    std::string faults;
    const auto run = [&](const std::string& name, auto program, const auto&... arguments) {
      transcript record;
      {
        const test::scoped_mode set(mode);
        program(record, arguments...);
      }
      const std::string differing = departures(record, tests_dir, name);
      if (!differing.empty()) faults.append("== ").append(name).append("\n").append(differing);
    };
    run("0.1/calls", release_0_1::calls, ctx);
    run("0.1/files", release_0_1::files, tests_dir + "/fixtures", "draft");
    run("0.1/executors", release_0_1::executors);
    run("0.2/calls", release_0_2::calls, ctx);
    run("0.2/files", release_0_2::files, tests_dir + "/fixtures", "draft");
    run("0.2/interop", release_0_2::interop, ctx);
    for (const auto& [name, program] : release_0_3::all_calls) run(name, program, ctx);
    run("0.3/interop", release_0_3::interop, ctx);
    run("0.3/lstm_files", release_0_3::lstm_files, "draft");
    run("0.3/files", release_0_3::files, tests_dir + "/fixtures", "draft");
    run("0.3/formats", release_0_3::formats, tests_dir + "/fixtures");
    std::printf("%s: %s\n", test::mode_names[static_cast<int>(mode)], faults.empty() ? "as released" : "FAILED");
    std::fputs(faults.c_str(), stdout);
    std::fflush(stdout);
    if (!faults.empty()) return 1;
  }
  MPI_Finalize();
}
