#pragma once

#include <stepgraph/mcp.hpp>
#include <stepgraph/model.hpp>

namespace stepgraph {

enum class Api { responses, chat, messages };
BOOST_DESCRIBE_ENUM(Api, responses, chat, messages)

/// A server that speaks one of the three wire formats. What is left out comes from the built-in provider of that name.
struct Provider {
  std::optional<Api> api{};
  std::string base_url{};
  std::string key_env{};
};
BOOST_DESCRIBE_STRUCT(Provider, (), (api, base_url, key_env))

enum class LogLevel { debug, info, warning, error, off };
BOOST_DESCRIBE_ENUM(LogLevel, debug, info, warning, error, off)

struct Profile {
  std::string model{};                         ///< "provider:model".
  std::map<std::string, std::string> tiers{};  ///< Such as `cheap` and `strong`.
  int max_tokens = 4096;
  std::optional<double> temperature{};
  std::string effort{};  ///< Of reasoning, in the provider's words.
  bool prompt_caching = true;
  int max_turns = 25;
  double timeout_seconds = 600;
  int retries = 2;
  Budget budget{};
  LogLevel log_level = LogLevel::warning;
  std::filesystem::path log_file{};  ///< Standard error if empty.
  std::filesystem::path record{};    ///< Where to record every call, for "replay:FILE".
};
BOOST_DESCRIBE_STRUCT(Profile, (),
                      (model, tiers, max_tokens, temperature, effort, prompt_caching, max_turns, timeout_seconds,
                       retries, budget, log_level, log_file, record))

enum class Channel { slack, wecom, email, webhook, file };
BOOST_DESCRIBE_ENUM(Channel, slack, wecom, email, webhook, file)

struct NotifierSettings {
  std::optional<Channel> kind{};
  std::string url{};      ///< Of a webhook that is no secret, or of a mail server: `smtp://host:587`, `smtps://host`.
  std::string url_env{};  ///< The variable that holds a webhook's URL.
  std::string from{};
  std::vector<std::string> to{};
  std::string user{};
  std::string password_env{};
  std::filesystem::path path{};
};
BOOST_DESCRIBE_STRUCT(NotifierSettings, (), (kind, url, url_env, from, to, user, password_env, path))

/// URLs that a graph's input may name through the server, and that a download may be redirected to.
struct ListedUrl {
  std::string prefix{};
  std::string key_env{};  ///< The variable that holds their bearer token.
};
BOOST_DESCRIBE_STRUCT(ListedUrl, (), (prefix, key_env))

/// Each may do all that the one before it may.
enum class KeyRole { viewer, approver, admin };
BOOST_DESCRIBE_ENUM(KeyRole, viewer, approver, admin)

struct NamedKey {
  std::string name{};
  KeyRole role = KeyRole::viewer;
  std::string key_env{};
};
BOOST_DESCRIBE_STRUCT(NamedKey, (), (name, role, key_env))

/// docs/server.md describes them.
struct ServeSettings {
  std::string host = "127.0.0.1";
  std::size_t port = 8123;
  std::string public_url{};
  std::vector<NamedKey> keys{};
  std::vector<std::filesystem::path> folders{};
  std::optional<std::vector<std::string>> notify{};  ///< Every notifier, if it is left out.
  std::size_t workers = 1024;
  std::size_t max_connections = 4096;
  std::size_t max_queue = 100'000;
  std::size_t max_body_mb = 16;
  std::uint32_t drain_seconds = 30;
};
BOOST_DESCRIBE_STRUCT(ServeSettings, (),
                      (host, port, public_url, keys, folders, notify, workers, max_connections, max_queue, max_body_mb,
                       drain_seconds))

struct ScheduledRun {
  std::string graph{};
  std::string when{};
  Json input{};  ///< Each scalar as it was typed.
};
BOOST_DESCRIBE_STRUCT(ScheduledRun, (), (graph, when, input))

/// The configuration file. docs/configuration.md describes it.
struct Settings {
  std::string db{};                      ///< A SQLite file or a PostgreSQL URL.
  std::map<std::string, Json> input{};   ///< Default input for every graph that has the field.
  std::map<std::string, Json> graphs{};  ///< Default input by graph, each scalar as it was typed.
  std::map<std::string, Provider> providers{};
  std::map<std::string, Price> prices{};
  std::map<std::string, McpServer> mcp{};
  std::map<std::string, NotifierSettings> notifiers{};
  std::vector<ListedUrl> urls{};
  ServeSettings serve{};
  std::map<std::string, ScheduledRun> schedules{};
  std::filesystem::path ca_file{};
  Profile defaults{};  ///< Once loaded, with the chosen profile laid over it.
  std::map<std::string, Profile> profiles{};
  std::string profile{};
};
BOOST_DESCRIBE_STRUCT(Settings, (),
                      (db, input, graphs, providers, prices, mcp, notifiers, urls, serve, schedules, ca_file, defaults,
                       profiles, profile))

/// Settings, and the models and servers that they name. Cheap to copy.
class Config {
 public:
  explicit Config(Settings settings = {}, HttpOptions http = {}, std::filesystem::path folder = {});

  /// Reads a YAML file, and the `.env` beside it. With no file: only the `.env` of the current folder.
  /// The profile is `profile`, else `STEPGRAPH_PROFILE`, else the file's own choice, else "development".
  /// Throws `Errc::invalid_input`, naming the file and the key.
  [[nodiscard]] static Config load(const std::filesystem::path& file = {}, const std::string& profile = {});

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const Environment& environment() const { return http_options_.environment; }
  [[nodiscard]] const HttpClient& http() const { return http_; }

  /// Gives the whole process's log the profile's `log_level` and `log_file`. `Host` does so.
  void use_log() const;

  /// Whether there is a default model, from the profile or `STEPGRAPH_MODEL`.
  [[nodiscard]] bool has_model() const { return !default_model().empty(); }
  /// A model by "provider:model" or by tier, or else the default one; so is `cheap` or `strong` unless it is set.
  /// One that is not fully configured throws `ModelError` when it is called, saying what to set.
  [[nodiscard]] SharedModel model(const std::string& name = {}) const;
  /// Throws `Errc::invalid_input` if the settings have no such server.
  [[nodiscard]] McpClient mcp(const std::string& name) const;

 private:
  [[nodiscard]] std::string default_model() const;

  Settings settings_;
  HttpOptions http_options_;
  HttpClient http_;
  std::filesystem::path folder_;
};

}  // namespace stepgraph
