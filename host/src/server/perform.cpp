#include "perform.hpp"

#include <stepgraph/operations.hpp>

#include "fields.hpp"

namespace stepgraph::host {
namespace {

/// Turns the engine's events into LangGraph's.
class Translator {
 public:
  Translator(const ServedGraph& served, const Order& order, const Audience& audience)
      : served_(served), audience_(audience), modes_(order.stream_modes) {}

  [[nodiscard]] StreamMode engine_modes() const {
    StreamMode modes = StreamMode::values;
    if (wants("updates") || wants_messages()) modes = modes | StreamMode::updates;
    if (wants_messages()) modes = modes | StreamMode::tokens;
    return wants("custom") ? modes | StreamMode::custom : modes;
  }

  void hear(const Event& event) {
    if (event.mode == StreamMode::custom) return tell("custom", event.data);
    if (event.mode == StreamMode::tokens) return hear_token(event);
    if (!event.subgraph.empty()) return;
    if (event.mode == StreamMode::updates) return hear_update(event);
    if (wants("values") && audience_.is_listening()) tell("values", served_.show(event.values_as_json()));
  }

  void hear_pause(const ThreadState& thread) const {
    for (const char* mode : {"updates", "values"}) {
      if (wants(mode)) tell(mode, JsonObject{{"__interrupt__", interrupts_of(thread.requests)}});
    }
  }

 private:
  [[nodiscard]] bool wants(std::string_view mode) const { return std::ranges::count(modes_, mode) > 0; }
  void tell(std::string_view event, const Json& data) const { audience_.tell(event, stored_text(data)); }

  [[nodiscard]] bool wants_messages() const { return wants("messages-tuple") || wants("messages"); }

  static JsonObject origin_of(const Event& event) {
    return {
        {"langgraph_node", event.node}, {"langgraph_step", event.step}, {"langgraph_checkpoint_ns", event.subgraph}};
  }

  /// Returns whether the message is new to the audience.
  bool introduce(const std::string& id, const Event& event) {
    const bool is_new = texts_.emplace(id, "").second;
    if (is_new && wants("messages"))
      tell("messages/metadata", JsonObject{{id, JsonObject{{"metadata", origin_of(event)}}}});
    return is_new;
  }

  static std::string unnamed_message(const Event& event) { return concat(event.subgraph, event.node, '-', event.step); }

  void hear_token(const Event& event) {
    const std::string id = event.message.empty() ? unnamed_message(event) : std::string(event.message);
    introduce(id, event);
    if (wants("messages-tuple"))
      tell("messages",
           JsonArray{JsonObject{{"type", "AIMessageChunk"}, {"content", event.data}, {"id", id}}, origin_of(event)});
    if (!wants("messages")) return;
    const std::string& text = texts_[id].append(event.data.as_string());
    tell("messages/partial", JsonArray(1, JsonObject{{"type", "ai"}, {"content", text}, {"id", id}}));
  }

  void hear_message(const Json& message, const Event& event) {
    const bool is_new = introduce(text_member(message, "id"), event);
    const bool was_streamed = !is_new || (message.at("type") == "ai" && texts_.contains(unnamed_message(event)));
    if (wants("messages-tuple") && !was_streamed) tell("messages", JsonArray{message, origin_of(event)});
    if (wants("messages")) tell("messages/complete", JsonArray(1, message));
  }

  void hear_update(const Event& event) {
    Json fields = event.data;
    for (const std::string& name : served_.message_fields) {
      if (!member(fields, name).is_array()) continue;
      for (Json& message : fields.at(name).get_array()) {
        message = show_message(message);
        if (wants_messages()) hear_message(message, event);
      }
    }
    if (wants("updates")) tell("updates", JsonObject{{event.node, std::move(fields)}});
  }

