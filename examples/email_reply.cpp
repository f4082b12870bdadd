// One model call inside an application: drafts a reply to the e-mail in a file.
//   example-email_reply email.txt

#include <iostream>
#include <stepgraph/config.hpp>
#include <stepgraph/text_file.hpp>
namespace sg = stepgraph;

struct Reply {
  std::string subject;
  std::string body;
  bool needs_a_person = false;
};
BOOST_DESCRIBE_STRUCT(Reply, (), (subject, body, needs_a_person))

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("name the file that holds the e-mail");
  const auto reply = sg::Config::load().model()->ask<Reply>(
      {.system = "Draft a short, polite reply for a tea shop. Promise no refund: a person decides those.",
       .messages = {sg::user(sg::read_text_file(argv[1]))}});
  std::cout << "Subject: " << reply.subject << "\n\n"
            << reply.body << (reply.needs_a_person ? "\n\n[Check before sending]\n" : "\n");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
