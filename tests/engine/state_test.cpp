#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <random>
#include <set>

#include "support/testing.hpp"

namespace testing {
namespace {

enum class Colour { red, green };
BOOST_DESCRIBE_ENUM(Colour, red, green)

struct Tree {
  std::string name;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};
BOOST_DESCRIBE_STRUCT(Tree, (), (name, children))

struct KeepLargest {
  void operator()(int& largest, int value) const { largest = std::max(largest, value); }
};

struct Rich {
  double real = 0;
  float small = 0;
  std::int64_t wide = 0;
  std::uint64_t huge = 0;
  std::string text;
  Colour colour = Colour::red;
  std::optional<int> maybe = 7;
  std::vector<bool> bits;
  std::set<std::string> tags;
  std::map<int, Colour> by_number;
  std::map<sg::Date, double> by_day;
  std::chrono::system_clock::time_point when;
  std::chrono::milliseconds wait{};
  Tree tree;
  sg::Json any;
  sg::Merge<std::string, int> stock;
  sg::Reduced<int, KeepLargest> largest;
  bool operator==(const Rich&) const = default;
};
BOOST_DESCRIBE_STRUCT(Rich, (),
                      (real, small, wide, huge, text, colour, maybe, bits, tags, by_number, by_day, when, wait, tree,
                       any, stock, largest))

template <class Node>
sg::CompiledGraph<Rich> rich_graph(const Storage& storage, Node node, sg::Limits limits = {}) {
  return sg::StateGraph<Rich>("rich")
      .add_node("write", node)
      .add_edge(sg::START, "write")
      .compile({.checkpointer = storage, .limits = limits});
}

sg::Json nested(int depth) {
  sg::Json value = 1;
  for (int level = 0; level < depth; ++level) value = sg::JsonArray(1, value);
  return value;
}

TEST_CASE("any finite double, and any text, reads back bit for bit") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const std::uint64_t bits = i == 0 ? std::bit_cast<std::uint64_t>(-0.0) : i < 50 ? i : random();
    if (!std::isfinite(std::bit_cast<double>(bits))) continue;
    REQUIRE(std::bit_cast<std::uint64_t>(sg::from_json<double>(sg::to_json(std::bit_cast<double>(bits)))) == bits);
  }
  const Strings pieces{"plain text ", "\"", "\\", "\n", std::string(1, '\0'), "\x1f", "\x7f", "é", "熱", "😀", "/"};
  for (int i = 0; i < 2000; ++i) {
    std::string text;
    for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    REQUIRE(sg::from_json<std::string>(sg::to_json(text)) == text);
  }
  CHECK(sg::to_json_text(19.99) == "19.99");
}

TEST_CASE("times are RFC 3339, and keep their whole range") {
  using Point = std::chrono::system_clock::time_point;
  for (const Point point : {Point{}, Point::min(), Point::max(), Point{-1ns}})
    CHECK(sg::from_json<Point>(sg::to_json(point)) == point);
  CHECK(sg::to_json_text(sg::from_json<Point>("2027-01-02T09:30:00.25+09:00")) == R"("2027-01-02T00:30:00.25Z")");
  CHECK_ERROR(sg::from_json<Point>("2027-01-02T09:30:x0.25Z"), invalid_value, "a time such as");
  CHECK_ERROR(sg::from_json<sg::Date>("2027-02-30"), invalid_value, "a date such as");
  CHECK_ERROR(sg::from_json<Point>("9999-01-01T00:00:00Z"), invalid_value, "range");
}

