#include "parallel/mpi.hpp"

#include <mpi.h>
#include <sched.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "warpstep/error.hpp"

// An error in MPI itself ends all ranks, by its default handler.
namespace warpstep::parallel::mpi {
namespace {

bool started_here = false;

/// MPI counts in an int.
template <class Visit>
void for_each_piece(std::size_t bytes, Visit visit) {
  constexpr std::size_t largest = std::size_t{1} << 30;
  for (std::size_t first = 0; first < bytes; first += largest) {
    visit(first, static_cast<int>(std::min(largest, bytes - first)));
  }
}

class Requests final : public Transfer {
 public:
  MPI_Request* add() { return &requests_.emplace_back(); }

  bool done() override {
    int all = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &all, MPI_STATUSES_IGNORE);
    return all != 0;
  }

 private:
  std::vector<MPI_Request> requests_;
};

Seat find_seat(MPI_Comm all) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  Seat seat;
  MPI_Comm_rank(node, &seat.place);
  MPI_Comm_size(node, &seat.ranks);
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  seat.cores = std::max(1, CPU_COUNT(&cores));
  MPI_Comm_free(&node);
  return seat;
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_dup(MPI_COMM_WORLD, &all_);  // The program may have messages of its own.
    MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(all_, &rank_);
    MPI_Comm_size(all_, &size_);
    seat_ = find_seat(all_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] Seat seat() const override { return seat_; }

  [[nodiscard]] bool takes_device_memory() const override {
    // The library that is loaded may be another build than the one whose headers these are.
#if defined(OMPI_HAVE_MPI_EXT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA)  // MPICH and its relatives.
    int supported = 0;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
    return supported != 0;
#else
    return false;
#endif
  }

  std::unique_ptr<Transfer> exchange(Channel channel, std::span<const Outgoing> sends,
                                     std::span<const Incoming> receives) override {
    auto requests = std::make_unique<Requests>();
    const int tag = static_cast<int>(channel);
    for (const Incoming& each : receives) {
      for_each_piece(each.bytes, [&](std::size_t first, int count) {
        MPI_Irecv(static_cast<std::byte*>(each.data) + first, count, MPI_BYTE, each.rank, tag, all_,
                  requests->add());
      });
    }
    for (const Outgoing& each : sends) {
      for_each_piece(each.bytes, [&](std::size_t first, int count) {
        MPI_Isend(static_cast<const std::byte*>(each.data) + first, count, MPI_BYTE, each.rank, tag,
                  all_, requests->add());
      });
    }
    return requests;
  }

  std::optional<int> sender(Channel channel) override {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(channel), all_, &found, &status);
    return found != 0 ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }

  std::unique_ptr<Transfer> broadcast(std::span<std::byte> bytes) override {
    auto requests = std::make_unique<Requests>();
    for_each_piece(bytes.size(), [&](std::size_t first, int count) {
      MPI_Ibcast(&bytes[first], count, MPI_BYTE, leader, all_, requests->add());
    });
    return requests;
  }

  std::unique_ptr<Transfer> reduce(std::span<std::int64_t> values, Reduction reduction) override {
    auto requests = std::make_unique<Requests>();
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                   reduction == Reduction::sum ? MPI_SUM : MPI_MAX, all_, requests->add());
    return requests;
  }

  std::unique_ptr<Transfer> transpose(std::span<const std::int64_t> given,
                                      std::span<std::int64_t> taken) override {
    auto requests = std::make_unique<Requests>();
    MPI_Ialltoall(given.data(), 1, MPI_INT64_T, taken.data(), 1, MPI_INT64_T, all_,
                  requests->add());
    return requests;
  }

  void await_end() override {
    // The leader may be busy with a file, and some transports send only while they are called.
    for (;;) {
      sender(Channel::notice);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

 private:
  MPI_Comm all_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
  Seat seat_;
};

}  // namespace

std::string library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name(text.data(), std::strcspn(text.data(), ",\n"));
  // MPICH lines its words up in columns.
  std::ranges::replace(name, '\t', ' ');
  name.erase(
      std::unique(name.begin(), name.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      name.end());
  return name;
}

std::unique_ptr<Transport> start() {
  int running = 0, ended = 0;
  MPI_Initialized(&running);
  MPI_Finalized(&ended);
  if (ended != 0) throw InputError("The program has ended MPI. Make the run before MPI_Finalize.");
  if (running == 0) {
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);  // `Communicator::wait` decides that.
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    started_here = true;
  }
  return std::make_unique<MpiTransport>();
}

void finish() {
  int ended = 0;
  MPI_Finalized(&ended);
  if (started_here && ended == 0) MPI_Finalize();
}

void abort(int status) {
  std::fflush(nullptr);
  // The launcher is still passing on the message.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace warpstep::parallel::mpi
