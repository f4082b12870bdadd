// A fixed workflow: classify, answer from the help pages, check the answer, and send it once a person approves.
//   example-support_triage run support --ticket "Can I return an opened tin?"

#include <fstream>
#include <stepgraph/host.hpp>
#include <stepgraph/judge.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

enum class Topic { question, complaint, hazard };
BOOST_DESCRIBE_ENUM(Topic, question, complaint, hazard)

struct Triage {
  Topic topic = Topic::question;
  std::string keywords;
};
BOOST_DESCRIBE_STRUCT(Triage, (), (topic, keywords))

struct Ticket {
  std::string ticket;
  Triage triage;
  std::vector<sg::Passage> sources;
  std::string reply;
  bool is_supported = false;
};
BOOST_DESCRIBE_STRUCT(Ticket, (), (ticket, triage, sources, reply, is_supported))

auto support(const sg::Config& config) {
  auto classify = [model = config.model("cheap")](const Ticket& state, sg::Context& ctx) {
    return sg::update(&Ticket::triage,
                      model->ask<Triage>(ctx, {.system = "Classify this ticket, and give keywords to look it up by.",
                                               .messages = {sg::user(state.ticket)}}));
  };
  auto answer = [model = config.model()](const Ticket& state, sg::Context& ctx) {
    const auto sources = sg::DocumentIndex("help").search(state.triage.keywords, 3);
    const auto reply = model->chat(ctx, {.system = "Answer only from these help pages: " + sg::to_json_text(sources),
                                         .messages = {sg::user(state.ticket)}});
    return sg::update(&Ticket::sources, sources).set(&Ticket::reply, reply.text);
  };
  auto to_judge = [](const Ticket& state) {
    return sg::update(&sg::JudgeState::criteria, {"Every claim stands in the help pages."})
        .set(&sg::JudgeState::task, "Answer from: " + sg::to_json_text(state.sources))
        .set(&sg::JudgeState::text, state.reply);
  };
  auto from_judge = [](const sg::JudgeState& judged) { return sg::update(&Ticket::is_supported, judged.score == 1); };
  auto send = [](const Ticket& state) { std::ofstream("outbox.txt", std::ios::app) << state.reply << '\n'; };
  // A hazard, or a reply that the pages do not bear out, is left to a person.
  return sg::StateGraph<Ticket>("support")
      .add_input(&Ticket::ticket)
      .add_node("classify", classify)
      .add_node("answer", answer)
      .add_subgraph("check", sg::rubric_judge(config.model("strong")), to_judge, from_judge)
      .add_node("send", send, {.requires_approval = true, .editable = {"reply"}})
      .add_edge(sg::START, "classify")
      .add_conditional_edges(
          "classify", [](const Ticket& state) { return state.triage.topic == Topic::hazard ? sg::END : "answer"; },
          {"answer", sg::END})
      .add_edge("answer", "check")
      .add_conditional_edges("check", [](const Ticket& state) { return state.is_supported ? "send" : sg::END; },
                             {"send", sg::END});
}

int main(int argc, char** argv) { return sg::Host().add(support).main(argc, argv); }
