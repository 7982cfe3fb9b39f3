#include "server/server.h"

#include <httplib.h>

#include "server/connection.h"
#include "server/guards.h"
#include "server/services.h"

namespace overpaint::server {
namespace {

void send_json(httplib::Response& response, int status, const Json& body) {
  response.status = status;
  // The library compresses a bare "application/json", which for a picture is slow and gains little.
  response.set_content(json_text(body), "application/json; charset=utf-8");
}

void send_error(const httplib::Request& request, httplib::Response& response,
                const ApiError& error) {
  if (error.status == 401) response.set_header("WWW-Authenticate", "Basic realm=\"Overpaint\"");
  if (error.status == 429) response.set_header("Retry-After", "1");
  const Json field = error.field.empty() ? Json() : Json(error.field);
  if (!request.path.starts_with("/v1/")) {
    return send_json(response, error.status,
                     {{"error", "HTTPException"},
                      {"detail", error.detail.empty() ? error.what() : error.detail},
                      {"body", ""},
                      {"errors", error.what()}});
  }
  const char* type = error.status >= 500   ? "server_error"
                     : error.status == 429 ? "rate_limit_error"
                                           : "invalid_request_error";
  send_json(response, error.status == kUnprocessable ? 400 : error.status,
            {{"error",
              {{"message", error.what()}, {"type", type}, {"param", field}, {"code", nullptr}}}});
}

/// Runs `action`, and answers with the error that it throws, if any. Returns true if there was
/// none.
bool reporting_errors(const httplib::Request& request, httplib::Response& response,
                      const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const ApiError& error) {
    send_error(request, response, error);
  } catch (const Cancelled& error) {
    // OpenAI's client would send the job again after a 409 or a 5xx.
    send_error(request, response, {400, error.what()});
  } catch (const InputError& error) {
    send_error(request, response, {kUnprocessable, error.what()});
  } catch (const std::exception& error) {
    send_error(request, response, {500, explain(error)});
  }
  return false;
}

}  // namespace

class Server::Listener {
 public:
  Listener(ServerSettings given, Engine engine)
      : settings(std::move(given)), services(std::move(engine), settings.max_queue) {
    for (const auto routes_of :
         {a1111_job_routes, a1111_list_routes, controlnet_routes, openai_routes})
      std::ranges::move(routes_of(services), std::back_inserter(routes_));
    http_.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          using enum httplib::Server::HandlerResponse;
          return admit(request, response) ? Unhandled : Handled;
        });
    http_.Post(".*", [this](const httplib::Request& request, httplib::Response& response) {
      answer(request, response);
    });
    // The library's own errors, such as for a malformed request, have no body.
    http_.set_error_handler([](const httplib::Request& request, httplib::Response& response) {
      if (response.body.empty())
        send_error(
            request, response,
            {response.status,
             "The request could not be read: send JSON as application/json, or a multipart form."});
    });
    // A waiting job holds its thread, and progress and interrupt need some more.
    http_.new_task_queue = [this] { return new httplib::ThreadPool(settings.max_queue + 32); };
    // The unread body of a refused request must not be taken for the next request.
    http_.set_keep_alive_max_count(1);
    http_.set_keep_alive_timeout(2);
    http_.set_payload_max_length(kMaxBodyBytes);
    http_.set_tcp_nodelay(true);
  }

  ~Listener() {
    services.queue.close();
    http_.stop();
  }

  void listen() {
    int listening = -1;
    // The library's default is SO_REUSEPORT, with which two servers would share the port unawares.
    http_.set_socket_options([&listening](int socket) {
      const int yes = 1;
      setsockopt(listening = socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    const int asked = settings.port;
    if (asked == 0) settings.port = http_.bind_to_any_port(settings.host);
    if (asked == 0 ? settings.port < 0 : !http_.bind_to_port(settings.host, asked))
      throw InputError(
          "Cannot listen on ", settings.host, ", port ", asked,
          ": another program may have that port, or the address is not this machine's.");
    http_.set_socket_options(nullptr);
    // The library lets only five clients connect at once, and the next must retry after a second.
    ::listen(listening, SOMAXCONN);
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    // `stop` does nothing before the server runs.
    while (!http_.is_running()) std::this_thread::yield();
  }

  ServerSettings settings;
  Services services;

 private:
  const Route& route_for(const httplib::Request& request) const {
    bool has_path = false;
    for (const Route& route : routes_) {
      if (route.path == request.path && route.method == request.method) return route;
      has_path = has_path || route.path == request.path;
    }
    throw has_path ? ApiError(405, "Method Not Allowed") : ApiError(404, "Not Found");
  }

  /// Returns true if the request has a body that is to be read. Any other is answered here.
  bool admit(const httplib::Request& request, httplib::Response& response) {
    const bool is_allowed = reporting_errors(request, response, [&] {
      check_headers(request, settings);
      if (route_for(request).is_job) services.queue.require_room();
    });
    if (!is_allowed) return false;
    if (request.method == "POST" && request.has_header("Content-Length")) return true;
    answer(request, response);
    return false;
  }

  void answer(const httplib::Request& request, httplib::Response& response) const {
    Connection connection(request.remote_addr, request.remote_port, settings.port);
    HttpCall call{request.body, {}, {request.params.begin(), request.params.end()}, [&] {
                    return connection.is_closed();
                  }};
    for (const auto& [name, part] : request.files)
      call.parts.push_back({name, make_blob(part.content)});
    reporting_errors(request, response,
                     [&] { send_json(response, 200, route_for(request).answer(call)); });
  }

  Routes routes_;
  httplib::Server http_;
  std::jthread thread_;
};

Server::Server(const ServerSettings& settings, Engine engine, const Request& defaults) {
  if (!is_loopback(settings.host) && settings.token.empty())
    throw InputError("Other machines could reach ", settings.host, ", so a token is needed: set ",
                     kTokenVariable, ".");
  listener_ = std::make_unique<Listener>(settings, std::move(engine));
  set_defaults(defaults);
  listener_->listen();
}

Server::~Server() = default;

std::string Server::url() const {
  const auto& [host, port] = std::tie(listener_->settings.host, listener_->settings.port);
  return str("http://", contains(host, ":") ? "[" + host + "]" : host, ":", port);
}

void Server::set_defaults(const Request& defaults) {
  listener_->services.models.set_defaults(defaults);
}

}  // namespace overpaint::server
