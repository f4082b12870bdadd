#include <fstream>
#include <mutex>
#include <sstream>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/testing.hpp>

#include "pricing.hpp"

namespace stepgraph {
namespace {

class FunctionModel final : public Model {
 public:
  using Generate = std::function<Reply(const Prompt&, const CallOptions&)>;
  FunctionModel(ModelSettings settings, Generate generate)
      : Model(std::move(settings)), generate_(std::move(generate)) {}
  [[nodiscard]] Reply generate(const Prompt& prompt, const CallOptions& call) const override {
    return generate_(prompt, call);
  }

 private:
  Generate generate_;
};

/// A model that answers at once, with its whole text as one token.
SharedModel instant_model(ModelSettings settings, std::string_view name, std::function<Reply(const Prompt&)> answer) {
  if (settings.name.empty()) settings.name = name;
  return std::make_shared<FunctionModel>(std::move(settings),
                                         [answer = std::move(answer)](const Prompt& prompt, const CallOptions& call) {
                                           Reply reply = answer(prompt);
                                           if (call.on_token && !reply.message.text.empty())
                                             call.on_token(reply.message.text);
                                           return reply;
                                         });
}

class RecordingModel final : public Model {
 public:
  RecordingModel(SharedModel model, std::filesystem::path file)
      : Model(model->settings()), model_(std::move(model)), file_(std::move(file)) {}

  [[nodiscard]] Reply generate(const Prompt& prompt, const CallOptions& call) const override;
  [[nodiscard]] std::string submit_batch(const std::vector<Prompt>& prompts,
                                         const std::stop_token& stop) const override {
    return model_->submit_batch(prompts, stop);
  }
  [[nodiscard]] std::optional<std::vector<Reply>> poll_batch(const std::string& id, const std::vector<Prompt>& prompts,
                                                             const std::stop_token& stop) const override {
    return model_->poll_batch(id, prompts, stop);
  }

 private:
  SharedModel model_;
  std::filesystem::path file_;
};

Json as_json(const Prompt& prompt) {
  JsonArray messages;
  for (const Message* message : prompt.turns()) {
    JsonObject& shown = messages.emplace_back(to_json(*message)).as_object();
    for (const char* differs_each_run : {"payload", "id"}) shown.erase(differs_each_run);
  }
  return JsonObject{{"system", prompt.instructions()},
                    {"messages", std::move(messages)},
                    {"tools", to_json(std::vector(prompt.tools.begin(), prompt.tools.end()))},
                    {"output_schema", prompt.output_schema}};
}

Reply RecordingModel::generate(const Prompt& prompt, const CallOptions& call) const {
  static std::mutex writing;
  Reply reply = model_->generate(prompt, call);
  const std::string line =
      dump_json(JsonObject{{"model", settings().name}, {"prompt", as_json(prompt)}, {"reply", to_json(reply)}});
  const std::lock_guard lock(writing);
  if (!(std::ofstream(file_, std::ios::app) << line << '\n' << std::flush))
    throw Error(Errc::storage, "cannot write " + file_.string());
  return reply;
}

}  // namespace

SharedModel scripted_model(std::function<Message(const Prompt&)> script, ModelSettings settings) {
  return instant_model(std::move(settings), "scripted:for-tests", [script = std::move(script)](const Prompt& prompt) {
    Reply reply{script(prompt)};
    reply.message.role = Role::assistant;
    reply.usage = {.calls = 1, .output_tokens = static_cast<std::int64_t>(detail::bytes_of(reply.message) / 4)};
    return reply;
  });
}

SharedModel scripted_model(std::vector<Message> answers, ModelSettings settings) {
  auto script = [answers = std::move(answers),
                 given = std::make_shared<std::atomic<std::size_t>>()](const Prompt& /*prompt*/) {
    const std::size_t next = (*given)++;
    if (next >= answers.size())
      throw ModelError(ModelError::Kind::rejected, concat("the script has only ", answers.size(), " answers"));
    return answers[next];
  };
  return scripted_model(std::move(script), std::move(settings));
}

SharedModel recording_model(SharedModel model, std::filesystem::path file) {
  return std::make_shared<RecordingModel>(std::move(model), std::move(file));
}

SharedModel replaying_model(const std::filesystem::path& file, ModelSettings settings) {
  struct Takes {
    std::vector<Reply> replies;
    std::atomic<std::size_t> played = 0;
  };
  const auto recorded = std::make_shared<std::map<std::string, Takes>>();
  std::istringstream lines(read_text_file(file));
  std::size_t number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    try {
      if (line.empty()) continue;
      const Json call = parse_json(line);
      (*recorded)[dump_json(member(call, "prompt"))].replies.push_back(from_json<Reply>(member(call, "reply")));
    } catch (const Error& error) {
      throw Error(Errc::invalid_input, concat(file.string(), ", line ", number, ": ", error.what()));
    }
  }
  return instant_model(std::move(settings), "replay:" + file.string(), [recorded, file](const Prompt& prompt) {
    const auto found = recorded->find(dump_json(as_json(prompt)));
    if (found == recorded->end())
      throw ModelError(ModelError::Kind::rejected,
                       concat(file.string(), " has no reply to this prompt; record it again"));
    Takes& takes = found->second;
    return takes.replies[takes.played++ % takes.replies.size()];
  });
}

}  // namespace stepgraph
