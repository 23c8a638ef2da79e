#include "peers/python.hpp"

#include <omp.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include <league/copy.hpp>

namespace league::bench {

class python_child {
 public:
  // The script lies beside the program. It is told the device, the number of threads, and the processors if threads are
  // bound to them.
  python_child(const char* python, bool is_on_gpu) {
    std::vector<std::string> words{python, program_folder() + "/league_peers/serve.py", is_on_gpu ? "cuda" : "cpu",
                                   std::to_string(omp_get_max_threads())};
    for (int place = 0; omp_get_proc_bind() != omp_proc_bind_false && place < omp_get_num_places(); ++place) {
      std::vector<int> processors(omp_get_place_num_procs(place));
      omp_get_place_proc_ids(place, processors.data());
      for (const int processor : processors) words.push_back(std::to_string(processor));
    }
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

    int ends[2];  // unlike a pipe, a socket can be written after the child has died without raising a signal
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw error("cannot connect to a child process");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const int status = posix_spawnp(&child_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (status == 0) return;
    close(socket_);
    throw error("cannot start " + words[0]);
  }

  python_child(const python_child&) = delete;
  python_child& operator=(const python_child&) = delete;

  ~python_child() {
    close(socket_);
    waitpid(child_, nullptr, 0);
  }

  void write(const void* data, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;)
      done += moved(send(socket_, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL));
  }

  void read(void* data, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;)
      done += moved(recv(socket_, static_cast<char*>(data) + done, bytes - done, 0));
  }

  void tell(const std::string& request) const { write((request + "\n").data(), request.size() + 1); }

  // What follows "ok" on the next line. Any other line is thrown.
  std::string reply() const {
    std::string line;
    for (char next = 0; read(&next, 1), next != '\n';) line += next;
    if (line.rfind("ok ", 0) != 0) throw declined(line);
    return line.substr(3);
  }

  std::string ask(const std::string& request) const {
    tell(request);
    return reply();
  }

 private:
  static std::size_t moved(ssize_t count) {
    if (count <= 0) throw error("the Python process has ended");
    return static_cast<std::size_t>(count);
  }

  pid_t child_ = 0;
  int socket_ = -1;
};

namespace {

view<char, 1> bytes_of(const python_array& x) { return view_of(x.where, static_cast<char*>(x.data), x.bytes); }

void send_input(const python_child& child, const python_array& input) {
  std::string request = detail::join("array\t", input.type, "\t", input.bytes);
  for (const index_t extent : input.extents) request += detail::join("\t", extent);
  child.tell(request);
  child.write(to_vector(bytes_of(input)).data(), input.bytes);
  child.reply();
}

void fetch_results(const python_child& child, const std::vector<python_array>& results) {
  std::string request = "read";
  for (const python_array& result : results) request += detail::join("\t", result.type);
  child.ask(request);
  for (const python_array& result : results) {
    std::vector<char> theirs(result.bytes);
    child.read(theirs.data(), theirs.size());
    league::copy(view_of(theirs), bytes_of(result));
  }
}

}  // namespace

std::optional<python_peer> python_peer::open(const settings& run, const std::string& library) {
  if (!run.peers || !run.python_peers) return std::nullopt;
  const bool takes_numpy = library == "scikit-learn" || library == "FAISS" || library == "SciPy";
  const char* python = takes_numpy ? std::getenv("LEAGUE_FAISS_PYTHON") : nullptr;
  if (python == nullptr) python = std::getenv("LEAGUE_PYTHON");
  try {
    const auto child = std::make_shared<python_child>(python != nullptr ? python : "python3",
                                                      !takes_numpy && run.where.kind() != device_kind::cpu);
    note(library, child->ask("open\t" + library));
    return python_peer(library, child);
  } catch (const error& problem) {
    note(library, problem.what());
    return std::nullopt;
  }
}

std::vector<python_peer> python_peer::open_all(const settings& run, const std::vector<std::string>& libraries) {
  std::vector<python_peer> found;
  for (const std::string& library : libraries) {
    if (const auto peer = open(run, library)) found.push_back(*peer);
  }
  return found;
}

std::optional<python_peer> python_peer::open_for_vendor(const settings& run) {
  return run.pytorch || run.where.kind() == device_kind::amd ? open(run, "PyTorch") : std::nullopt;
}

contender python_peer::load(const std::string& request, const std::vector<python_array>& inputs,
                            const std::vector<python_array>& results) const {
  contender peer{name_, [child = child_] { child->ask("run"); }};
  peer.before = [child = child_, request, inputs] {
    for (const python_array& input : inputs) send_input(*child, input);
    child->ask(request);
  };
  peer.after = [child = child_, results] { fetch_results(*child, results); };
  peer.time = [child = child_](double least) { return std::stod(child->ask(detail::join("time\t", least))); };
  return peer;
}

}  // namespace league::bench
