#include "render.hpp"

#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::host {
namespace {

std::string describe_money(double amount) { return dump_json(std::round(amount * 1e6) / 1e6); }

std::string describe_budget(const Json& json) {
  const auto budget = from_json<Budget>(json);
  return concat(budget.money ? describe_money(*budget.money) : "", budget.money && budget.tokens ? " and " : "",
                budget.tokens ? concat(*budget.tokens, " tokens") : "");
}

std::string describe_effects(const Request& request) {
  std::vector<std::string> names;
  for (const DoneEffect& effect : request.effects) names.push_back(quote(effect.name));
  return names.empty() ? ""
                       : one_line(concat("; it has already done ", join(names), ", which stands and is not repeated"));
}

std::string render_usage(const std::map<std::string, Usage>& by_node) {
  TextRows rows{{"NODE", "CALLS", "TOKENS IN", "CACHED", "TOKENS OUT", "COST", ""}};
  const auto add = [&](const std::string& name, const Usage& usage) {
    const std::optional<double> cost = usage.cost();
    rows.push_back({name, std::to_string(usage.calls), std::to_string(usage.input_tokens),
                    std::to_string(usage.cached_tokens), std::to_string(usage.output_tokens),
                    cost ? describe_money(*cost) : "unknown", usage.estimated_calls > 0 ? "at most" : ""});
  };
  for (const auto& [node, usage] : by_node) add(node, usage);
  if (by_node.size() > 1) add("in all", total(by_node));
  return format_table(std::move(rows), "  ");
}

std::string render_request(const Invocation& invocation, const Request& request) {
  std::string text = concat("\nRequest ", request.id, ": ", describe_request(request), '\n');
  if (!request.shown.is_null()) text += render_values(request.shown, "    ");
  if (request.kind == RequestKind::wait) {
    return text + concat("  To look again, after ", format_time(request.expires_at.value_or(Time{})), ":\n  ",
                         invocation.command_line("resume", {request.thread}), '\n');
  }
  if (request.expires_at) text += concat("  It expires at ", format_time(*request.expires_at), ".\n");
  const auto suggest = [&](std::string_view command, const std::vector<std::string>& operands) {
    text += concat("  ", invocation.command_line(command, operands), '\n');
  };
  if (request.kind == RequestKind::in_doubt) {
    const bool has_result = request.answer_schema.is_object() && !request.answer_schema.get_object().empty();
    suggest("answer", {request.id, has_result ? R"({"done": true, "result": RESULT})" : "done"});
    suggest("answer", {request.id, "not_done"});
    return text;
  }
  if (request.kind == RequestKind::question) {
    suggest("answer", {request.id, "ANSWER"});
  } else {
    suggest("approve", {request.id});
  }
  suggest("reject", {request.id});
  return text;
}

}  // namespace

std::string render_values(const Json& values, const std::string& indent) {
  if (!values.is_object()) return concat(indent, one_line(as_text(values)), '\n');
  std::string text;
  for (const auto& [key, value] : values.get_object()) {
    text += concat(indent, one_line(key), ':');
    if (value.is_object() && !value.get_object().empty()) {
      text += '\n' + render_values(value, indent + "  ");
    } else if (value.is_array() && dump_json(value).size() > 80) {
      text += '\n';
      for (const Json& item : value.get_array()) text += concat(indent, "  - ", one_line(as_text(item)), '\n');
    } else {
      text += concat(' ', one_line(as_text(value)), '\n');
    }
  }
  return text;
}

std::string format_time(Time time) { return format_instant({std::chrono::floor<std::chrono::seconds>(time)}); }

bool is_for_a_send(const Request& request) {
  return request.task.find('#', request.task.rfind('/') + 1) != std::string::npos && !request.shown.is_null();
}

