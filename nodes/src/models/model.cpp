#include <boost/container_hash/hash.hpp>
#include <boost/crc.hpp>
#include <set>
#include <stepgraph/detail/engine.hpp>
#include <stepgraph/detail/typed_text.hpp>
#include "../strict_schema.hpp"
#include "pricing.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using Kind = ModelError::Kind;

constexpr double batch_rate = 0.5;

/// Every provider rejects a history in which a call lacks its result, or a result its call.
void check_history(const Prompt& prompt) {
  std::vector<std::string_view> open;
  const auto refuse = [](std::string_view id, std::string_view problem) {
    throw ModelError(Kind::rejected, concat("the history cannot be sent: the tool call ", quote(id), ' ', problem));
  };
  const std::vector<const Message*> turns = prompt.turns();
  if (turns.empty()) throw ModelError(Kind::rejected, "the prompt has no messages");
  for (const Message* message : turns) {
    if (message->role == Role::tool) {
      const auto call = std::ranges::find(open, message->tool_call_id);
      if (call == open.end()) refuse(message->tool_call_id, "has a result but was not made in the turn before");
      open.erase(call);
      continue;
    }
    if (!open.empty()) break;
    for (const ToolCall& call : message->tool_calls) open.push_back(call.id);
  }
  if (!open.empty()) refuse(open.front(), "has no result");
}

/// Gives `add` each text that tells this prompt apart from the other calls of a visit.
template <class Add>
void identify(const Prompt& prompt, const std::string& model, const Add& add) {
  add(model);
  add(prompt.instructions());
  if (!prompt.output_schema.is_null()) add(dump_json(prompt.output_schema));
  for (const ToolSpec& tool : prompt.tools) add(tool.name);
  for (const Message* message : prompt.turns()) {
    add(message->text);
    std::ranges::for_each(message->images, add);
    for (const ToolCall& call : message->tool_calls) add(call.arguments);
  }
}

/// Quick, but another build may hash otherwise. That only repeats a call that was in flight.
std::size_t fingerprint(const Prompt& prompt, const std::string& model) {
  std::size_t seed = 0;
  identify(prompt, model,
           [&](std::string_view text) { boost::hash_combine(seed, std::hash<std::string_view>{}(text)); });
  return seed;
}

void require_complete(const Reply& reply, const std::string& model) {
  if (reply.ending == Ending::refused)
    throw ModelError(Kind::refused, concat(model, " gave no answer: ", reply.reason), reply.message.text);
  if (reply.ending == Ending::cut_off) {
    throw ModelError(
        Kind::cut_off,
        concat(model, ": the reply was cut off (", reply.reason, "); raise max_tokens or shorten the prompt"),
        reply.message.text);
  }
}

/// Results are matched to calls by id, so an id that the server left out or repeated is replaced.
void name_calls(Message& message) {
  std::set<std::string_view> taken;
  for (ToolCall& call : message.tool_calls) {
    if (call.id.empty() || !taken.insert(call.id).second) call.id = "call_" + random_id();
  }
}

/// What the server reported, or failing that the most that it could have been.
Usage usage_of(const Reply& reply, const Prompt& prompt, const ModelSettings& settings, double rate = 1) {
  return reply.usage.calls > 0 ? priced(reply.usage, settings.price, rate) : worst_case(prompt, settings, rate);
}

/// The JSON in a reply, which a server that ignores the schema may have put in a code fence.
Json json_in(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \n\r\t");
  if (first != std::string_view::npos && text.substr(first).starts_with("```")) {
    const std::size_t start = std::min(text.find('\n', first), text.size());
    text = text.substr(start, text.rfind("```") - start);
  }
  return parse_json(text);
}

}  // namespace

std::string Prompt::instructions() const {
  std::string text = system;
  for (const std::span<const Message> part : {history, std::span<const Message>(messages)}) {
    for (const Message& message : part) {
      if (message.role == Role::system) text += concat(text.empty() ? "" : "\n\n", message.text);
    }
  }
  return text;
}

std::vector<const Message*> Prompt::turns() const {
  std::vector<const Message*> all;
  all.reserve(history.size() + messages.size());
  for (const std::span<const Message> part : {history, std::span<const Message>(messages)}) {
    for (const Message& message : part) {
      if (message.role != Role::system) all.push_back(&message);
    }
  }
  return all;
}

bool is_transient_model_error(const std::exception& error) {
  const auto* ours = dynamic_cast<const ModelError*>(&error);
  return ours != nullptr && (ours->kind == Kind::unavailable || ours->kind == Kind::interrupted);
}

