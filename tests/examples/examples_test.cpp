// Each example runs to its end against a scripted server, with its tools really running. That tests the wiring, and
// says nothing of any model's quality.

#include <sqlite3.h>

#include "support/scripted_server.hpp"

namespace testing {
namespace {

struct Example : ScriptedServer {
  Example() {
    std::filesystem::copy(SOURCE_DIR "/examples/shop", folder.path(), std::filesystem::copy_options::recursive);
    sqlite3* db = nullptr;
    sqlite3_open((folder / "shop.db").c_str(), &db);
    REQUIRE(sqlite3_exec(db, read_file(folder / "shop.sql").c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
    sqlite3_close(db);
  }

  [[nodiscard]] Outcome start(const std::string& name, const Strings& arguments) const {
    return Program(folder.path(), "example-" + name, arguments).wait();
  }

  /// Approves each request as it comes, and counts them.
  sg::Json run(const std::string& name, Strings arguments) {
    arguments.insert(arguments.begin(), {"--json", "run"});
    Outcome outcome = start(name, arguments);
    for (; outcome.code == 0 && outcome.json().at("status") == "paused"; ++approvals)
      outcome = start(name, {"approve", outcome.request(), "--json"});
    REQUIRE_MESSAGE(outcome.code == 0, outcome.err);
    return outcome.json().at("values");
  }

  int approvals = 0;
};

const std::string passes = R"({"feedback": "Good.", "passed": true})";

TEST_CASE_FIXTURE(Example, "one call: an e-mail reply, folder summaries and an image") {
  script = {{"arrived cracked", R"({"subject": "Your cup", "body": "Sorry.", "needs_a_person": true})"}};
  CHECK(start("email_reply", {"email.txt"}).out == "Subject: Your cup\n\nSorry.\n\n[Check before sending]\n");
  script = {{"# Returns", "About returns."}, {"# Shipping", "About parcels."}};
  CHECK(sg::dump_json(run("folder_summaries", {"summaries", "--folder", "help"}).at("by_file")) ==
        R"({"returns.md":"About returns.","shipping.md":"About parcels."})");
  script = {{"data:image/png;base64,", R"({"reason": "Fine.", "met": true})"},
            {"watermark", R"({"reason": "Words.", "met": false})"}};
  CHECK(contains(start("product_image", {SOURCE_DIR "/docs/report.png"}).out, "in view. Fine.\nno   There is no text"));
}

TEST_CASE_FIXTURE(Example, "without a model, an example says what to set") {
  std::filesystem::remove(folder / ".env");
  CHECK(contains(start("email_reply", {"email.txt"}).err, "STEPGRAPH_MODEL"));
  CHECK(contains(start("essay", {"run", "essay", "--task", "Tea"}).err, "STEPGRAPH_MODEL"));
}

TEST_CASE_FIXTURE(Example, "reflection: code that must run, an essay, and SQL refined on its results") {
  script = {{"double", "```python\nassert 2 * 2 == 5\n```"},
            {"AssertionError", "```python\nassert 2 * 2 == 4\n```"},
            {"You review", passes}};
  CHECK(run("code_review", {"code", "--task", "double"}).at("rounds") == 2);
  script = {{"stale", "Air."},
            {"Give evidence", "Air oxidises it."},
            {"You review", R"({"feedback": "Give evidence.", "passed": false})"},
            {"oxidises", passes}};
  CHECK(run("essay", {"essay", "--task", "Why stale?"}).at("draft") == "Air oxidises it.");
  script = {{"Revenue", "SELECT sum(total) FROM orders"},
            {"no such column: total", "SELECT sum(quantity * price) FROM orders"},
            {"[[85", passes}};
  CHECK(run("sql_refine", {"sql", "--task", "Revenue"}).at("passed") == true);
}

TEST_CASE_FIXTURE(Example, "workflows that wait for approval: support triage and a price change") {
  script = {{"Classify", R"({"topic": "question", "keywords": "opened returned"})"},
            {"refund 60%", "We refund 60%."},
            {"one criterion", R"({"reason": "", "met": true})"}};
  run("support_triage", {"support", "--ticket", "Can I send it back?"});
  script = {{"£6.50", R"({"cents": 650})"}};
  run("price_monitor",
      {"prices", "--page", "competitor.html", "--product", "Sencha", "--cents", "850", "--floor-cents", "700"});
  CHECK((read_file(folder / "outbox.txt") == "We refund 60%.\n" &&
         read_file(folder / "prices.txt") == "Sencha: 700\n" && approvals == 2));
}

TEST_CASE_FIXTURE(Example, "agents: sales, files, a codebase and a policy question") {
  script = {{"odd", R"(call day_figures {"date": "2026-12-30"})"},
            {"303.50", R"(call anomalies {"date": "2026-12-30"})"},
            {"critical", "Sencha fell."}};
  CHECK(run("sales_agent", {"sales", "--messages", "Anything odd?"}).at("answer") == "Sencha fell.");
  script = {{"index", "call list_files {}"},
            {"shipping.md", R"(call write_file {"path": "new/index.md", "content": "Two pages"})"},
            {"Done.", "Written."}};
  run("file_agent", {"files", "--messages", "Make an index"});
  CHECK((read_file(folder / "help/new/index.md") == "Two pages" && approvals == 1));
  script = {{"Where", R"(call search_files {"text": "create table stock"})"},
            {"shop.sql:3", R"(call read_file {"path": "shop.sql", "first_line": 4})"},
            {"INTO stock", "In shop.sql:3."}};
  CHECK(run("codebase_investigator", {"investigate", "--messages", "Where is it?"}).at("answer") == "In shop.sql:3.");
  script = {{"order 17", R"(call search_documents {"query": "opened refund"})"},
            {"60%", R"(call query_sql {"sql": "SELECT quantity * price FROM orders WHERE id = 17"})"},
            {"[[32", R"(call calculate {"expression": "32 * 0.6"})"},
            {"19.2", "You get it."}};
  CHECK(run("policy_question", {"policy", "--messages", "And order 17?"}).at("answer") == "You get it.");
}

TEST_CASE_FIXTURE(Example, "a chat remembers within its thread, and through notes across threads") {
  script = {{"only drink", R"(call remember {"topic": "tea", "fact": "green alone"})"},
            {"Done.", "Noted."},
            {"Thanks", "Welcome."}};
  run("chat_memory", {"chat", "--thread", "monday", "--messages", "I only drink green"});
  CHECK(run("chat_memory", {"chat", "--thread", "monday", "--messages", "Thanks"}).at("messages").as_array().size() ==
        6);
  script = {{"Suggest", "call recall {}"}, {"green alone", "Sencha."}};
  CHECK(run("chat_memory", {"chat", "--messages", "Suggest one"}).at("answer") == "Sencha.");
}

const Script crew_script{
    {"You are the analyst", R"(call query_sql {"sql": "SELECT sum(quantity * price) FROM orders"})"},
    {"[[85", "It came to 85."},
    {"You are the writer", "A fine week."},
    {"You are the reviewer", "A fine week: 85."}};
const Script plan_script{
    {"Plan the tool calls",
     R"({"steps": [{"id": "a", "tool": "available", "arguments": "{\"sku\": \"TEA-SEN\"}", "after": []},
        {"id": "d", "tool": "daily_sales", "arguments": "{\"sku\": \"TEA-SEN\"}", "after": []},
        {"id": "n", "tool": "calculate", "arguments": "{\"expression\": \"30 * ${d} - ${a}\"}", "after": []},
        {"id": "o", "tool": "order", "arguments": "{\"sku\": \"TEA-SEN\", \"quantity\": \"${n}\"}", "after": []}]})"},
    {"gave: 316", "Ordered."}};

TEST_CASE_FIXTURE(Example, "a weekly report by a crew, in sequence and under a manager") {
  script = crew_script;
  CHECK(run("weekly_report", {"weekly", "--brief", "52"}).at("answer") == "A fine week: 85.");
  script.insert(
      script.end(),
      {{"You manage",
        R"({"assignments": [{"role": "analyst", "task": "Add up"}, {"role": "poet", "task": "Rhyme"}], "answer": ""})"},
       {"no such role", R"({"assignments": [], "answer": "Combined."})"}});
  const sg::Json managed = run("weekly_report", {"weekly-managed", "--brief", "52"});
  CHECK(
      (managed.at("answer") == "Combined." && contains(sg::dump_json(managed.at("contributions")), "It came to 85.")));
}

TEST_CASE_FIXTURE(Example, "a planner over stock tools, and one that writes a program") {
  script = plan_script;
  CHECK(run("stock_planner", {"plan", "--task", "Restock"}).at("answer") == "Ordered.");
  CHECK((read_file(folder / "orders.txt") == "{\"sku\":\"TEA-SEN\",\"quantity\":316}\n" && approvals == 1));
  script = {{"How many", "```\nprint(len(open('sales.csv').readlines()) - 1)\n```"}};
  CHECK(run("stock_planner", {"program", "--task", "How many rows?"}).at("feedback") == "251\n");
}

TEST_CASE("a crew, a reflection loop and a plan survive a kill in each call, and repeat no finished one") {
  const std::vector<std::tuple<std::string, Strings, Script, int>> runs{
      {"weekly_report", {"weekly", "--brief", "52"}, crew_script, 4},
      {"essay",
       {"essay", "--task", "stale"},
       {{"stale", "Air."},
        {"More", "Oxygen."},
        {"You review", R"({"feedback": "More.", "passed": false})"},
        {"Oxygen", passes}},
       4},
      {"stock_planner",
       {"plan", "--task", "Restock"},
       {{"Plan the", R"({"steps": [{"id": "a", "tool": "nope", "arguments": "{}", "after": []}]})"},
        {"given up",
         R"({"steps": [{"id": "b", "tool": "available", "arguments": "{\"sku\": \"TEA-SEN\"}", "after": []}]})"},
        {"gave: 14", "Fourteen."}},
       3}};
  for (const auto& [name, arguments, script, calls] : runs) {
    for (int fatal = 1; fatal < calls; ++fatal) {
      Example example;
      example.script = script;
      example.stalls_at = fatal;
      Strings command{"run", "--thread", "t"};
      command.insert(command.end(), arguments.begin(), arguments.end());
      const Program first(example.folder.path(), "example-" + name, command);
      REQUIRE(eventually([&] { return std::ssize(example.server.seen()) > fatal; }));
      first.signal(SIGKILL);
      CHECK(first.wait().code == -SIGKILL);
      CHECK(example.start(name, {"resume", "t", "--json"}).json().at("status") == "done");
      const std::vector<Exchange> seen = example.server.seen();
      CHECK((std::ssize(seen) == calls + 1 && seen[fatal].request.body == seen[fatal + 1].request.body));
    }
  }
}

TEST_CASE_FIXTURE(Example, "an evaluation of the review classifier points to the step that was broken") {
  CHECK(start("review_eval", {"eval", "triage", "reviews.jsonl"}).code == 0);
  const Outcome broken =
      start("review_eval", {"eval", "broken-triage", "reviews.jsonl", "--baseline", "eval-triage.json"});
  CHECK((broken.code == 1 && contains(broken.out, "Newly failing: 2 (2, 3)")));
  CHECK(sg::dump_json(sg::parse_json(read_file(folder / "eval-broken-triage.json")).at("errors_by_step")) ==
        R"({"route":2})");
  CHECK(start("review_eval", {"eval", "broken-triage", "reviews.jsonl", "--min-pass", "75"}).code == 0);
  folder.write("route.jsonl", R"({"input": {"severity": "safety", "rating": 5}, "expected": {"team": "safety"}})");
  CHECK(start("review_eval", {"eval", "triage", "route.jsonl", "--node", "route"}).code == 0);
  CHECK(start("review_eval", {"eval", "triage", "route.jsonl"}).code == 2);
}

}  // namespace
}  // namespace testing
