// A chat that remembers: a thread keeps its conversation, and the store keeps notes across threads.
//   example-chat_memory run chat --thread monday --messages "I only drink green tea"

#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
namespace sg = stepgraph;

struct Note {
  std::string topic;
  std::string fact;
};
BOOST_DESCRIBE_STRUCT(Note, (), (topic, fact))

struct Nothing {};
BOOST_DESCRIBE_STRUCT(Nothing, (), ())

auto chat(const sg::Config& config) {
  auto remember = [](const Note& note, sg::Context& ctx) {
    ctx.store().put({"notes"}, note.topic, sg::Json(note.fact));
  };
  auto recall = [](const Nothing&, sg::Context& ctx) {
    std::map<std::string, sg::Json> notes;
    for (const sg::StoreItem& item : ctx.store().search({"notes"}, {.limit = 100})) notes[item.key] = item.value;
    return notes;
  };
  return sg::react_agent(
      config.model(),
      {.name = "chat",
       .system = "Recall your notes before you advise, and note what is worth keeping.",
       .tools = {sg::tool("remember", "Keeps a fact about the user", remember, {.safe_to_repeat = true}),
                 sg::tool("recall", "All notes", recall, {.safe_to_repeat = true})},
       .summarizer = config.model("cheap")});
}

int main(int argc, char** argv) { return sg::Host().add(chat, {.summary = &sg::AgentState::answer}).main(argc, argv); }
