#include <mutex>
#include <set>

#include "../models/image.hpp"
#include "../strict_schema.hpp"
#include "link.hpp"

namespace stepgraph {
namespace {

using namespace detail;

ToolResult read_result(const Json& result) {
  ToolResult read{.is_error = member(result, "isError") == true};
  std::vector<std::string> texts;
  for (const Json& part : list_member(result, "content")) {
    const Json& type = member(part, "type");
    const Json& holder = type == "resource" ? member(part, "resource") : part;
    const std::string media = text_member(part, "mimeType");
    if (member(holder, "text").is_string()) {
      texts.push_back(text_member(holder, "text"));
    } else if (type == "image" && text_member(part, "data").size() > max_image_base64) {
      texts.push_back(concat("[image ", media, ", too large to show]"));
    } else if (type == "image" &&
               (media == "image/png" || media == "image/jpeg" || media == "image/gif" || media == "image/webp")) {
      read.images.push_back(concat("data:", media, ";base64,", text_member(part, "data")));
    } else {
      texts.push_back(concat('[', text_member(part, "type"), ' ', text_member(holder, "mimeType"), ' ',
                             text_member(holder, "uri"), ", not shown]"));
    }
  }
  const Json& structured = member(result, "structuredContent");
  read.text = texts.empty() && !structured.is_null() ? dump_json(structured) : join(texts, "\n");
  return read;
}

/// `name` as models accept it, and unlike any in `taken`.
std::string model_name(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(name, std::not_fn(is_tool_name_character), '_');
  std::string chosen = name.substr(0, max_tool_name);
  for (int number = 2; !taken.insert(chosen).second; ++number)
    chosen = concat(name.substr(0, max_tool_name - 8), '_', number);
  return chosen;
}

}  // namespace

class McpClient::Session {
 public:
  Session(McpServer given, HttpOptions http) : server(std::move(given)), http_(std::move(http)) {}

  std::shared_ptr<Link> link(const std::stop_token& stop, const std::shared_ptr<Link>& broken = {}) {
    const std::lock_guard lock(mutex_);
    if (link_ == broken) link_ = std::make_shared<Link>(server, http_, stop);
    return link_;
  }

  Json request(const std::string& method, const JsonObject& params, const std::stop_token& stop,
               const Json& schema = {}) {
    const std::shared_ptr<Link> current = link(stop);
    try {
      return current->request(method, params, stop, schema);
    } catch (const Disconnected&) {
      if (stop.stop_requested()) throw;
      return link(stop, current)->request(method, params, stop, schema);
    }
  }

  /// By name.
  std::map<std::string, Json> list_tools(const std::stop_token& stop) {
    constexpr int max_pages = 1000;
    std::map<std::string, Json> tools;
    JsonObject params;
    for (int page = 0; page < max_pages; ++page) {
      const Json result = request("tools/list", params, stop);
      for (const Json& tool : list_member(result, "tools")) tools[text_member(tool, "name")] = tool;
      tools.erase("");
      if (!member(result, "nextCursor").is_string()) return tools;
      params["cursor"] = result.at("nextCursor");
    }
    throw McpError("the MCP server's list of tools does not end");
  }

  ToolResult call(const std::string& name, const Json& schema, const Json& arguments, const std::stop_token& stop) {
    return read_result(request("tools/call", {{"name", name}, {"arguments", arguments}}, stop, schema));
  }

  const McpServer server;

 private:
  HttpOptions http_;
  std::mutex mutex_;
  std::shared_ptr<Link> link_;
};

McpClient::McpClient(McpServer server, HttpOptions http) {
  if (server.command.empty() == server.url.empty())
    throw Error(Errc::invalid_input, "an MCP server needs a command or a url, and not both");
  session_ = std::make_shared<Session>(std::move(server), std::move(http));
}

std::vector<Tool> McpClient::tools(const std::stop_token& stop) const {
  const McpServer& server = session_->server;
  std::vector<Tool> tools;
  std::set<std::string> taken;
  for (const auto& [name, listed] : session_->list_tools(stop)) {
    if (member(member(listed, "execution"), "taskSupport") == "required") continue;
    const Json& schema = member(listed, "inputSchema");
    const bool allowed = std::ranges::count(server.allow, name) + std::ranges::count(server.allow, "*") > 0;
    auto call = [session = session_, own_name = name, schema](const Json& arguments, Context& context) {
      return session->call(own_name, schema, arguments, context.stop_token());
    };
    Tool& tool = tools.emplace_back();
    tool.spec = {model_name(server.prefix + name, taken), text_member(listed, "description"), with_plain_root(schema)};
    tool.options = {.requires_approval = !allowed, .in_rehearsal = server.in_rehearsal};
    tool.call = std::move(call);
  }
  return tools;
}

ToolResult McpClient::call(const std::string& name, const Json& arguments, const std::stop_token& stop) const {
  // Only the newer era over HTTP needs the tool's schema, for its headers.
  const bool needs_schema = !session_->server.url.empty() && session_->link(stop)->is_modern();
  return session_->call(name, needs_schema ? member(session_->list_tools(stop)[name], "inputSchema") : Json(),
                        arguments, stop);
}

std::string McpClient::protocol_version(const std::stop_token& stop) const { return session_->link(stop)->version(); }

}  // namespace stepgraph
