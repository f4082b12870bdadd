#include "remote_model.hpp"

#include <stepgraph/detail/log.hpp>
#include "../http/events.hpp"
#include "batches.hpp"

namespace stepgraph::detail {
namespace {

using Kind = ModelError::Kind;

/// Turns a response's body, streamed or not, into the whole reply.
class ReplyReader {
 public:
  ReplyReader(const Service& service, const CallOptions& call)
      : service_(service), call_(call), assembler_(service.wire().assembler()) {}

  bool feed(const HttpResponse& head, std::string_view piece) {
    if (!head.header("content-type").starts_with("text/event-stream")) return unstreamed_ += piece, true;
    return events_.feed(piece, [this](const ServerEvent& event) {
      if (event.data == "[DONE]") return false;
      const Json data = parse_json(event.data);
      check(data);
      // Thinking and tool calls are output too, so the text does not tell.
      for (const char* key : {"choices", "content_block", "delta", "item"}) has_output_ |= !member(data, key).is_null();
      tell(assembler_->add(data));
      return !assembler_->ended;
    });
  }

  Json finish() {
    Json whole = unstreamed_.empty() ? std::move(assembler_->reply) : parse_json(unstreamed_);
    if (whole.is_null()) service_.fail(Kind::interrupted, "the stream ended before the reply did");
    check(whole);
    return whole;
  }

  void tell(const std::string& piece) {
    text += piece;
    if (!piece.empty() && call_.on_token) call_.on_token(piece);
  }

  std::string text;

 private:
  void check(const Json& data) const {
    if (const std::string error = service_.error_in(data); !error.empty())
      service_.fail(kind_of_error(data, has_output_), error);
  }

  const Service& service_;
  const CallOptions& call_;
  std::unique_ptr<Assembler> assembler_;
  EventParser events_;
  std::string unstreamed_;
  bool has_output_ = false;
};

class RemoteModel final : public Model {
 public:
  RemoteModel(Config config, ModelSettings settings) : Model(std::move(settings)), config_(std::move(config)) {}

  /// Always streamed: that shows a stall early, and leaves the partial text when a call is stopped.
  [[nodiscard]] Reply generate(const Prompt& prompt, const CallOptions& call) const override {
    const auto [service, native] = resolve_provider(config_, settings().name);
    const WireSettings wire_settings = settings_for(prompt, native);
    WireRequest encoded = service.wire().encode(prompt, wire_settings, true);
    HttpRequest request = service.request("POST", service.wire().path, call.stop);
    request.body = JsonWriter().value(std::move(encoded.body), JsonPath::envelope()).take();
    ReplyReader reader(service, call);
    request.on_data = [&](const HttpResponse& head, std::string_view piece) { return reader.feed(head, piece); };

    Reply reply;
    guarded(service, reader.text, [&] {
      service.send(request);
      reply = decode(service, reader.finish(), wire_settings, encoded.prefix);
    });
    if (reader.text.empty()) reader.tell(reply.message.text);
    log(LogLevel::info, concat(service.name, ": ", name_of(reply.ending), ", ", reply.usage.input_tokens,
                               " tokens in, ", reply.usage.output_tokens, " out"));
    return reply;
  }

  [[nodiscard]] std::string submit_batch(const std::vector<Prompt>& prompts,
                                         const std::stop_token& stop) const override {
    std::optional<ResolvedProvider> provider;
    std::vector<JsonObject> bodies;
    try {
      provider = resolve_provider(config_, settings().name);
      for (const Prompt& prompt : prompts)
        bodies.push_back(provider->service.wire().encode(prompt, settings_for(prompt, provider->native), false).body);
    } catch (const std::exception& error) {
      throw NotDone(error.what());
    }
    return create_batch(provider->service, std::move(bodies), stop);
  }

  [[nodiscard]] std::optional<std::vector<Reply>> poll_batch(const std::string& id, const std::vector<Prompt>& prompts,
                                                             const std::stop_token& stop) const override {
    const ResolvedProvider provider = resolve_provider(config_, settings().name);
    const Service& service = provider.service;
    std::optional<std::vector<Reply>> replies;
    guarded(service, "", [&] {
      auto results = read_batch(service, id, stop);
      if (!results) return;
      replies.emplace();
      const Json missing =
          results->try_emplace("", JsonObject{{"error", "the batch has no result for this prompt"}}).first->second;
      for (const Prompt& prompt : prompts) {
        const Json& body = results->try_emplace(std::to_string(replies->size()), missing).first->second;
        const std::string error = service.error_in(body);
        const WireSettings wire_settings = settings_for(prompt, provider.native);
        replies->push_back(error.empty() ? decode(service, body, wire_settings,
                                                  service.wire().encode(prompt, wire_settings, false).prefix)
                                         : Reply{.ending = Ending::refused, .reason = error, .usage = {.calls = 1}});
      }
    });
    return replies;
  }

 private:
  [[nodiscard]] WireSettings settings_for(const Prompt& prompt, bool native) const {
    const std::string& name = settings().name;
    const Profile& profile = config_.settings().defaults;
    return {name.substr(0, name.find(':')),
            name.substr(name.find(':') + 1),
            native,
            prompt.max_tokens.value_or(settings().max_tokens),
            prompt.temperature ? prompt.temperature : settings().temperature,
            profile.effort,
            profile.prompt_caching};
  }

  static Reply decode(const Service& service, const Json& whole, const WireSettings& settings, std::uint32_t prefix) {
    Reply reply = service.wire().decode(whole);
    reply.reason = service.redacted(reply.reason);
    if (reply.message.payload)
      reply.message.payload = {settings.provider, std::move(reply.message.payload->content), prefix};
    // On this API, llama.cpp and Ollama call a reply complete although the cap cut it.
    if (service.api == Api::responses && !settings.native && reply.ending == Ending::complete &&
        reply.usage.output_tokens >= settings.max_tokens) {
      reply.ending = Ending::cut_off;
      reply.reason = "max_output_tokens";
    }
    return reply;
  }

  /// Makes whatever `read` throws a `ModelError` that carries the text so far.
  static void guarded(const Service& service, const std::string& text, const std::function<void()>& read) {
    try {
      read();
    } catch (ModelError& error) {
      error.partial = text;
      throw;
    } catch (const std::exception& error) {
      throw ModelError(Kind::malformed,
                       concat(service.name, ": the reply does not follow the ", name_of(service.api),
                              " format: ", service.redacted(error.what())),
                       text);
    }
  }

  Config config_;
};

}  // namespace

SharedModel remote_model(const Config& config, ModelSettings settings) {
  return std::make_shared<RemoteModel>(config, std::move(settings));
}

}  // namespace stepgraph::detail
