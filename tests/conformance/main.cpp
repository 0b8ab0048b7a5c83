// usage: conformance TESTS_DIR DRAFT_FILE [ISAS]
// Runs the vectors and every public call on every usable ISA, in every floating-point mode, and prints a digest of all
// their results for each ISA. ISAS, such as "fma128,portable", is the list that must be usable. With "-" for TESTS_DIR,
// it checks that alone. With $TWO_MODES, for a slow emulator, it takes the usual mode and that of rounding upward.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "compatibility/0.1/calls.hpp"
#include "compatibility/0.2/calls.hpp"
#include "compatibility/records.hpp"
#include "conformance/emulations.hpp"
#include "conformance/system.hpp"
#include "conformance/training_vectors.hpp"
#if defined(__cpp_exceptions)
#include "compatibility/0.2/files.hpp"
#include "compatibility/0.3/files.hpp"
#include "compatibility/0.3/formats.hpp"
#endif
#if defined(SAMEBITS_DISPATCH)
#include "compatibility/0.3/all_calls.hpp"
#endif

namespace {

namespace sb = samebits;
using namespace test::compatibility;

std::string faults_of_calls(const sb::context& ctx, const std::string& tests_dir, test::mode mode) {
  using namespace test::conformance;
  words found;
  std::string faults = check(ctx, read_lines(tests_dir + "/vectors"), mode, &found);
  faults += check_training(ctx, tests_dir + "/vectors", mode, &found);
  const auto run = [&](const char* name, auto program) {
    transcript record;
    {
      const test::scoped_mode set(mode);
      program(record, ctx);
    }
    faults += departures(record, tests_dir, name);
    return record.text();
  };
  for (const char letter : run("0.1/calls", release_0_1::calls)) found.push_back(static_cast<unsigned char>(letter));
  for (const char letter : run("0.2/calls", release_0_2::calls)) found.push_back(static_cast<unsigned char>(letter));
#if defined(SAMEBITS_DISPATCH)
  // With the headers alone, this one file would take too long to compile, and the self-check among the calls above
  // stands for these. So they answer to their records, and not the digest.
  for (const auto& [name, program] : release_0_3::all_calls) run(name, program);
#endif
  if (mode == test::mode::usual) faults += check_emulations(ctx, found);
  std::uint64_t digest = 0;
  for (const std::uint64_t word : found) digest = test::mix(digest ^ word);
  if (mode == test::mode::usual) std::printf("digest %016" PRIx64 " on %s\n", digest, sb::name(ctx.target()));
  return faults;
}

std::string faults_of_files([[maybe_unused]] const std::string& tests_dir, [[maybe_unused]] const char* draft) {
#if defined(__cpp_exceptions)
  transcript records[4];
  release_0_1::files(records[0], tests_dir + "/fixtures", draft);
  release_0_2::files(records[1], tests_dir + "/fixtures", draft);
  release_0_3::files(records[2], tests_dir + "/fixtures", draft);
  release_0_3::formats(records[3], tests_dir + "/fixtures");
  return departures(records[0], tests_dir, "0.1/files") + departures(records[1], tests_dir, "0.2/files") +
         departures(records[2], tests_dir, "0.3/files") + departures(records[3], tests_dir, "0.3/formats") +
         test::conformance::faults_of_saving(draft);
#else
  std::printf("SKIPPED: the files, since io/ needs exceptions\n");
  return "";
#endif
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string tests_dir = argv[1];
  const bool two_modes = std::getenv("TWO_MODES") != nullptr;  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  std::string usable;
  std::string faults;
  for (const sb::isa target : sb::usable_isas()) {
    usable.append(usable.empty() ? "" : ",").append(sb::name(target));
    for (const test::mode mode : test::all_modes) {
      if (tests_dir == "-") break;
      if (two_modes && mode != test::mode::usual && mode != test::mode::upward) continue;
      const std::string own = faults_of_calls(sb::context({.target = target}), tests_dir, mode);
      if (!own.empty())
        faults.append(sb::name(target))
            .append(", ")
            .append(test::mode_names[static_cast<int>(mode)])
            .append(":\n" + own);
    }
  }
  if (tests_dir != "-") faults += faults_of_files(tests_dir, argv[2]) + test::conformance::faults_of_threads();
  if (argc > 3 && usable != argv[3]) faults += "the usable ISAs are " + usable + ", not " + argv[3] + "\n";
  std::fputs(faults.c_str(), stdout);
  return faults.empty() ? 0 : 1;
}
