#include <cstring>
#include <stepgraph/detail/log.hpp>
#include <stepgraph/location.hpp>
#include <stepgraph/testing.hpp>

#include "models/remote_model.hpp"

namespace stepgraph {
namespace {

void require(bool holds, std::string_view key, std::string_view rule) {
  if (!holds) throw Error(Errc::invalid_input, concat(key, " must be ", rule));
}

bool is_mail_address(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c < 0x7f && std::strchr("<>,;\"", c) == nullptr; };
  return std::ranges::count(text, '@') == 1 && std::ranges::all_of(text, is_plain);
}

void check_notifier(const std::string& what, const NotifierSettings& notifier) {
  require(notifier.kind.has_value(), what, "given a kind: slack, wecom, email, webhook or file");
  if (notifier.kind == Channel::file) return require(!notifier.path.empty(), what, "given a path");
  if (notifier.kind != Channel::email)
    return require(notifier.url.empty() != notifier.url_env.empty(), what, "given a url_env or a url, not both");
  const bool is_smtp = notifier.url.starts_with("smtp://") || notifier.url.starts_with("smtps://");
  require(is_smtp && notifier.url.find('@') == std::string::npos, what,
          "given a url like smtp://host:587 or smtps://host");
  require(is_mail_address(notifier.from) && !notifier.to.empty() && std::ranges::all_of(notifier.to, is_mail_address),
          what, "given `from` and `to` as bare addresses, like shop@example.com");
  require(notifier.user.empty() == notifier.password_env.empty(), what, "given both user and password_env, or neither");
}

void check(const Settings& settings) {
  for (const auto& [name, notifier] : settings.notifiers) check_notifier("the notifier " + name, notifier);
  for (const ListedUrl& listed : settings.urls)
    require(Location(listed.prefix).is_url(), "each prefix under `urls`", "an http or https URL");
  const ServeSettings& serve = settings.serve;
  require(serve.workers >= 1 && serve.max_connections >= 1 && serve.max_queue >= 1, "each limit under `serve`",
          "at least 1");
  require(serve.max_body_mb >= 1 && serve.max_body_mb <= 1024, "max_body_mb", "from 1 to 1024");
  require(serve.public_url.empty() || (Location(serve.public_url).is_url() && !serve.public_url.ends_with('/')),
          "public_url", "like https://shop.example.com, with no final slash");
  const Profile& profile = settings.defaults;
  require(profile.max_tokens >= 1, "max_tokens", "at least 1");
  require(profile.max_turns >= 1, "max_turns", "at least 1");
  require(profile.retries >= 0, "retries", "at least 0");
  require(profile.timeout_seconds > 0 && profile.timeout_seconds <= 1e7, "timeout_seconds",
          "above 0 and at most 10000000");
  require(profile.budget.money.value_or(0) >= 0 && profile.budget.tokens.value_or(0) >= 0, "budget", "at least 0");
  for (const auto& [name, price] : settings.prices) {
    const bool whole = price.input >= 0.0 && price.output >= 0.0 && price.cached_input.value_or(0) >= 0 &&
                       price.cache_write.value_or(0) >= 0;
    require(whole, "the price of " + name, "given for both input and output, and not negative");
  }
  for (const auto& [name, server] : settings.mcp)
    require(server.command.empty() != server.url.empty(), "the MCP server " + name,
            "given a command or a url, not both");
}

HttpOptions with_ca_file(HttpOptions http, const Settings& settings) {
  if (!settings.ca_file.empty()) http.ca_file = settings.ca_file;
  return http;
}

}  // namespace

Config::Config(Settings settings, HttpOptions http, std::filesystem::path folder)
    : settings_(std::move(settings)),
      http_options_(with_ca_file(std::move(http), settings_)),
      http_(http_options_),
      folder_(std::move(folder)) {
  check(settings_);
}

void Config::use_log() const { detail::set_log(settings_.defaults.log_level, settings_.defaults.log_file); }

std::string Config::default_model() const {
  return settings_.defaults.model.empty() ? environment().get("STEPGRAPH_MODEL").value_or("")
                                          : settings_.defaults.model;
}

SharedModel Config::model(const std::string& name) const {
  const Profile& profile = settings_.defaults;
  const auto resolve = [&](const std::string& alias) {
    return profile.tiers.contains(alias) ? profile.tiers.at(alias) : alias;
  };
  std::string full = resolve(name);
  if (full.empty() || full == "cheap" || full == "strong") full = resolve(default_model());

  const auto price = settings_.prices.find(full);
  const ModelSettings chosen{full,
                             profile.max_tokens,
                             profile.temperature,
                             profile.max_turns,
                             price == settings_.prices.end() ? Price{} : price->second,
                             profile.budget};
  if (constexpr std::string_view replay = "replay:"; full.starts_with(replay))
    return replaying_model(folder_ / full.substr(replay.size()), chosen);
  SharedModel remote = detail::remote_model(*this, chosen);
  return profile.record.empty() ? remote : recording_model(std::move(remote), profile.record);
}

McpClient Config::mcp(const std::string& name) const {
  const auto server = settings_.mcp.find(name);
  if (server == settings_.mcp.end())
    throw Error(Errc::invalid_input, concat("the configuration has no server ", quote(name), " under `mcp`"));
  return McpClient(server->second, http_options_);
}

}  // namespace stepgraph
