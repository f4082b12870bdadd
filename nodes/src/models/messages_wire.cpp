// Anthropic's Messages.

#include <boost/crc.hpp>

#include "../strict_schema.hpp"
#include "wire.hpp"

namespace stepgraph::detail {
namespace {

/// Holds a call's arguments that are not a JSON object, which `input` must be.
constexpr std::string_view invalid_arguments = "invalid_json";

/// Anthropic refuses a text block that is only white space.
bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\n\v\f\r") == std::string_view::npos; }

Json as_input(const std::string& arguments) {
  const Json input = typed_value(arguments.empty() ? "{}" : arguments, {});
  return input.is_object() ? input : JsonObject{{invalid_arguments, arguments}};
}

Message decode_blocks(const Json& blocks) {
  Message message = assistant("");
  if (!blocks.is_array()) return message;
  for (const Json& block : blocks.get_array()) {
    if (member(block, "type") == "text") message.text += text_member(block, "text");
    if (member(block, "type") != "tool_use") continue;
    const Json& input = member(block, "input");
    const bool invalid = member(input, invalid_arguments).is_string() && input.get_object().size() == 1;
    message.tool_calls.push_back({text_member(block, "id"), text_member(block, "name"),
                                  invalid ? text_member(input, invalid_arguments) : dump_json(input)});
  }
  return message;
}

JsonArray content_blocks(const Message& message) {
  JsonArray blocks;
  for (const std::string& url : message.images) {
    constexpr std::string_view marker = ";base64,";
    const std::size_t data = url.starts_with("data:") ? url.find(marker) : std::string::npos;
    const JsonObject source = data == std::string::npos ? JsonObject{{"type", "url"}, {"url", url}}
                                                        : JsonObject{{"type", "base64"},
                                                                     {"media_type", url.substr(5, data - 5)},
                                                                     {"data", url.substr(data + marker.size())}};
    blocks.push_back(JsonObject{{"type", "image"}, {"source", source}});
  }
  if (!is_blank(message.text)) blocks.push_back(JsonObject{{"type", "text"}, {"text", message.text}});
  for (const ToolCall& call : message.tool_calls) {
    blocks.push_back(
        JsonObject{{"type", "tool_use"}, {"id", call.id}, {"name", call.name}, {"input", as_input(call.arguments)}});
  }
  return blocks;
}

JsonObject result_block(const Message& result) {
  JsonObject block{{"type", "tool_result"}, {"tool_use_id", result.tool_call_id}};
  if (result.is_error) {
    // An error that is empty or holds an image is refused.
    block["content"] = is_blank(result.text) ? "The tool failed." : result.text;
    block["is_error"] = true;
  } else {
    block["content"] = result.images.empty() ? Json(result.text) : Json(content_blocks(result));
  }
  return block;
}

/// Thinking is valid only after exactly what preceded it, so after an edit, a summary or a new tool it is left out.
JsonArray blocks_of(const Message& message, const WireSettings& settings, std::uint32_t prefix) {
  if (message.role == Role::tool) return JsonArray(1, result_block(message));
  const Json* payload = own_payload(message, settings, decode_blocks);
  if (payload == nullptr || !payload->is_array()) return content_blocks(message);
  const bool bound = message.payload && message.payload->prefix == prefix;
  JsonArray blocks;
  for (const Json& block : payload->get_array()) {
    const Json& type = member(block, "type");
    const bool is_thinking = type == "thinking" || type == "redacted_thinking";
    if (is_thinking ? bound : type != "text" || !is_blank(text_member(block, "text"))) blocks.push_back(block);
  }
  return blocks;
}

WireRequest encode_messages(const Prompt& prompt, const WireSettings& settings, bool stream) {
  JsonObject body{{"model", settings.model}, {"max_tokens", settings.max_tokens}};
  const JsonObject cache_mark{{"type", "ephemeral"}};
  boost::crc_32_type prefix;
  const auto digest = [&](const Json& sent) {
    const std::string text = JsonWriter().value(sent, JsonPath::envelope()).take();
    prefix.process_bytes(text.data(), text.size());
  };

  JsonArray tools;
  for (const ToolSpec& tool : prompt.tools)
    tools.push_back(
        JsonObject{{"name", tool.name}, {"description", tool.description}, {"input_schema", tool.parameters}});
  digest(tools);
  digest(Json(prompt.instructions()));
  if (!tools.empty()) body["tools"] = std::move(tools);
  if (!is_blank(prompt.instructions())) {
    // A mark of its own lets other conversations share the tools and system prompt.
    JsonObject system{{"type", "text"}, {"text", prompt.instructions()}};
    if (settings.caching) system["cache_control"] = cache_mark;
    body["system"] = JsonArray(1, system);
  }

  JsonArray messages;
  const std::vector<const Message*> turns = prompt.turns();
  for (const Message* message : turns) {
    const JsonArray blocks = blocks_of(*message, settings, prefix.checksum());
    if (blocks.empty()) continue;
    digest(blocks);
    const char* role = message->role == Role::assistant ? "assistant" : "user";
    if (messages.empty() || messages.back().at("role") != role)
      messages.push_back(JsonObject{{"role", role}, {"content", JsonArray{}}});
    JsonArray& content = messages.back().at("content").get_array();
    content.insert(content.end(), blocks.begin(), blocks.end());
  }
  // With a blank question left out, the model would be asked to go on with its last answer.
  if (messages.empty() || (turns.back()->role == Role::user && messages.back().at("role") != "user")) {
    throw ModelError(ModelError::Kind::rejected, concat(settings.provider, ':', settings.model,
                                                        ": the last message is blank; give it text or an image"));
  }
  body["messages"] = std::move(messages);

  if (settings.caching) body["cache_control"] = cache_mark;
  if (settings.temperature) body["temperature"] = *settings.temperature;
  JsonObject output;
  if (!settings.effort.empty()) {
    body["thinking"] = JsonObject{{"type", "adaptive"}};
    output["effort"] = settings.effort;
  }
  if (is_closed(prompt.output_schema))
    output["format"] = JsonObject{{"type", "json_schema"}, {"schema", prompt.output_schema}};
  if (!output.empty()) body["output_config"] = std::move(output);
  if (stream) body["stream"] = true;
  return {std::move(body), prefix.checksum()};
}

class MessagesAssembler final : public Assembler {
 public:
  std::string add(const Json& event) override {
    const Json& type = member(event, "type");
    if (type == "message_start") {
      take_usage(event.at("message"));
    } else if (type == "content_block_start") {
      blocks_[count_member(event, "index")].whole = event.at("content_block").as_object();
    } else if (type == "content_block_delta") {
      return extend(blocks_.at(count_member(event, "index")), event.at("delta"));
    } else if (type == "message_delta") {
      for (const auto& [key, value] : event.at("delta").as_object()) message_[key] = value;
      take_usage(event);
    } else if (type == "message_stop") {
      finish();
    }
    return {};
  }

