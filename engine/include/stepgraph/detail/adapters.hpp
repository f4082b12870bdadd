#pragma once

#include <boost/callable_traits/args.hpp>
#include <stepgraph/detail/spec.hpp>

// Turns a user's typed functions into the untyped ones of a `GraphSpec`.

namespace stepgraph::detail {

template <class Fn, class Input>
concept NodeOf = std::invocable<const Fn&, const Input&> || std::invocable<const Fn&, const Input&, Context&>;

/// What a node reads: the state, unless its first parameter names a `Send` payload.
template <class Fn, class S>
struct NodeInput {
  using type = std::remove_cvref_t<std::tuple_element_t<0, boost::callable_traits::args_t<Fn>>>;
};
template <class Fn, class S>
  requires NodeOf<Fn, S>
struct NodeInput<Fn, S> : std::type_identity<S> {};

template <class Fn, class Input>
auto call_node(const Fn& fn, const Input& input, [[maybe_unused]] Context& context) {
  if constexpr (std::invocable<const Fn&, const Input&, Context&>) {
    return fn(input, context);
  } else {
    return fn(input);
  }
}

template <class S>
void deliver(Update<S>&& update, Output& output) {
  move_writes(std::move(update).release(), output.writes);
}
template <class S>
void deliver(Command<S>&& command, Output& output) {
  deliver(std::move(command.update), output);
  output.go_to = std::move(command.go_to);
  output.to_parent = command.to_parent;
}

template <class S, class Fn>
void set_body(NodeSpec& node, Fn fn) {
  using Input = typename NodeInput<Fn, S>::type;
  static_assert(NodeOf<Fn, Input>,
                "a node takes (const State&) or (const State&, Context&), and cannot be a mutable lambda");
  using Returned = decltype(call_node(fn, std::declval<const Input&>(), std::declval<Context&>()));
  constexpr bool writes = std::is_same_v<Returned, Update<S>> || std::is_same_v<Returned, Command<S>>;
  static_assert(writes || std::is_void_v<Returned>,
                "a node returns nothing, or an Update or Command of its own graph's state");

  node.input = &value_type<Input>();
  node.returns_commands = std::is_same_v<Returned, Command<S>>;
  node.body = [fn = std::move(fn)](const void* input, Context& context, [[maybe_unused]] Output& output) {
    if constexpr (writes) {
      deliver(call_node(fn, *static_cast<const Input*>(input), context), output);
    } else {
      call_node(fn, *static_cast<const Input*>(input), context);
    }
  };
}

template <class R, class S>
std::function<R(const void*)> on_untyped_state(std::function<R(const S&)> fn) {
  return [fn = std::move(fn)](const void* state) { return fn(*static_cast<const S*>(state)); };
}

template <class S>
NodeSpec node_spec(std::string&& name, NodeOptions<S> options) {
  NodeSpec node{.name = std::move(name),
                .input = &value_type<S>(),
                .requires_approval = options.requires_approval,
                .editable = std::move(options.editable),
                .on_reject = std::move(options.on_reject),
                .expires_after = options.expires_after,
                .safe_to_repeat = options.safe_to_repeat,
                .interrupt_before = options.interrupt_before,
                .interrupt_after = options.interrupt_after,
                .defer = options.defer,
                .destinations = std::move(options.destinations),
                .retry = std::move(options.retry),
                .timeout = options.timeout,
                .cache = options.cache};
  if (options.on_error) {
    node.on_error = [handle = std::move(options.on_error)](const void* state, const Error& error, Output& output) {
      deliver(handle(*static_cast<const S*>(state), error), output);
    };
  }
  if (options.validate_edit) node.validate_edit = on_untyped_state(std::move(options.validate_edit));
  if (options.cache_key) node.cache_key = on_untyped_state(std::move(options.cache_key));
  return node;
}

template <class Choice>
void follow(Choice&& choice, RouteSink& sink) {
  using Plain = std::remove_cvref_t<Choice>;
  if constexpr (std::is_convertible_v<Plain, std::string_view>) {
    sink.go(std::string_view(choice));
  } else if constexpr (std::is_base_of_v<Target, Plain>) {
    if constexpr (std::is_const_v<std::remove_reference_t<Choice>>) {
      sink.go(Target(choice));
    } else {
      sink.go(std::forward<Choice>(choice));
    }
  } else {
    static_assert(requires { std::begin(choice); }, "a router returns a node's name, END, a Send, or a list of them");
    if constexpr (requires { choice.front().payload; }) sink.expect_sends(std::size(choice));
    for (auto& item : choice) follow(std::move(item), sink);
  }
}

}  // namespace stepgraph::detail
