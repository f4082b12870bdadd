#include <boost/algorithm/string/replace.hpp>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/typed_text.hpp>

#include "channels.hpp"

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t slack_bytes = 4000;
constexpr std::size_t wecom_bytes = 2048;
/// Half of what a WeCom robot may send in a minute.
constexpr std::size_t max_messages = 10;
constexpr int max_attempts = 3;

std::string escape_for_slack(std::string text) {
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "<", "&lt;");
  boost::replace_all(text, ">", "&gt;");
  return text;
}

/// WeCom reads `<@user>` and `<a href>` in plain text, and has no escape.
std::string escape_for_wecom(const std::string& text) { return boost::replace_all_copy(text, "<", "＜"); }

std::vector<std::string> in_parts(const std::string& text, std::size_t max_bytes) {
  constexpr std::size_t room_for_a_mark = 24;
  const std::vector<std::string_view> pieces = split_text(text, max_bytes - room_for_a_mark);
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < std::min(pieces.size(), max_messages); ++index) {
    const bool cut_short = index + 1 == max_messages && pieces.size() > max_messages;
    parts.push_back(concat(pieces.size() > 1 ? concat('(', index + 1, '/', pieces.size(), ")\n") : "", pieces[index],
                           cut_short ? "[…]" : ""));
  }
  return parts;
}

/// WeCom reports its failures under status 200.
std::int64_t wecom_code(const HttpResponse& response) {
  const Json reply = typed_value(response.body, {});
  if (!member(reply, "errcode").is_int64()) throw std::runtime_error("the reply is not WeCom's: it has no errcode");
  return reply.at("errcode").get_int64();
}

HttpResponse post(const Sending& sending, const Json& message) {
  const NotifierSettings& notifier = sending.notifier;
  try {
    return sending.config.http().send(
        {.url = notifier.url_env.empty() ? notifier.url : secret_from(sending.config, notifier.url_env),
         .headers = {{"Content-Type", "application/json"}, {"Idempotency-Key", std::string(sending.key)}},
         .body = dump_json(message),
         .timeout = 30s,
         .max_response_bytes = 1U << 20U,
         .stop = sending.stop});
  } catch (const HttpError& error) {
    if (error.sent) throw;
    throw NotDone(error.what());
  }
}

}  // namespace

std::vector<Json> webhook_messages(Channel channel, const Notice& notice) {
  if (channel == Channel::webhook)
    return {Json(JsonObject{{"title", valid_utf8(notice.title)}, {"text", valid_utf8(notice.text)}})};
  const std::string text = valid_utf8(concat(notice.title, "\n\n", notice.text));
  std::vector<Json> messages;
  if (channel == Channel::slack) {
    for (const std::string& part : in_parts(escape_for_slack(text), slack_bytes))
      messages.emplace_back(
          JsonObject{{"text", part}, {"mrkdwn", false}, {"unfurl_links", false}, {"unfurl_media", false}});
  } else {
    for (const std::string& part : in_parts(escape_for_wecom(text), wecom_bytes))
      messages.emplace_back(JsonObject{{"msgtype", "text"}, {"text", JsonObject{{"content", part}}}});
  }
  return messages;
}

void post_message(const Sending& sending, const Json& message) {
  constexpr std::int64_t wecom_busy = -1;
  constexpr std::int64_t wecom_rate_limit = 45009;
  for (int attempt = 1;; ++attempt) {
    const HttpResponse response = post(sending, message);
    const std::int64_t code = response.ok() && sending.notifier.kind == Channel::wecom ? wecom_code(response) : 0;
    if (response.ok() && code == 0) return;
    // The body is left out, since a server may echo its secret URL there.
    const std::string problem =
        code != 0 ? concat("WeCom answered errcode ", code) : concat("the server answered status ", response.status);
    // A gateway that gave up cannot tell whether the service went on.
    if (response.status == 502 || response.status == 504) throw std::runtime_error(problem);

    const bool may_pass =
        response.status == 429 || response.status == 503 || code == wecom_busy || code == wecom_rate_limit;
    const Json advised = typed_value(response.header("Retry-After"), {});
    const std::int64_t seconds = advised.is_int64() ? advised.get_int64() : code == wecom_rate_limit ? 30 : attempt;
    if (!may_pass || attempt == max_attempts || seconds > 60 ||
        !sending.config.http().sleep(std::chrono::seconds(std::max<std::int64_t>(seconds, 0)), sending.stop))
      throw NotDone(problem);
  }
}

}  // namespace stepgraph::detail
