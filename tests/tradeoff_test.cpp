// The trade-off report's reader of files, and its output.
#include <nlohmann/json.hpp>

#include "support/harness.hpp"
#include "tradeoff/column.hpp"
#include "tradeoff/results.hpp"

namespace {

std::string utf16(const std::string& ascii, bool little_endian) {
  std::string wide;
  for (const char c : ascii) wide += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return wide;
}

struct sample {
  std::string bytes;
  tradeoff::column_choice choice = {};
};

}  // namespace

TEST_CASE("the report reads a column as people save it") {
  const std::string plain = "name,value\r\na,1.5\r\nb,-2000.25\r\nc,3\r\n";
  const sample samples[] = {
      {"1.5\n-2000.25\n3"},
      {"  +1.5e0 \r\u22122.00025D3\r0x1.8p1\r\r"},
      {plain},
      {"\xef\xbb\xbf" + plain, {"Value"}},
      {"\xff\xfe" + utf16(plain, true), {"2"}},
      {utf16(plain, false)},
      {"Report for 2024\n\nid,\"value, net\"\n1,\"1.5\"\n,\n2,\"-2,000.25\"\n3, 3\n", {"value, net"}},
      {"2024-01-31;;\nNr;Gr\xf6\xdf\x65;\n1;1,5;\n2;-2.000,25;\n3;3;\n", {"Gr\u00f6\u00dfe"}},
      {"sep=;\nnote;x\n\"two\nlines, \"\"quoted\"\"\";1,5\nb;-2\u00a0000,25\nc;3\n"},
      {"value\n1,5\n-2000,25\n3,0\n"},
      {"1,5\n-2000,25\n3\n"},
      {"1,5\n-2000,25\n3,0\n", {.decimal_mark = ','}},
      {"# made by a script\nt   x\n0   1.5\n1\t-2000.25\n2  3\n", {"x"}},
      {"place\t2023\t2024\na\t0\t1.5\nb\t0\t-2000.25\nc\t0\t3\n", {"2024"}},
      {"a,x\nu,1.5,\nv,-2000.25,\nw,3,\n", {"x"}},
  };
  for (const auto& [bytes, choice] : samples) {
    CAPTURE(bytes);
    CHECK(tradeoff::read_column(bytes, choice).values == std::vector{1.5, -2000.25, 3.0});
  }
  CHECK(tradeoff::read_column("Title\nx\n1\n\n2\n", {}).account ==
        "2 values from lines 3 to 5, with a decimal point; line 1 is a title, \"Title\"; line 2 is the header; 1 lines "
        "are blank or comments");
}

TEST_CASE("the report names the line and the cause, and drops no row") {
  const std::pair<sample, const char*> cases[] = {
      {{""}, "holds no numbers"},
      {{"x\n1\noops\n3\n"}, "line 3: \"oops\" is not a finite number"},
      {{"x\nN/A\n2\n"}, "line 2: \"N/A\""},
      {{"x\n1.2.3\n2\n"}, "line 2: \"1.2.3\""},
      {{"x\n12 kg\n2\n", {"x"}}, "line 2: \"12 kg\""},
      {{"x\n1\nnan\n"}, "line 3: \"nan\""},
      {{"x\n1\n1e999\n"}, "line 3: \"1e999\" is beyond the range"},
      {{"a,b\nu,1\nv,\nw,3\n"}, "line 3: the cell of \"b\" is empty"},
      {{"a,b\nu,\nv,2\nw,3\n", {"b"}}, "line 2: the cell of \"b\" is empty"},
      {{"a,b\nu,1\nv,2,5\nw,3\n", {"b"}}, "line 3: has 3 cells"},
      {{"a,b\nu,1\nTotal,1\n"}, "line 3: looks like a total"},
      {{"a,b\n1,2\n"}, R"(has 2 columns of numbers; choose one with --column: 1 "a", 2 "b")"},
      {{"a,b\n1,2\n", {"c"}}, "has no column named \"c\""},
      {{"a,a\n1,2\n", {"a"}}, "has 2 columns named \"a\""},
      {{"1,5\n2,5\n"}, "line 1: \"1,5\" may be one number or several columns"},
      {{"a;x\nu;1,234\nv;2\n"}, "line 2: \"1,234\" may have a decimal mark or grouped thousands"},
      {{"a;x\nu;1,5\nv;2.5\n"}, "line 3: \"2.5\" is not a number with a decimal comma"},
      {{"x\n1\n\"2\n3\n"}, "line 3: a quote opens and never closes"},
      {{"PK\x03\x04"}, "save the sheet as CSV"},
      {{"\xff\xfe\x31"}, "is not valid UTF-16LE"},
  };
  for (const auto& each : cases) {
    CHECK_THAT(test::error_of<std::runtime_error>([&] { tradeoff::read_column(each.first.bytes, each.first.choice); }),
               Catch::Contains(each.second));
  }
}

TEST_CASE("the report names the cheapest reproducible method, and keeps names as text") {
  const std::string name = "</text><script>\"a\" & b\\\x01";
  const tradeoff::experiment sum = {
      "sum",
      "float",
      "10",
      INFINITY,
      {{"Eigen", false, 0, 1}, {"pairwise", true, INFINITY, 2}, {"kahan", true, 1, 3}, {"exact", true, 0, 4}}};
  CHECK(sum.cheapest(1)->method == "kahan");
  const tradeoff::report results = {"a CPU", 0, {{name + "\xff", name, ""}}, {sum}};
  const auto json = nlohmann::json::parse(tradeoff::as_json(results));
  CHECK(json["source"]["column"] == name);
  CHECK(json["experiments"][0]["cheapest"] == "exact");
  CHECK(json["experiments"][0]["methods"][1]["ulps"].is_null());
  const std::string svg = tradeoff::as_svg(results);
  CHECK_THAT(svg, Catch::Contains("&lt;/text&gt;&lt;script&gt;\"a\" &amp; b\\ "));
  CHECK_THAT(svg, !Catch::Contains("<script>") && !Catch::Contains("\xff") && !Catch::Contains("nan"));
}