  const ServedGraph& served_;
  const Audience& audience_;
  const std::vector<std::string>& modes_;
  std::map<std::string, std::string> texts_;  ///< So far, by the id of each message that has been told.
};

Result<Json> call_engine(const ServedGraph& served, const AnyGraph& graph, const Order& order, RunOptions& options) {
  const std::string& thread = options.thread;
  const JsonObject fields = order.fields.is_object() ? order.fields.get_object() : JsonObject{};
  Decision decision{order.by, order.comment};
  switch (order.action) {
    case Action::recover: return graph.recover(thread, options);
    case Action::reject: return graph.reject(order.request, decision, options);
    case Action::answer: return graph.answer(order.request, order.answer, decision, options);
    case Action::approve:
      for (const auto& [pointer, value] : fields) decision.set.emplace_back(pointer, value);
      return graph.approve(order.request, decision, options);
    case Action::resume: {
      const std::vector<Record> newest = graph.checkpointer()->records(thread, {.limit = 1}, LogView::checkpoints);
      if (newest.empty()) break;
      if (order.checkpoint == 0 || order.checkpoint == newest.front().id)
        return graph.resume_with(thread, order.answer.is_null() ? Answers{} : from_json<Answers>(order.answer),
                                 graph.parse_input(fields), decision, options);
      if (!order.answer.is_null() || !fields.empty()) invalid("a command goes to the thread's newest checkpoint");
      return graph.replay(thread, order.checkpoint, options);
    }
    case Action::input: break;
  }
  if (!order.answer.is_null()) invalid(concat("thread ", quote(thread), " has asked nothing"));
  options.checkpoint = order.checkpoint;
  return graph.invoke(graph.parse_input(merged(served.defaults_for(order.schedule), fields)), options);
}

}  // namespace

AnyGraph graph_for(const detail::HostedGraph& hosted, const std::shared_ptr<Checkpointer>& storage,
                   const Order& order) {
  if (!order.adds_pauses()) return hosted.graph.with_storage(storage);
  return hosted.with_pauses(order.interrupt_before, order.interrupt_after).with_storage(storage, hosted.graph.store());
}

RunOptions options_for(const detail::HostedGraph& hosted, const Order& order) {
  RunOptions options = hosted.run;
  options.configurable = order.configurable_over(options.configurable);
  options.recursion_limit = order.recursion_limit.value_or(options.recursion_limit);
  return options;
}

Result<Json> perform(const ServedGraph& served, const std::shared_ptr<Checkpointer>& storage, const std::string& thread,
                     const Order& order, const std::stop_token& stop, const Audience& audience) {
  const detail::HostedGraph& hosted = served.hosted;
  const AnyGraph graph = graph_for(hosted, storage, order);
  RunOptions options = options_for(hosted, order);
  options.thread = thread;
  options.stop = stop;
  if (!audience.tell) return call_engine(served, graph, order, options);

  Translator translator(served, order, audience);
  const auto has = [](StreamMode modes, StreamMode mode) { return (modes | mode) == modes; };
  options.stream = hosted.run.on_event ? hosted.run.stream | translator.engine_modes() : translator.engine_modes();
  options.on_event = [&](const Event& event) {
    if (hosted.run.on_event && has(hosted.run.stream, event.mode)) hosted.run.on_event(event);
    if (has(translator.engine_modes(), event.mode)) translator.hear(event);
  };
  Result<Json> result = call_engine(served, graph, order, options);
  if (result.status == Status::paused) translator.hear_pause(result);
  return result;
}

std::string outcome_of(const ServedGraph& served, Result<Json> thread) {
  Json values = served.show(std::move(thread.values));
  if (thread.status == Status::paused) values.as_object()["__interrupt__"] = interrupts_of(thread.requests);
  return stored_text(values);
}

Json error_of(Errc code, std::string_view message) {
  return JsonObject{{"error", name_of(code)}, {"message", valid_utf8(message)}};
}
std::string outcome_of_error(Errc code, std::string_view message) {
  return dump_json(JsonObject{{"__error__", error_of(code, message)}});
}
std::string metadata_event(const std::string& run, int attempt) {
  return dump_json(JsonObject{{"run_id", run}, {"attempt", attempt}});
}
std::string end_event(const std::string& run, RunStatus status) {
  return dump_json(JsonObject{{"run_id", run}, {"status", name_of(status)}});
}

}  // namespace stepgraph::host