STORE_TEST("pitfall D3: every kind of field comes back from the store as it was") {
  const auto graph = rich_graph(storage, [](const Rich&) {
    return sg::update(&Rich::real, 0.1 + 0.2)
        .set(&Rich::small, 0.1F)
        .set(&Rich::wide, INT64_MIN)
        .set(&Rich::huge, UINT64_MAX)
        .set(&Rich::text, "a\n\"熱\"")
        .set(&Rich::colour, Colour::green)
        .set(&Rich::maybe, std::nullopt)
        .set(&Rich::bits, {true, false})
        .set(&Rich::tags, {"x", "y"})
        .set(&Rich::by_number, {{-4, Colour::green}})
        .set(&Rich::by_day, {{sg::Date(std::chrono::days(9)), 1.0}})
        .set(&Rich::when, std::chrono::system_clock::now())
        .set(&Rich::wait, 5ms)
        .set(&Rich::tree, {"root", {{"leaf", {}}}})
        .set(&Rich::any, sg::JsonObject{{"whole", 1}, {"real", 1.0}})
        .set(&Rich::stock, {{"a", std::nullopt}, {"c", 3}})
        .set(&Rich::largest, 2);
  });
  const Rich live = graph.invoke(sg::update(&Rich::stock, {{"a", 1}, {"b", 2}}).set(&Rich::largest, 5), on_t).values;
  const Rich loaded = graph.get_state("t").values;
  CHECK(loaded == live);
  CHECK(loaded.any.at("real").is_double());
  CHECK(loaded.stock == std::map<std::string, int>{{"b", 2}, {"c", 3}});
  CHECK(loaded.largest == 5);
  CHECK(sg::read_thread(*storage, "t").values == sg::to_json(live));
}

STORE_TEST("pitfall D1: an unknown field or a wrong type in JSON is refused by name") {
  const auto graph = rich_graph(storage, [](const Rich&) {});
  CHECK_ERROR(graph.parse_update(sg::JsonObject{{"amuont", 1}}), invalid_input, "\"amuont\"");
  CHECK_ERROR(graph.parse_update(sg::parse_json(R"({"tree": {"children": [{"name": 5}]}})")), invalid_input,
              "/tree/children/0/name must be a string");
  CHECK_ERROR(graph.parse_update(sg::JsonObject{{"maybe", 1.5}}), invalid_input, "/maybe must be a whole number");
  CHECK_ERROR(graph.parse_update(sg::JsonObject{{"huge", -1}}), invalid_input, "/huge must be from 0");
  CHECK_ERROR(graph.parse_update(sg::JsonObject{{"colour", "blue"}}), invalid_input, "red, green");
  CHECK_ERROR(sg::update(&Rich::maybe, INT64_MAX), invalid_value, "does not fit");
}

STORE_TEST("pitfall D2: a value that could not be loaded is never committed") {
  sg::Update<Rich> write;
  const auto graph = rich_graph(storage, [&](const Rich&) { return write; });
  const std::vector<std::pair<sg::Update<Rich>, std::string>> bad{
      {sg::update(&Rich::real, std::nan("")), "/real is NaN"},
      {sg::update(&Rich::text, "caf\xe9"), "/text is not valid UTF-8"},
      {sg::update(&Rich::colour, static_cast<Colour>(9)), "/colour"},  // NOLINT(*EnumCastOutOfRange)
      {sg::update(&Rich::any, nested(sg::max_nesting)), "/any is nested deeper"}};
  for (const auto& entry : bad) {
    CHECK_ERROR(graph.invoke(entry.first, {.thread = "refused"}), invalid_value, entry.second);
    CHECK(graph.get_state("refused").status == sg::Status::unused);

    write = entry.first;
    CHECK_ERROR(graph.invoke(sg::update(&Rich::wide, 4), on_t), invalid_value, entry.second);
    CHECK(graph.get_state("t").next == Strings{"write"});
    write = sg::update(&Rich::any, nested(sg::max_nesting - 1));
    CHECK(graph.resume("t").values.wide == 4);
    CHECK(graph.get_state("t").values.any == nested(sg::max_nesting - 1));
  }
}

STORE_TEST("a state over the size limit is refused, and one that only churns is not") {
  const auto graph =
      rich_graph(storage, [](const Rich& state) { return sg::update(&Rich::text, std::string(state.huge, 'x')); },
                 {.state_bytes = 4000});
  for (int i = 0; i < 10; ++i) CHECK(graph.invoke(sg::update(&Rich::huge, 3000), on_t).status == sg::Status::done);
  CHECK_ERROR(graph.invoke(sg::update(&Rich::huge, 5000), on_t), limit_exceeded, "Limits::state_bytes");
  CHECK(graph.get_state("t").values.text.size() == 3000);
}