Reply Model::chat(const Prompt& prompt, const CallOptions& call) const {
  check_history(prompt);
  Reply reply = generate(prompt, call);
  reply.usage = usage_of(reply, prompt, settings_);
  require_complete(reply, settings_.name);
  name_calls(reply.message);
  return reply;
}

Message Model::chat(Context& context, const Prompt& prompt) const { return recorded_chat(context, prompt, {}); }

Message Model::recorded_chat(Context& context, const Prompt& prompt,
                             const std::function<void(const Message&)>& accept) const {
  check_history(prompt);
  return context.remember(concat("model ", context.may_run_again() ? fingerprint(prompt, settings_.name) : 0), [&] {
    const Usage reserved = context.reserve([&] { return worst_case(prompt, settings_); }, settings_.budget);
    std::string id = random_item_id();
    const auto on_token = [&](std::string_view token) {
      if (prompt.stream) context.emit_token(token, id);
    };
    Reply reply;
    try {
      reply = generate(prompt, {context.stop_token(), on_token});
    } catch (const ModelError& error) {
      const bool may_be_billed =
          error.kind == Kind::interrupted || error.kind == Kind::malformed || !error.partial.empty();
      context.spend(may_be_billed ? worst_case(prompt, settings_) : Usage{}, reserved);
      throw;
    }
    context.spend(usage_of(reply, prompt, settings_), reserved);
    require_complete(reply, settings_.name);
    name_calls(reply.message);
    reply.message.id = std::move(id);
    if (accept) accept(reply.message);
    return std::move(reply.message);
  });
}

Json Model::ask_json(Context* context, Prompt prompt, const ValueType& type) const {
  prompt.output_schema = schema_for_model(type, true);
  prompt.stream = false;
  if (member(prompt.output_schema, "type") != "object")
    throw ModelError(Kind::rejected, "a typed reply must be a struct");
  // Said in words too, since some servers ignore the schema.
  prompt.system += concat(prompt.system.empty() ? "" : "\n\n",
                          "Reply with only a JSON object of this schema: ", dump_json(prompt.output_schema));
  const auto accept = [&](const Message& message) {
    try {
      check_complete(type, prompt.output_schema, json_in(message.text));
    } catch (const Error& error) {
      throw ModelError(Kind::malformed, concat(settings_.name, ": the reply does not fit the type: ", error.what()),
                       message.text);
    }
  };
  const Message message = context != nullptr ? recorded_chat(*context, prompt, accept) : chat(prompt).message;
  accept(message);
  return json_in(message.text);
}

std::vector<BatchResult> Model::batch(Context& context, const std::vector<Prompt>& prompts, Duration poll_every) const {
  if (prompts.empty()) return {};
  if (!context.is_durable())
    throw ModelError(Kind::not_configured, "a batch waits on disk, so its graph needs a checkpointer");
  // A batch outlives a deploy, so its name must be the same in every build.
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> sum;
  Usage worst;
  for (const Prompt& prompt : prompts) {
    check_history(prompt);
    identify(prompt, settings_.name, [&](std::string_view text) {
      sum.process_bytes(text.data(), text.size());
      sum.process_byte(0);
    });
    worst += worst_case(prompt, settings_, batch_rate);
  }
  const std::string name = concat("batch ", sum.checksum());
  const Usage reserved =
      context.remember(name + " budget", [&] { return context.reserve([&] { return worst; }, settings_.budget); });
  const std::string id =
      context.once(name, [&] { return submit_batch(prompts, context.stop_token()); }, {.in_rehearsal = true});

  return context.remember(name + " results", [&] {
    std::optional<std::vector<Reply>> replies;
    try {
      replies = poll_batch(id, prompts, context.stop_token());
    } catch (const ModelError& error) {
      if (!is_transient_model_error(error)) throw;
    }
    if (!replies) context.wait(concat("batch ", id, " of ", settings_.name), poll_every);
    Usage used;
    std::vector<BatchResult> results;
    for (Reply& reply : *replies) {
      used += usage_of(reply, prompts.at(results.size()), settings_, batch_rate);
      results.push_back(
          reply.ending == Ending::complete
              ? BatchResult{std::move(reply.message)}
              : BatchResult{.error = concat(reply.ending == Ending::cut_off ? "cut off: " : "", reply.reason)});
    }
    context.spend(used, reserved);
    return results;
  });
}

std::string Model::submit_batch(const std::vector<Prompt>& /*prompts*/, const std::stop_token& /*stop*/) const {
  throw NotDone(settings_.name + " has no Batch API");
}

std::optional<std::vector<Reply>> Model::poll_batch(const std::string& /*id*/, const std::vector<Prompt>& /*prompts*/,
                                                    const std::stop_token& /*stop*/) const {
  throw ModelError(Kind::not_configured, settings_.name + " has no Batch API");
}

}  // namespace stepgraph