std::string describe_request(const Request& request) {
  const std::string node = quote(request.node);
  const std::string input = is_for_a_send(request) ? " for " + one_line(as_text(request.shown), 200) : "";
  switch (request.kind) {
    case RequestKind::approval: return concat(node, " needs approval", input, describe_effects(request));
    case RequestKind::before: return concat("paused before ", node, input, describe_effects(request));
    case RequestKind::after: return "paused after " + node;
    case RequestKind::question: return concat(node, " asks: ", one_line(as_text(request.question)));
    case RequestKind::wait: return concat(node, " waits for ", one_line(as_text(request.question)));
    case RequestKind::budget:
      return concat("the next call of ", node, " could break the budget of ",
                    describe_budget(request.question.at("budget")), "; approval raises it to ",
                    describe_budget(request.question.at("raise_to")));
    case RequestKind::in_doubt: break;
  }
  const JsonObject& doubt = request.question.as_object();
  const std::string cause = concat(" (", as_text(doubt.at("cause")), ')');
  if (doubt.contains("effect")) {
    return one_line(concat("did the effect ", dump_json(doubt.at("effect")), " of ", node, ", with key ",
                           as_text(doubt.at("key")), ", happen?", cause));
  }
  return one_line(concat("did ", node, " run to its end?", cause, describe_effects(request),
                         "; \"done\" skips it and its writes, and \"not_done\" runs it again"));
}

std::string describe_decision(const Request& request) {
  return one_line(concat(request.decided_at ? format_time(*request.decided_at) + ' ' : "", name_of(request.status),
                         request.by.empty() ? "" : " by ", request.by, ": request ", request.id, ", ",
                         describe_request(request), " (checkpoint ", request.checkpoint, ')',
                         request.answer.is_null() ? "" : " with " + dump_json(request.answer),
                         request.comment.empty() ? "" : "; " + quote(request.comment)));
}

void print_thread(const Invocation& invocation, const detail::HostedGraph* hosted, const Result<Json>& thread,
                  const std::optional<std::vector<Request>>& decided) {
  JsonObject json{{"thread", thread.thread},      {"status", name_of(thread.status)},
                  {"next", to_json(thread.next)}, {"requests", to_json(thread.requests)},
                  {"values", thread.values},      {"checkpoint", thread.checkpoint}};
  if (!thread.error.empty()) json["error"] = thread.error;
  if (!thread.unfired_joins.empty()) json["unfired_joins"] = to_json(thread.unfired_joins);
  if (!thread.usage.empty()) json["usage"] = to_json(thread.usage);
  if (!thread.partial.empty()) json["partial"] = to_json(thread.partial);
  if (decided) json["decisions"] = to_json(*decided);

  invocation.print(json, [&] {
    std::string text =
        hosted != nullptr && hosted->summary ? hosted->summary(thread.values) : render_values(thread.values, "");
    text += concat("\nThread ", thread.thread, ": ", name_of(thread.status),
                   thread.next.empty() ? "" : "; next: ", one_line(join(thread.next), 200), '\n');
    if (!thread.error.empty()) text += concat("  ", thread.error, '\n');
    for (const auto& [task, tokens] : thread.partial)
      text += concat("  Partial text of ", quote(task), ": ", one_line(tokens), '\n');
    if (!thread.usage.empty()) text += render_usage(thread.usage);
    for (const UnfiredJoin& waiting : thread.unfired_joins) {
      text += concat("  The join into ", quote(waiting.node), " has not fired: it still lacks ", join(waiting.missing),
                     ".\n");
    }
    for (const Request& request : decided.value_or(std::vector<Request>{}))
      text += concat("  ", describe_decision(request), '\n');
    for (const Request& request : thread.requests) text += render_request(invocation, request);
    if (hosted != nullptr && !hosted->approval_hint.empty() &&
        std::ranges::count(thread.requests, RequestKind::approval, &Request::kind) > 0)
      text += concat("  ", hosted->approval_hint, '\n');
    const bool stopped_short =
        thread.status == Status::failed || thread.status == Status::cancelled || thread.status == Status::paused;
    if (stopped_short && thread.requests.empty())
      text += concat("To go on:\n  ", invocation.command_line("resume", {thread.thread}), '\n');
    return text;
  });
}

}  // namespace stepgraph::host
