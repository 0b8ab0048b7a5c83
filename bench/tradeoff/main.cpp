// What each method costs, and how far it is from the correctly rounded result. See bench/run --help.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <samebits/sum.hpp>
#include <sstream>

#include "library.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"
#include "tradeoff/cases.hpp"
#include "tradeoff/column.hpp"
#include "tradeoff/numbers.hpp"
#include "tradeoff/table.hpp"
#include "tradeoff/text.hpp"

namespace tradeoff {
namespace {

struct options {
  std::optional<std::string> file;
  column_choice choice;
  double ulps = 1;
  std::string type;
  std::filesystem::path out = ".";
  std::vector<std::string> benchmark_flags = {"--benchmark_repetitions=5", "--benchmark_min_time=0.01"};
};

template <class Value>
Value one_of(const std::string& option, const std::string& given, const std::map<std::string, Value>& choices) {
  if (choices.contains(given)) return choices.at(given);
  std::string all;
  for (const auto& choice : choices) all.append(all.empty() ? "" : ", ").append(choice.first);
  throw std::invalid_argument(option + " is \"" + given + "\", but must be one of: " + all);
}

void set_option(options& o, const std::string& name, const std::string& value) {
  if (name == "--column") {
    o.choice.column = value;
  } else if (name == "--decimal") {
    o.choice.decimal_mark = one_of<char>(name, value, {{"point", '.'}, {"comma", ','}});
  } else if (name == "--delimiter") {
    o.choice.delimiter = one_of<char>(
        name, value,
        {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}, {"none", no_delimiter}});
  } else if (name == "--type") {
    o.type = one_of<std::string>(name, value, {{"float", "float"}, {"double", "double"}});
  } else if (name == "--out") {
    o.out = value;
  } else if (name == "--ulps") {
    o.ulps = parse_number(value, '.').value_or(-1);
    if (o.ulps < 0 || std::isinf(o.ulps))
      throw std::invalid_argument("--ulps is \"" + value + "\", but must be a number from 0 up");
  } else {
    throw std::invalid_argument("unknown option " + name + "; see bench/run --help");
  }
}

options parse(const std::vector<std::string>& arguments) {
  options o;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const std::string& argument = *at;
    const std::size_t equals = argument.find('=');
    if (argument.starts_with("--benchmark_")) {
      o.benchmark_flags.push_back(argument);
    } else if (!argument.starts_with("--")) {
      if (o.file) throw std::invalid_argument("one file at a time: \"" + *o.file + "\" or \"" + argument + "\"");
      o.file = argument;
    } else if (equals != std::string::npos) {
      set_option(o, argument.substr(0, equals), argument.substr(equals + 1));
    } else {
      if (++at == arguments.end()) throw std::invalid_argument(argument + " needs a value; see bench/run --help");
      set_option(o, argument, *at);
    }
  }
  if (!o.file && (!o.choice.column.empty() || o.choice.decimal_mark != 0 || o.choice.delimiter != 0))
    throw std::invalid_argument("--column, --decimal and --delimiter need a file");
  return o;
}

column read_file(const std::string& path, const column_choice& choice) try {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) throw std::runtime_error("cannot be read as a file");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return read_column(bytes.str(), choice);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(printable(path) + ": " + error.what());
}

/// The types that can hold the values.
std::string usable_type(const std::vector<double>& values, const std::string& wanted) {
  const auto beyond = std::find_if(values.begin(), values.end(), [](double v) {
    return std::abs(v) > FLT_MAX || (v != 0 && static_cast<float>(v) == 0);
  });
  if (beyond == values.end() || wanted == "double") return wanted;
  const std::string cause = "the value " + short_number(*beyond) + " is beyond the range of float";
  if (wanted == "float") throw std::invalid_argument(cause);
  std::cout << "float is left out: " << cause << "\n";
  return "double";
}

void run(const options& o) {
  bench::set_flags(o.benchmark_flags);
  report results = {bench::describe_machine(), o.ulps, {}, {}};
  results.machine += bench::peers().empty()
                         ? "; Eigen is MISSING"
                         : "; Eigen " + bench::peers()[0].version.substr(0, bench::peers()[0].version.find(';'));
  std::cout << results.machine << std::endl;  // NOLINT(performance-avoid-endl): progress goes to the other stream.
  if (o.file) {
    const column given = o.file->ends_with(".npy") ? read_npy_column(*o.file, o.choice) : read_file(*o.file, o.choice);
    results.source = {*o.file, given.name, given.account};
    std::cout.precision(17);
    std::cout << printable(*o.file + ", " + given.name + ": " + given.account) << "\nTheir exact sum in double is "
              << samebits::sum(given.values, samebits::exact) << "\n";
    results.experiments = experiments_on(given.values, usable_type(given.values, o.type));
  } else {
    results.experiments = generated_experiments(o.type);
    for (const experiment& e : gru_experiments()) results.experiments.push_back(e);
  }
  bench::require_writable_folder(o.out);
  std::cout.flush();
  record_times(results.experiments, bench::run_cases());
  std::cout << "\n" << as_table(results) << "\n";
  bench::write_file(o.out / "tradeoff.json", as_json(results));
  bench::write_file(o.out / "tradeoff.svg", as_svg(results));
}

}  // namespace
}  // namespace tradeoff

int main(int argc, char** argv) try {
  tradeoff::run(tradeoff::parse({argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
