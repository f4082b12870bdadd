// One call for each file, side by side. After a crash, `resume` asks only about the files that are left.
//   example-folder_summaries run summaries --folder help

#include <stepgraph/host.hpp>
#include <stepgraph/text_file.hpp>
namespace sg = stepgraph;
namespace fs = std::filesystem;

struct Summaries {
  fs::path folder;
  sg::Merge<std::string, std::string> by_file;
};
BOOST_DESCRIBE_STRUCT(Summaries, (), (folder, by_file))

auto summaries(const sg::Config& config) {
  auto each_file = [](const Summaries& state) {
    sg::Targets sends;
    for (const fs::path& file : fs::directory_iterator(state.folder)) {
      if (file.extension() == ".md" || file.extension() == ".txt") sends.push_back(sg::Send("summarize", file));
    }
    return sends;
  };
  auto summarize = [model = config.model("cheap")](const fs::path& file, sg::Context& ctx) {
    const auto reply = model->chat(
        ctx, {.system = "Summarise this in one sentence.", .messages = {sg::user(sg::read_text_file(file))}});
    return sg::update(&Summaries::by_file, {{file.filename().string(), reply.text}});
  };
  return sg::StateGraph<Summaries>("summaries")
      .add_input(&Summaries::folder)
      .add_node("summarize", summarize)
      .add_conditional_edges(sg::START, each_file, {"summarize"});
}

int main(int argc, char** argv) { return sg::Host().add(summaries, {.run = {.max_concurrency = 4}}).main(argc, argv); }
