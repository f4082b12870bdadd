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

  [[nodiscard]] bool counts_messages() const {
    return !served_.message_fields.empty() && (wants("updates") || wants("messages-tuple"));
  }
  void count_messages(const Json& values) {
    for (const std::string& name : served_.message_fields) {
      MessageIds& ids = ids_[name] = {};
      for (const Json& message : list_member(values, name)) (void)ids.of(text_member(message, "id"));
    }
  }

  [[nodiscard]] StreamMode engine_modes() const {
    StreamMode modes = StreamMode::values;
    if (wants("updates") || wants("messages-tuple")) modes = modes | StreamMode::updates;
    if (wants("messages-tuple")) modes = modes | StreamMode::tokens;
    return wants("custom") ? modes | StreamMode::custom : modes;
  }

  void hear(const Event& event) {
    if (event.mode == StreamMode::custom) return tell("custom", event.data);
    if (event.mode == StreamMode::tokens) return hear_token(event);
    if (!event.subgraph.empty()) return;
    if (event.mode == StreamMode::updates) return hear_update(event);
    const bool shows = wants("values") && audience_.is_listening();
    if (!shows && !counts_messages()) return;
    Json values = event.values_as_json();
    count_messages(values);
    speakers_.clear();
    if (shows) tell("values", served_.show(std::move(values)));
  }

  void hear_pause(const ThreadState& thread) const {
    for (const char* mode : {"updates", "values"}) {
      if (wants(mode)) tell(mode, JsonObject{{"__interrupt__", interrupts_of(thread.requests)}});
    }
  }

 private:
  [[nodiscard]] bool wants(std::string_view mode) const { return std::ranges::count(modes_, mode) > 0; }
  void tell(std::string_view event, const Json& data) const { audience_.tell(event, stored_text(data)); }

  void tell_message(Json message, const Event& event) const {
    tell("messages", JsonArray{std::move(message), JsonObject{{"langgraph_node", event.node},
                                                              {"langgraph_step", event.step},
                                                              {"langgraph_checkpoint_ns", event.subgraph}}});
  }

  void hear_token(const Event& event) {
    // The first to speak in a step is taken to write the next message.
    const std::string speaker(event.subgraph.empty() ? event.node : event.subgraph.substr(0, event.subgraph.find('/')));
    const std::size_t turn = speakers_.emplace(speaker, speakers_.size()).first->second;
    const std::string id = served_.message_fields.empty() ? concat(speaker, '-', event.step)
                                                          : ids_[served_.message_fields.front()].upcoming(turn);
    tell_message(JsonObject{{"type", "AIMessageChunk"}, {"content", event.data}, {"id", id}}, event);
  }

  void hear_update(const Event& event) {
    Json fields = event.data;
    for (const std::string& name : served_.message_fields) {
      if (!member(fields, name).is_array()) continue;
      for (Json& message : fields.at(name).get_array()) {
        message = show_message(message, ids_[name]);
        const bool was_streamed = message.at("type") == "ai" && speakers_.contains(std::string(event.node));
        if (wants("messages-tuple") && !was_streamed) tell_message(message, event);
      }
    }
    if (wants("updates")) tell("updates", JsonObject{{event.node, std::move(fields)}});
  }

  const ServedGraph& served_;
  const Audience& audience_;
  const std::vector<std::string>& modes_;
  std::map<std::string, MessageIds> ids_;
  std::map<std::string, std::size_t> speakers_;
};

Result<Json> call_engine(const ServedGraph& served, const AnyGraph& graph, const Order& order, RunOptions& options) {
  const std::string& thread = options.thread;
  const JsonObject fields = order.fields.is_object() ? order.fields.get_object() : JsonObject{};
  const auto current = [&] {
    return order.checkpoint != 0 ? graph.values_at(thread, order.checkpoint) : graph.get_state(thread).values;
  };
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
                                 served.update_from(fields, current), decision, options);
      if (!order.answer.is_null() || !fields.empty()) invalid("a command goes to the thread's newest checkpoint");
      return graph.replay(thread, order.checkpoint, options);
    }
    case Action::input: break;
  }
  if (!order.answer.is_null()) invalid(concat("thread ", quote(thread), " has asked nothing"));
  options.checkpoint = order.checkpoint;
  return graph.invoke(served.update_from(merged(served.defaults_for(order.schedule), fields), current), options);
}

}  // namespace

AnyGraph graph_for(const HostedGraph& hosted, const std::shared_ptr<Checkpointer>& storage, const Order& order) {
  if (!order.adds_pauses()) return hosted.graph.with_storage(storage);
  return hosted.with_pauses(order.interrupt_before, order.interrupt_after).with_storage(storage, hosted.graph.store());
}

RunOptions options_for(const HostedGraph& hosted, const Order& order) {
  RunOptions options = hosted.run;
  options.configurable = order.configurable_over(options.configurable);
  options.recursion_limit = order.recursion_limit.value_or(options.recursion_limit);
  return options;
}

Result<Json> perform(const ServedGraph& served, const std::shared_ptr<Checkpointer>& storage, const std::string& thread,
                     const Order& order, const std::stop_token& stop, const Audience& audience) {
  const HostedGraph& hosted = served.hosted;
  const AnyGraph graph = graph_for(hosted, storage, order);
  RunOptions options = options_for(hosted, order);
  options.thread = thread;
  options.stop = stop;
  if (!audience.tell) return call_engine(served, graph, order, options);

  Translator translator(served, order, audience);
  if (translator.counts_messages() && order.action != Action::input)
    translator.count_messages(graph.get_state(thread).values);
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
