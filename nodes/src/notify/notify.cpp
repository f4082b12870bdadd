#include <fstream>
#include <mutex>

#include "channels.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using Step = std::function<void(const Sending&)>;

const NotifierSettings& settings_of(const Config& config, const std::string& name) {
  const auto found = config.settings().notifiers.find(name);
  if (found == config.settings().notifiers.end())
    throw Error(Errc::invalid_input, concat("the configuration has no notifier ", quote(name)));
  return found->second;
}

void append_to_file(const std::filesystem::path& file, const Notice& notice) {
  static std::mutex writing;
  const std::lock_guard lock(writing);
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::ofstream stream(file, std::ios::binary | std::ios::app);
  if (!stream) throw NotDone(concat("cannot write ", file.string(), ": ", std::generic_category().message(errno)));
  if (!(stream << concat(notice.title, "\n\n", notice.text, "\n\n") << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
}

/// One step for each message that the notice takes.
std::vector<Step> steps_for(const NotifierSettings& notifier, const Notice& notice) {
  if (notifier.kind == Channel::file)
    return {[&](const Sending& sending) { append_to_file(sending.notifier.path, notice); }};
  if (notifier.kind == Channel::email) return {[&](const Sending& sending) { send_mail(sending, notice); }};
  std::vector<Step> steps;
  for (Json& message : webhook_messages(notifier.kind.value_or(Channel::webhook), notice)) {
    // Slack takes one message a second.
    const Duration pause = std::chrono::seconds(notifier.kind == Channel::slack && !steps.empty() ? 1 : 0);
    steps.emplace_back([message = std::move(message), pause](const Sending& sending) {
      if (!sleep_unless_stopped(pause, sending.stop)) throw NotDone("stopped before it was sent");
      post_message(sending, message);
    });
  }
  return steps;
}

void take(const Step& step, const Sending& sending, const std::string& name) {
  try {
    step(sending);
  } catch (const NotDone& refusal) {
    throw NotDone(concat("the notifier ", quote(name), " sent nothing: ", refusal.what()));
  }
}

}  // namespace

std::string detail::secret_from(const Config& config, const std::string& variable) {
  const std::optional<std::string> secret = config.environment().get(variable);
  if (!secret) throw NotDone(concat("set the variable ", variable));
  return *secret;
}

void check_notifier(const Config& config, const std::string& name) {
  const NotifierSettings& notifier = settings_of(config, name);
  for (const std::string& variable : {notifier.url_env, notifier.password_env}) {
    if (!variable.empty() && !config.environment().get(variable))
      throw Error(Errc::invalid_input, concat("the notifier ", quote(name), " needs the variable ", variable));
  }
}

void notify(const Config& config, const Delivery& delivery, Context& context) {
  const NotifierSettings& notifier = settings_of(config, delivery.notifier);
  if (context.is_rehearsal()) return;  // Before it needs any key.
  for (int part = 0; const Step& step : steps_for(notifier, delivery.notice)) {
    context.once(concat("notify ", delivery.notifier, ", message ", ++part), [&](std::string_view key) {
      take(step, {config, notifier, key, context.stop_token()}, delivery.notifier);
    });
  }
}

void notify(const Config& config, const Delivery& delivery, std::string_view key, const std::stop_token& stop) {
  const NotifierSettings& notifier = settings_of(config, delivery.notifier);
  for (const Step& step : steps_for(notifier, delivery.notice))
    take(step, {config, notifier, key, stop}, delivery.notifier);
}

}  // namespace stepgraph