 private:
  struct Block {
    JsonObject whole;
    std::string arguments;
  };

  /// The counts are running totals, so later ones replace earlier ones.
  void take_usage(const Json& holder) {
    const JsonObject* usage = member(holder, "usage").if_object();
    if (usage == nullptr) return;
    for (const auto& [key, value] : *usage) {
      if (!value.is_null()) usage_[key] = value;
    }
  }

  static std::string extend(Block& block, const Json& delta) {
    block.arguments += text_member(delta, "partial_json");
    for (const char* key : {"text", "thinking", "signature"}) {
      if (!member(delta, key).is_string()) continue;
      Json& known = block.whole[key];
      (known.is_string() ? known.get_string() : known.emplace_string()).append(delta.at(key).get_string());
    }
    if (const Json& citation = member(delta, "citation"); !citation.is_null()) {
      Json& known = block.whole["citations"];
      (known.is_array() ? known.get_array() : known.emplace_array()).push_back(citation);
    }
    return text_member(delta, "text");
  }

  void finish() {
    JsonArray content;
    for (auto& [index, block] : blocks_) {
      const bool lacks_input = block.whole["type"] == "tool_use" && !block.whole.contains("input");
      if (!block.arguments.empty() || lacks_input) block.whole["input"] = as_input(block.arguments);
      content.push_back(std::move(block.whole));
    }
    message_["content"] = std::move(content);
    if (!usage_.empty()) message_["usage"] = usage_;
    reply = std::move(message_);
    ended = true;
  }

  JsonObject message_;
  JsonObject usage_;
  std::map<std::int64_t, Block> blocks_;
};

Reply decode_messages(const Json& whole) {
  Reply reply{decode_blocks(whole.at("content"))};
  reply.message.payload = {.content = whole.at("content")};
  // More reasons may be added, and one that is not known is not taken for success.
  if (const std::string stop = text_member(whole, "stop_reason");
      stop != "end_turn" && stop != "stop_sequence" && stop != "tool_use") {
    const std::string explanation = text_member(member(whole, "stop_details"), "explanation");
    reply.ending = stop == "refusal" || stop == "schema_enforcement_failed" ? Ending::refused : Ending::cut_off;
    reply.reason = explanation.empty() ? stop : explanation;
  }
  if (const Json& usage = member(whole, "usage"); usage.is_object()) {
    const std::int64_t read = count_member(usage, "cache_read_input_tokens");
    const std::int64_t written = count_member(usage, "cache_creation_input_tokens");
    reply.usage = {.calls = 1,
                   .input_tokens = count_member(usage, "input_tokens") + read + written,
                   .cached_tokens = read,
                   .cache_write_tokens = written,
                   .output_tokens = count_member(usage, "output_tokens")};
  }
  return reply;
}

}  // namespace

const Wire messages_wire{"/v1/messages", encode_messages,
                         []() -> std::unique_ptr<Assembler> { return std::make_unique<MessagesAssembler>(); },
                         decode_messages};

}  // namespace stepgraph::detail
