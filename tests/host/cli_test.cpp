#include <list>

#include "support/process.hpp"

namespace testing {
namespace {

struct Cli {
  TempDir folder;

  [[nodiscard]] Outcome operator()(Strings arguments) const {
    return Program(folder.path(), "test-host", std::move(arguments)).wait();
  }
  [[nodiscard]] Outcome cli(Strings arguments) const { return (*this)(std::move(arguments)); }
  [[nodiscard]] std::string pause() const {
    return cli({"run", "pay", "--cents", "900", "--ledger", "ledger", "--thread", "t", "--json"}).request();
  }
  [[nodiscard]] sg::Json status() const { return cli({"show", "t", "--json"}).json().at("status"); }
};

TEST_CASE_FIXTURE(Cli, "flags win over --input, which wins over the configuration, and each has its field's type") {
  std::filesystem::create_directory(folder / "etc");
  folder.write("etc/shop.yaml",
               "db: shop.db\ngraphs:\n  pay:\n    cents: 1\n    memo: 0012\n    ledger: books\n    rate: 2\n");
  folder.write("input.json", R"({"cents": 2, "rate": 0.5})");
  const Outcome run = cli({"--config", "etc/shop.yaml", "run", "pay", "--input", "@input.json", "--cents", "-3",
                           "--urgent", "--tags", "a,b", "--tags", "7", "--json"});
  INFO(run.err);
  CHECK(run.json().at("values") == sg::JsonObject{{"cents", -3},
                                                  {"urgent", true},
                                                  {"rate", 0.5},
                                                  {"memo", "0012"},
                                                  {"tags", sg::JsonArray{"a,b", "7"}},
                                                  {"ledger", (folder / "etc/books").string()},
                                                  {"receipt", ""}});
  CHECK(std::filesystem::exists(folder / "etc/shop.db"));
  CHECK(cli({"run", "--json", "pay", "--urgent=false", "--memo", "true"}).json().at("values").at("memo") == "true");
}

TEST_CASE_FIXTURE(Cli, "bad usage names its cause, exits with 2 and changes nothing") {
  const std::string request = pause();
  folder.write("notes.txt", "not a database");
  folder.write("bad.yaml", "graphs:\n  pay:\n    cnets: 1\n");
  const std::string before = read_file(folder / "stepgraph.db");
  const std::vector<std::pair<Strings, std::string>> cases{
      {{"frobnicate"}, "\"frobnicate\""},
      {{"run", "typo"}, "\"typo\""},
      {{"run"}, "GRAPH is missing"},
      {{"run", "pay", "--cnets", "1"}, "--cnets"},
      {{"run", "pay", "--cents", "lots"}, "/cents must be a whole number"},
      {{"run", "pay", "--cents"}, "--cents"},
      {{"run", "pay", "--cents", "1", "--cents", "2"}, "twice"},
      {{"run", "pay", "--receipt", "forged"}, "--receipt"},
      {{"run", "pay", "--input", R"({"receipt": "forged"})"}, "\"receipt\""},
      {{"run", "pay", "--input", "{"}, "--input: invalid JSON"},
      {{"run", "pay", "--input", "@absent.json"}, "absent.json"},
      {{"run", "pay", "--configurable", "[]"}, "--configurable must be a JSON object"},
      {{"run", "pay", "--memo", "caf\xe9"}, "/memo is not valid UTF-8"},
      {{"run", "ask", "--thread", "t"}, "belongs to the graph \"pay\""},
      {{"run", "pay", "--config", "bad.yaml"}, "bad.yaml"},
      {{"show", "typo"}, "\"typo\""},
      {{"history", "typo"}, "\"typo\""},
      {{"trace", "typo"}, "\"typo\""},
      {{"resume", "typo"}, "\"typo\""},
      {{"delete", "typo"}, "\"typo\""},
      {{"approve", "typo"}, "\"typo\""},
      {{"approve", request, "extra"}, "\"extra\""},
      {{"approve", request, "--set", "/receipt=x"}, "editable: /cents, /memo"},
      {{"approve", request, "--set", "cents"}, "/json/pointer=VALUE"},
      {{"answer", request, "true"}, "approve or reject"},
      {{"pending", "--db", "notes.txt"}, "notes.txt is not a stepgraph database"},
      {{"show", "t", "--db", "absent.db"}, "absent.db"},
      {{"threads", "--status", "asleep"}, "\"asleep\""},
      {{"prune"}, "--older-than"},
      {{"prune", "--older-than", "7"}, "7d"},
      {{"draw", "pay", "--format", "png"}, "\"png\""}};
  for (const auto& entry : cases) {
    const Outcome outcome = cli(entry.first);
    INFO(sg::join(entry.first, " "), " -> ", outcome.err);
    CHECK(outcome.code == 2);
    CHECK(contains(outcome.err, entry.second));
  }
  CHECK(read_file(folder / "stepgraph.db") == before);
  CHECK(!std::filesystem::exists(folder / "absent.db"));
}

TEST_CASE_FIXTURE(Cli, "the folder's configuration is pointed out, and read only when it is named") {
  const std::string hint = "add --config stepgraph.yaml";
  CHECK(!contains(cli({"run", "pay", "--cents", "lots"}).err, hint));
  folder.write("stepgraph.yaml", "input: {cents: 7}\ndefaults: {log_file: run.log}\n");
  CHECK(contains(cli({"run", "pay", "--cents", "lots"}).err, hint));
  CHECK(contains(cli({"serve", "--port", "65536"}).err, hint));
  const Outcome plain = cli({"run", "pay", "--json"});
  CHECK((plain.err.empty() && plain.json().at("values").at("cents") == 0));
  CHECK(!contains(cli({"run", "pay", "--cents", "lots", "--config", "stepgraph.yaml"}).err, hint));
  CHECK(std::filesystem::exists(folder / "run.log"));
}

TEST_CASE_FIXTURE(Cli, "a request is listed, survives resume, and is approved with edits from another folder") {
  const std::string request = pause();
  CHECK(contains(cli({"pending"}).out, request));
  CHECK(cli({"resume", "t", "--json"}).request() == request);
  const TempDir elsewhere;
  const Outcome approved = Program(elsewhere.path(), "test-host",
                                   {"approve", request, "--db", folder / "stepgraph.db", "--by", "finance", "--comment",
                                    "less", "--set", "/cents=5", "--set", "/memo=007", "--json"})
                               .wait();
  CHECK(approved.json().at("values").at("memo") == "007");
  CHECK(lines_of(folder / "ledger") == Strings{"5"});
  CHECK(cli({"pending", "--json"}).out == "[]\n");
  for (const char* view : {"show", "history"}) CHECK(contains(cli({view, "t"}).out, "approved by finance"));
  CHECK(cli({"show", "t", "--checkpoint", "2", "--json"}).json().at("cents") == 900);
  CHECK(cli({"trace", "t", "--json"}).json().at(0).at("writes") == sg::JsonArray{"receipt"});
  CHECK(cli({"reject", request}).code == 3);
}

TEST_CASE_FIXTURE(Cli, "eight processes approve one request at once, and one of them runs the node") {
  const unsigned rounds = scaled(20, 200);
  for (unsigned round = 1; round <= rounds; ++round) {
    const std::string request = pause();
    std::list<Program> approvers;
    for (int i = 0; i < 8; ++i) approvers.emplace_back(folder.path(), "test-host", Strings{"approve", request});
    std::map<int, int> codes;
    for (const Program& approver : approvers) ++codes[approver.wait().code];
    REQUIRE(codes == std::map<int, int>{{0, 1}, {3, 7}});
    REQUIRE(lines_of(folder / "ledger").size() == round);
  }
}

TEST_CASE_FIXTURE(Cli, "questions and doubts are answered") {
  const std::string question = cli({"run", "ask", "--json"}).request();
  CHECK(cli({"answer", question, "many"}).code == 2);
  CHECK(cli({"answer", question, "-12", "--json"}).json().at("values").at("cents") == -12);
  const std::string doubt = cli({"run", "doubt", "--thread", "t", "--json"}).request();
  CHECK(contains(cli({"show", "t"}).out, "answer " + doubt + " not_done"));
  CHECK(cli({"run", "doubt", "--thread", "t"}).code == 3);
  CHECK(cli({"answer", doubt, "done", "--json"}).json().at("status") == "done");
}

TEST_CASE_FIXTURE(Cli, "--configurable lasts through a pause and a failure, until the next input") {
  const Strings start{"run", "sign", "--thread", "t", "--json", "--configurable", R"({"user": "a", "tier": 1})"};
  CHECK(cli({"answer", cli(start).request(), "true", "--configurable", R"({"tier": 2})"}).code == 1);
  CHECK(cli({"resume", "t", "--json"}).json().at("values").at("receipt") == R"({"user":"a","tier":2})");
  (void)cli(start);
  const std::string plain = cli({"run", "sign", "--thread", "t", "--json"}).request();
  CHECK(cli({"answer", plain, "false", "--json"}).json().at("values").at("receipt") == "null");
}

TEST_CASE_FIXTURE(Cli, "a failed run exits with 1, says how to go on, and resumes") {
  const Outcome failed = cli({"run", "fail", "--thread", "it's", "--db", "my shop.db"});
  CHECK(failed.code == 1);
  CHECK(contains(failed.err, "scripted failure"));
  CHECK(contains(failed.out, R"(resume 'it'\''s' --db 'my shop.db')"));
  CHECK(cli({"resume", "it's", "--db", "my shop.db", "--json"}).json().at("status") == "done");
}

TEST_CASE_FIXTURE(Cli, "Ctrl-C and kill -9 each leave a thread that resumes") {
  for (const int signal : {SIGINT, SIGKILL}) {
    std::filesystem::remove(folder / "ledger");
    const Program running(folder.path(), "test-host", {"run", "wait", "--thread", "t", "--ledger", "ledger"});
    REQUIRE(eventually([&] { return std::filesystem::exists(folder / "ledger"); }));
    CHECK(cli({"resume", "t"}).code == 3);
    CHECK(cli({"threads", "--status", "abandoned", "--json"}).out == "[]\n");
    running.signal(signal);
    CHECK(running.wait().code == (signal == SIGINT ? 1 : -SIGKILL));
    CHECK(contains(cli({"threads"}).out, signal == SIGINT ? "cancelled" : "abandoned"));
    CHECK(cli({"resume", signal == SIGINT ? "t" : "--all"}).code == 0);
    CHECK(status() == "done");
  }
}

TEST_CASE_FIXTURE(Cli, "an expired request is not offered, and resume --all closes it") {
  (void)cli({"run", "hurry", "--thread", "t"});
  CHECK(contains(cli({"pending"}).out, "Nothing is waiting.\nPast their time: 1."));
  CHECK(cli({"resume", "--all"}).code == 0);
  CHECK(status() == "rejected");
}

TEST_CASE_FIXTURE(Cli, "backup, prune and delete") {
  (void)pause();
  CHECK(contains(cli({"run", "half"}).out, "The join into \"both\" has not fired: it still lacks other."));
  CHECK(cli({"backup", "copy.db"}).code == 0);
  CHECK(cli({"prune", "--older-than", "1h", "--json"}).json().at("deleted") == 0);
  CHECK(cli({"prune", "--keep", "0", "--json"}).json().at("deleted") == 1);
  CHECK(cli({"delete", "t"}).code == 0);
  CHECK(cli({"threads", "--json"}).out == "[]\n");
  CHECK(cli({"threads", "--db", "copy.db", "--json"}).json().as_array().size() == 2);
}

TEST_CASE_FIXTURE(Cli, "text in the state cannot drive the terminal or pose as a line of output") {
  const std::string out = cli({"run", "pay", "--memo", "\x1b[2Jhi\ncents: 1"}).out;
  CHECK(contains(out, "memo:  [2Jhi cents: 1\n"));
}

}  // namespace
}  // namespace testing
