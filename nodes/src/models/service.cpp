#include "service.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <stepgraph/detail/text.hpp>

namespace stepgraph::detail {
namespace {

using Kind = ModelError::Kind;

struct BuiltIn {
  std::string_view name;
  Api api;
  std::string_view base_url;
  std::string_view url_env;
  std::string_view key_env;
  bool needs_key;
};

constexpr std::array<BuiltIn, 6> built_in{{
    {"openai", Api::responses, "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", true},
    {"openai-chat", Api::chat, "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", true},
    {"anthropic", Api::messages, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", true},
    {"gemini", Api::chat, "https://generativelanguage.googleapis.com/v1beta/openai", "", "GEMINI_API_KEY", true},
    {"ollama", Api::chat, "http://127.0.0.1:11434/v1", "OLLAMA_BASE_URL", "", false},
    {"llamacpp", Api::chat, "http://127.0.0.1:8080/v1", "LLAMACPP_BASE_URL", "LLAMA_API_KEY", false},
}};

/// Behind another address may be a gateway to OpenAI or a local server, and only the model's name tells which.
bool is_hosted_by_openai(const std::string& model) {
  const std::size_t version = model.starts_with("gpt-") ? 4 : model.starts_with('o') ? 1 : model.size();
  return version < model.size() && std::isdigit(static_cast<unsigned char>(model[version])) != 0;
}

/// Gemini wraps the error in an array, and some servers put its members at the top.
const Json& error_object(const Json& body) {
  const Json& outer = body.is_array() && !body.get_array().empty() ? body.get_array().front() : body;
  return member(outer, "error").is_null() && (member(outer, "type") == "error" || member(outer, "object") == "error")
             ? outer
             : member(outer, "error");
}

/// Whether the error's type or code holds one of `marks`. Compatible servers give an HTTP status as the code.
bool has_code(const Json& body, std::initializer_list<std::string_view> marks) {
  const Json& error = error_object(body);
  const std::string codes = concat(text_member(error, "type"), ' ', dump_json(member(error, "code")), ' ',
                                   text_member(member(error, "details"), "error_code"), ' ');
  return std::ranges::any_of(marks, [&](std::string_view mark) { return codes.find(mark) != std::string::npos; });
}

bool is_quota_error(const Json& body) {
  return has_code(body, {"insufficient_quota", "credit_balance", "usage_limit", "spend_limit", "billing"});
}

}  // namespace

Kind kind_of_error(const Json& body, bool after_output) {
  if (is_quota_error(body)) return Kind::quota;
  // First, since a rate limit's code can come with the type of an invalid request.
  if (has_code(body, {"rate_limit", "slow_down", "overloaded", " 429 ", " 503 "}))
    return after_output ? Kind::interrupted : Kind::unavailable;
  return has_code(body, {"invalid_", "context_length", "too_large", "image", "policy", " 400 "}) ? Kind::rejected
                                                                                                 : Kind::interrupted;
}

const Wire& Service::wire() const {
  return api == Api::chat ? chat_wire : api == Api::responses ? responses_wire : messages_wire;
}

HttpRequest Service::request(std::string method, std::string_view path, const std::stop_token& stop) const {
  HttpRequest made{.method = std::move(method),
                   .url = concat(base_url, path),
                   .headers = headers,
                   .timeout = timeout,
                   .stop = stop,
                   .retries = retries};
  if (made.method == "POST") made.headers.emplace_back("Content-Type", "application/json");
  made.is_final = [](const HttpResponse& response) { return is_quota_error(typed_value(response.body, {})); };
  return made;
}

HttpResponse Service::send(const HttpRequest& request) const {
  HttpResponse response;
  try {
    response = http.send(request);
  } catch (const HttpError& error) {
    const bool misconfigured = error.kind == HttpError::Kind::bad_request || error.kind == HttpError::Kind::certificate;
    fail(misconfigured ? Kind::not_configured : error.sent ? Kind::interrupted : Kind::unavailable, error.what());
  }
  if (response.ok()) return response;
  const Json body = typed_value(response.body, {});
  const std::string said = error_in(body);
  const std::string id = response.header(api == Api::messages ? "request-id" : "x-request-id");
  const bool may_pass =
      response.status == 408 || response.status == 409 || response.status == 429 || response.status >= 500;
  fail(response.status == 402 || is_quota_error(body) ? Kind::quota
       : may_pass                                     ? Kind::unavailable
                                                      : Kind::rejected,
       concat("HTTP ", response.status, id.empty() ? "" : concat(" (request ", id, ')'), ": ",
              said.empty() ? response.body : said),
       response.status);
}

std::string Service::error_in(const Json& body) const {
  const Json& error = error_object(body);
  if (error.is_null()) return {};
  const std::string message = error.is_string() ? from_json<std::string>(error) : text_member(error, "message");
  return redacted(message.empty() ? dump_json(error) : message);
}

std::string Service::redacted(std::string_view text) const {
  return one_line(key.empty() ? std::string(text) : boost::replace_all_copy(std::string(text), key, "[key]"), 1000);
}

void Service::fail(Kind kind, std::string_view problem, int status) const {
  ModelError error(kind, concat(name, ": ", redacted(problem)));
  error.status = status;
  throw ModelError(error);
}

ResolvedProvider resolve_provider(const Config& config, const std::string& name) {
  const auto refuse = [&](const std::string& problem) { throw ModelError(Kind::not_configured, problem); };
  if (name.empty())
    refuse(
        "no model is configured; set STEPGRAPH_MODEL, or `model` in the configuration, to provider:model, such as "
        "ollama:llama3.2");
  const std::string provider = name.substr(0, name.find(':'));
  if (provider.size() + 1 >= name.size()) refuse(concat(quote(name), " is neither a tier nor provider:model"));

  const auto known = std::ranges::find(built_in, provider, &BuiltIn::name);
  const auto configured = config.settings().providers.find(provider);
  const Provider own = configured == config.settings().providers.end() ? Provider{} : configured->second;
  if (known == built_in.end() && own.base_url.empty()) {
    refuse(concat("the provider ", quote(provider),
                  " is unknown; use openai, openai-chat, anthropic, gemini, ollama or llamacpp, or give it a base_url "
                  "under `providers`"));
  }
  const BuiltIn defaults = known != built_in.end() ? *known : BuiltIn{"", Api::chat, "", "", "", false};
  const Environment& environment = config.environment();
  std::string base_url = !own.base_url.empty()
                             ? own.base_url
                             : environment.get(std::string(defaults.url_env)).value_or(std::string(defaults.base_url));
  while (base_url.ends_with('/')) base_url.pop_back();

  const Profile& profile = config.settings().defaults;
  const std::string key_env = own.key_env.empty() ? std::string(defaults.key_env) : own.key_env;
  Service service{name,
                  own.api.value_or(defaults.api),
                  base_url,
                  environment.get(key_env).value_or(""),
                  {},
                  config.http(),
                  std::chrono::duration_cast<Duration>(std::chrono::duration<double>(profile.timeout_seconds)),
                  profile.retries};
  bool bearer = service.api != Api::messages;
  if (service.key.empty() && key_env == "ANTHROPIC_API_KEY") {
    service.key = environment.get("ANTHROPIC_AUTH_TOKEN").value_or("");
    bearer = true;
  }
  if (service.key.empty() && (!own.key_env.empty() || (defaults.needs_key && base_url == defaults.base_url))) {
    refuse(concat(name, " needs a key; set ", key_env, " in the environment or in .env"));
  }
  if (!service.key.empty())
    service.headers.emplace_back(bearer ? "Authorization" : "x-api-key",
                                 bearer ? "Bearer " + service.key : service.key);
  // The newer version refuses any temperature, and adds nothing that is used here.
  if (service.api == Api::messages) service.headers.emplace_back("anthropic-version", "2023-06-01");
  const bool is_openai = defaults.key_env == "OPENAI_API_KEY";
  if (is_openai) {
    service.headers.emplace_back("OpenAI-Organization", environment.get("OPENAI_ORG_ID").value_or(""));
    service.headers.emplace_back("OpenAI-Project", environment.get("OPENAI_PROJECT_ID").value_or(""));
  }
  return {std::move(service),
          is_openai && (base_url == defaults.base_url || is_hosted_by_openai(name.substr(provider.size() + 1)))};
}

}  // namespace stepgraph::detail