STORE_TEST("pitfall G2: stored bytes decode only into the declared type, within limits") {
  const auto graph = rich_graph(storage, [](const Rich&) {});
  const auto store = [&](const std::string& thread, const std::string& state) {
    storage->commit({.thread = thread,
                     .info = sg::ThreadInfo{thread, "rich", 1, sg::Status::done},
                     .records = {{.id = 1, .graph_version = 1, .state = state, .body = "{}"}}});
  };
  store("typed", R"({"text": {"__class__": "os.system"}})");
  CHECK_ERROR(graph.get_state("typed"), graph_mismatch, "thread \"typed\" at checkpoint 1: /text must be a string");
  store("deep", R"({"any":)" + std::string(100'000, '['));
  CHECK_ERROR(graph.get_state("deep"), damaged, "too deep");
}

TEST_CASE("a schema comes from the same description") {
  const sg::JsonObject schema = sg::json_schema<Rich>();
  CHECK(schema.at("properties").at("colour").at("enum") == sg::JsonArray{"red", "green"});
  CHECK(schema.at("properties").at("tree").at("properties").at("children").at("items") ==
        sg::JsonObject{{"type", "object"}});
}

TEST_CASE("each router of a wide step sees its own writes to every kind of reducer, and no others") {
  sg::StateGraph<Rich> builder("rich");
  std::vector<Rich> seen;
  builder.add_node("a", [](const Rich&) {
    return sg::update(&Rich::stock, {{"old", std::nullopt}, {"a", 1}}).set(&Rich::largest, 9).set(&Rich::text, "a");
  });
  builder.add_node("b", [](const Rich&) { return sg::update(&Rich::stock, {{"b", 2}}).set(&Rich::largest, 3); });
  for (const char* name : {"a", "b"})
    builder.add_edge(sg::START, name).add_conditional_edges(name, [&](const Rich& state) {
      return seen.push_back(state), sg::END;
    });
  const Rich result = builder.compile().invoke(sg::update(&Rich::stock, {{"old", 0}})).values;
  using Stock = std::map<std::string, int>;
  REQUIRE(seen.size() == 2);
  CHECK((seen[0].stock == Stock{{"a", 1}} && seen[0].largest == 9 && seen[0].text == "a"));
  CHECK((seen[1].stock == Stock{{"b", 2}, {"old", 0}} && seen[1].largest == 3 && seen[1].text.empty()));
  CHECK((result.stock == Stock{{"a", 1}, {"b", 2}} && result.largest == 9 && result.text == "a"));
}

TEST_CASE("the child of a fork gives other ids than its parent") {
  std::array<int, 2> ends{};
  REQUIRE((pipe(ends.data()) == 0 && !sg::detail::random_item_id().empty()));
  const pid_t child = fork();
  const std::string own = sg::detail::random_item_id();
  if (child == 0) _exit(write(ends[1], own.data(), own.size()) > 0 ? 0 : 1);
  std::string theirs = own;
  CHECK((read(ends[0], theirs.data(), theirs.size()) == std::ssize(own) && theirs != own));
  waitpid(child, nullptr, 0);
  for (const int end : ends) close(end);
}

TEST_CASE("a duration keeps its unit, and reads back in any other that holds it") {
  using namespace std::chrono;
  CHECK(sg::to_json(48h) == "48h");
  CHECK(sg::from_json<minutes>(sg::to_json(48h)) == 48h);
  CHECK(sg::from_json<days>(sg::to_json(-48h)) == days(-2));
  CHECK((sg::from_json<milliseconds>("0.1s") == 100ms && sg::from_json<minutes>("4.1h") == 246min));
  CHECK(sg::from_json<duration<double>>("1500ms").count() == 1.5);
  CHECK(sg::from_json<nanoseconds>(sg::to_json(nanoseconds::min())) == nanoseconds::min());
  CHECK(sg::from_json<duration<double>>(sg::to_json(duration<double>(1e-7 / 3))).count() == 1e-7 / 3);
  CHECK_ERROR(sg::from_json<hours>("90m"), invalid_value, "a whole number of h");
  CHECK_ERROR(sg::from_json<nanoseconds>("999999w"), invalid_value, "must be from");
  for (const sg::Json& wrong : {sg::Json(48), sg::Json("48"), sg::Json("h"), sg::Json("4 8h"), sg::Json("[1h")})
    CHECK_ERROR(sg::from_json<hours>(wrong), invalid_value, "a duration such as");
}

}  // namespace
}  // namespace testing
