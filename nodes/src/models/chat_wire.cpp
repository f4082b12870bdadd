// OpenAI's Chat Completions, the common ground of compatible servers.

#include "wire.hpp"

namespace stepgraph::detail {
namespace {

Message decode_message(const Json& wire) {
  Message message = assistant(text_member(wire, "content"));
  for (const Json& call : list_member(wire, "tool_calls")) {
    const Json& function = member(call, "function");
    const Json& arguments = member(function, "arguments");
    message.tool_calls.push_back({text_member(call, "id"), text_member(function, "name"),
                                  arguments.is_object() ? dump_json(arguments) : text_member(function, "arguments")});
  }
  return message;
}

JsonObject user_message(const std::string& text, const std::vector<std::string>& images) {
  if (images.empty()) return {{"role", "user"}, {"content", text}};
  JsonArray parts;
  parts.push_back(JsonObject{{"type", "text"}, {"text", text}});
  for (const std::string& url : images)
    parts.push_back(JsonObject{{"type", "image_url"}, {"image_url", JsonObject{{"url", url}}}});
  return {{"role", "user"}, {"content", std::move(parts)}};
}

Json assistant_message(const Message& message, const WireSettings& settings) {
  if (const Json* payload = own_payload(message, settings, decode_message)) return *payload;
  JsonObject wire{{"role", "assistant"}, {"content", message.text}};
  JsonArray calls;
  for (const ToolCall& call : message.tool_calls) {
    calls.push_back(JsonObject{{"id", call.id},
                               {"type", "function"},
                               {"function", JsonObject{{"name", call.name}, {"arguments", call.arguments}}}});
  }
  if (!calls.empty()) wire["tool_calls"] = std::move(calls);
  return wire;
}

JsonArray encode_messages(const Prompt& prompt, const WireSettings& settings) {
  JsonArray messages;
  if (!prompt.instructions().empty())
    messages.push_back(JsonObject{{"role", "system"}, {"content", prompt.instructions()}});
  // A tool's result can only be text, so images follow the last result as the user's.
  std::vector<std::string> images;
  const auto add_images = [&] {
    if (!images.empty())
      messages.push_back(user_message("The images that the tools returned:", std::exchange(images, {})));
  };
  for (const Message* message : prompt.turns()) {
    if (message->role == Role::tool) {
      messages.push_back(
          JsonObject{{"role", "tool"}, {"tool_call_id", message->tool_call_id}, {"content", result_text(*message)}});
      images.insert(images.end(), message->images.begin(), message->images.end());
      continue;
    }
    add_images();
    messages.push_back(message->role == Role::user ? user_message(message->text, message->images)
                                                   : assistant_message(*message, settings));
  }
  add_images();
  return messages;
}

WireRequest encode_chat(const Prompt& prompt, const WireSettings& settings, bool stream) {
  JsonObject body{{"model", settings.model}};
  JsonArray tools;
  for (const ToolSpec& tool : prompt.tools)
    tools.push_back(JsonObject{{"type", "function"}, {"function", to_json(tool)}});
  if (!tools.empty()) body["tools"] = std::move(tools);
  body["messages"] = encode_messages(prompt, settings);
  // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
  body[settings.native ? "max_completion_tokens" : "max_tokens"] = settings.max_tokens;
  if (settings.temperature) body["temperature"] = *settings.temperature;
  if (!settings.effort.empty()) body["reasoning_effort"] = settings.effort;
  if (!prompt.output_schema.is_null())
    body["response_format"] = JsonObject{{"type", "json_schema"}, {"json_schema", output_format(prompt.output_schema)}};
  if (settings.native && settings.caching) body["prompt_cache_key"] = cache_key(prompt);
  if (stream) {
    body["stream"] = true;
    body["stream_options"] = JsonObject{{"include_usage", true}};
  }
  return {std::move(body)};
}

/// Adds a delta's members to `whole`. Text comes in pieces, except for names and ids, which some servers repeat.
void merge(JsonObject& whole, const JsonObject& delta) {
  for (const auto& [key, value] : delta) {
    if (value.is_null() || key == "index" || key == "tool_calls") continue;
    Json& known = whole[key];
    const bool in_pieces =
        key == "content" || key == "arguments" || key == "refusal" || key == "reasoning" || key == "reasoning_content";
    if (known.is_object() && value.is_object()) {
      merge(known.get_object(), value.get_object());
    } else if (known.is_array() && value.is_array()) {
      known.get_array().insert(known.get_array().end(), value.get_array().begin(), value.get_array().end());
    } else if (in_pieces && known.is_string() && value.is_string()) {
      known.get_string().append(value.get_string());
    } else if (known.is_null() || value != "") {
      known = value;
    }
  }
}

class ChatAssembler final : public Assembler {
 public:
  std::string add(const Json& event) override {
    if (member(event, "usage").is_object()) usage_ = event.at("usage");
    const JsonArray& choices = list_member(event, "choices");
    const Json& choice = choices.empty() ? event : choices.front();
    const Json& delta = member(choice, "delta");
    if (delta.is_object()) merge(message_, delta.get_object());
    for (const Json& call : list_member(delta, "tool_calls")) merge(call_for(call), call.as_object());
    if (member(choice, "finish_reason").is_string()) finish_ = text_member(choice, "finish_reason");
    if (!finish_.empty()) {
      if (!calls_.empty()) message_["tool_calls"] = calls_;
      reply = JsonObject{{"choices", JsonArray(1, JsonObject{{"message", message_}, {"finish_reason", finish_}})},
                         {"usage", usage_}};
    }
    return text_member(delta, "content");
  }

 private:
  /// Gemini leaves the index out, and then a new id starts a new call.
  JsonObject& call_for(const Json& delta) {
    const std::int64_t index = member(delta, "index").is_number() ? count_member(delta, "index") : -1;
    const std::string id = text_member(delta, "id");
    const auto [place, is_new] = places_.try_emplace(index, calls_.size());
    const bool other_id = !is_new && !id.empty() && !text_member(calls_[place->second], "id").empty() &&
                          id != text_member(calls_[place->second], "id");
    if (is_new || other_id) {
      place->second = calls_.size();
      calls_.push_back(JsonObject{{"type", "function"}});
    }
    return calls_[place->second].get_object();
  }

  JsonObject message_{{"role", "assistant"}, {"content", ""}};
  JsonArray calls_;
  std::map<std::int64_t, std::size_t> places_;
  std::string finish_;
  Json usage_;
};

Reply decode_chat(const Json& whole) {
  const Json& choice = whole.at("choices").at(0);
  JsonObject message = choice.at("message").as_object();
  Reply reply;
  const std::string finish = text_member(choice, "finish_reason");
  const std::string refusal = text_member(choice.at("message"), "refusal");
  if (!refusal.empty() || (finish != "stop" && finish != "tool_calls" && finish != "function_call")) {
    reply.ending = !refusal.empty() || finish == "content_filter" ? Ending::refused : Ending::cut_off;
    reply.reason = refusal.empty() ? finish : refusal;
  }

  reply.message = decode_message(message);
  reply.message.payload = {.content = std::move(message)};
  reply.usage = openai_usage(member(whole, "usage"), "prompt", "completion");
  return reply;
}

}  // namespace

const Wire chat_wire{"/chat/completions", encode_chat,
                     []() -> std::unique_ptr<Assembler> { return std::make_unique<ChatAssembler>(); }, decode_chat};

}  // namespace stepgraph::detail
