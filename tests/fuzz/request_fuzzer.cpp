// Gives the server's routes a request, with no socket: a method, a space, a path, a line break and a body. A reply of
// 500 is a finding. The thread 00000000-0000-4000-8000-000000000000 is made anew, paused, whenever it is gone.

#include <boost/algorithm/string/split.hpp>
#include <stepgraph/sqlite.hpp>

#include "../../host/src/server/service.hpp"
#include "../support/temp_dir.hpp"

namespace {

namespace sg = stepgraph;

struct Chat {
  sg::Messages messages;
  std::optional<int> count;
  std::filesystem::path file;
};
BOOST_DESCRIBE_STRUCT(Chat, (), (messages, count, file))

class Request final : public sg::host::Exchange {
 public:
  explicit Request(std::string_view text) : body_(text.substr(std::min(text.find('\n'), text.size()))) {
    boost::split(path, text.substr(0, text.find('\n')), [](char c) { return c == '/'; });
    method = path.front().substr(0, path.front().find(' '));
    path.erase(path.begin());
  }

  [[nodiscard]] std::string_view header(std::string_view name) const override {
    return name == "x-api-key" ? "key" : "";
  }
  const std::string& body() override { return body_; }
  void reply(int status, std::string /*body*/, std::string_view /*type*/) override { status_ = status; }
  void open_stream(std::string_view /*type*/) override { status_ = 200; }
  bool send(std::string_view /*piece*/) override { return true; }
  [[nodiscard]] bool is_client_there() const override { return false; }
  [[nodiscard]] int status() const override { return status_; }

 private:
  std::string body_;
  int status_ = 0;
};

sg::host::ServedGraphs graphs_on(const std::shared_ptr<sg::Database>& database) {
  const auto with_pauses = [](const std::vector<std::string>& before, const std::vector<std::string>& after) {
    const auto ask = [](const Chat&, sg::Context& context) {
      return sg::update(&Chat::count, context.interrupt<int>("?"));
    };
    return sg::StateGraph<Chat>("chat")
        .add_node("ask", ask)
        .add_edge(sg::START, "ask")
        .compile({.checkpointer = sg::memory_checkpointer(), .interrupt_before = before, .interrupt_after = after})
        .untyped();
  };
  sg::host::ServedGraphs graphs;
  graphs.try_emplace("chat",
                     sg::detail::HostedGraph{
                         with_pauses({}, {}).with_storage(database, database->store()), {}, {}, {}, {}, with_pauses},
                     sg::JsonObject{});
  return graphs;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const testing::TempDir folder;
  static const sg::Config config(
      {}, {.environment = sg::Environment(std::map<std::string, std::string>{{"STEPGRAPH_API_KEY", "key"}})});
  static const auto database = sg::sqlite(folder / "fuzz.db", {.durability = sg::Durability::normal});
  static sg::host::Service service(config, database, graphs_on(database));
  service.connections = [] { return std::size_t{0}; };

  const std::string thread = "00000000-0000-4000-8000-000000000000";
  try {
    if (database->threads({.thread = thread}).empty())
      service.graph("chat").hosted.graph.invoke({}, {.thread = thread});
  } catch (const sg::Error& error) {
    if (error.code() != sg::Errc::busy) throw;
  }
  Request request({reinterpret_cast<const char*>(data), size});
  dispatch(service, request);
  service.feeds.sweep();
  if (request.status() == 500) std::abort();
  return 0;
}
