// The command line with small graphs that exist to be tested.

#include <fstream>
#include <stepgraph/host.hpp>

namespace {

namespace sg = stepgraph;

struct Payment {
  int cents = 0;
  bool urgent = false;
  std::optional<double> rate;
  std::string memo;
  std::vector<std::string> tags;
  std::filesystem::path ledger;
  std::string receipt;
};
BOOST_DESCRIBE_STRUCT(Payment, (), (cents, urgent, rate, memo, tags, ledger, receipt))

using Builder = sg::StateGraph<Payment>;

void record(const Payment& payment) { std::ofstream(payment.ledger, std::ios::app) << payment.cents << '\n'; }

template <class Node>
Builder single(const std::string& name, Node node, sg::NodeOptions<Payment> options = {}) {
  return Builder(name).add_node(name, node, std::move(options)).add_edge(sg::START, name);
}

}  // namespace

int main(int argc, char** argv) {
  const auto pay = [](const Payment& payment) {
    record(payment);
    return sg::update(&Payment::receipt, "paid");
  };
  const auto ask = [](const Payment&, sg::Context& context) {
    return sg::update(&Payment::cents, context.interrupt<int>("How much?"));
  };
  const auto wait = [](const Payment& payment, sg::Context& context) {
    record(payment);
    if (!context.recovering()) context.sleep_for(std::chrono::minutes(1));
  };
  const auto fail = [](const Payment&, sg::Context& context) {
    if (!context.recovering()) throw std::runtime_error("scripted failure");
  };
  const auto doubt = [](const Payment&, sg::Context& context) {
    context.once("mail", [] { throw std::runtime_error("no reply"); });
  };
  const auto sign = [](const Payment&, sg::Context& context) {
    if (context.interrupt<bool>("Fail?") && !context.recovering()) throw std::runtime_error("scripted failure");
    return sg::update(&Payment::receipt, sg::dump_json(context.configurable()));
  };
  return sg::Host()
      .add(single("pay", pay, {.requires_approval = true, .editable = {"cents", "memo"}})
               .add_input(&Payment::cents, &Payment::urgent, &Payment::rate, &Payment::memo, &Payment::tags,
                          &Payment::ledger))
      .add(single("ask", ask))
      .add(single("sign", sign))
      .add(single("wait", wait))
      .add(single("fail", fail))
      .add(single("doubt", doubt))
      .add(single("hurry", pay, {.requires_approval = true, .expires_after = sg::Duration(1)}))
      .add(single("half", record)
               .add_node("other", record)
               .add_node("both", record)
               .add_join({"half", "other"}, "both")
               .add_conditional_edges(sg::START, [](const Payment&) { return sg::END; }))
      .main(argc, argv);
}
