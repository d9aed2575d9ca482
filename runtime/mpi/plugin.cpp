// The Communicator on MPI.
#include <mpi.h>

#include "runtime/mpi/communicator.h"

namespace systole {
namespace {

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    MPI_Comm_dup(MPI_COMM_WORLD, &control_);
  }

  ~MpiCommunicator() override { MPI_Finalize(); }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }

  Request send(std::span<const std::byte> bytes, int to, int tag) override {
    MPI_Issend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, MPI_COMM_WORLD,
               &requests_.emplace_back());
    return requests_.size() - 1;
  }

  Request receive(std::span<std::byte> bytes, int from, int tag) override {
    MPI_Irecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, from, tag, MPI_COMM_WORLD,
              &requests_.emplace_back());
    return requests_.size() - 1;
  }

  bool is_done(Request request) override {
    int done = 0;
    MPI_Test(&requests_[request], &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  void raise_alarm() override {
    for (int other = 0; other < ranks_; ++other) {
      if (other != rank_) MPI_Isend(nullptr, 0, MPI_BYTE, other, alarm_tag, control_, &requests_.emplace_back());
    }
  }

  bool is_alarmed() override {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, control_, &found, MPI_STATUS_IGNORE);
    return found != 0;
  }

  std::vector<std::string> gather(const std::string& bytes) override {
    if (rank_ != 0) {
      MPI_Ssend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, gather_tag, control_);
      return {};
    }
    std::vector<std::string> all{bytes};
    for (int other = 1; other < ranks_; ++other) {
      MPI_Status status;
      int size = 0;
      MPI_Probe(other, gather_tag, control_, &status);
      MPI_Get_count(&status, MPI_BYTE, &size);
      MPI_Recv(all.emplace_back(size, '\0').data(), size, MPI_BYTE, other, gather_tag, control_, MPI_STATUS_IGNORE);
    }
    return all;
  }

  std::string broadcast(std::string bytes) override {
    int size = static_cast<int>(bytes.size());
    MPI_Bcast(&size, 1, MPI_INT, 0, control_);
    bytes.resize(size);
    MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, control_);
    return bytes;
  }

 private:
  static constexpr int alarm_tag = 0;
  static constexpr int gather_tag = 1;

  int rank_ = 0;
  int ranks_ = 1;
  MPI_Comm control_ = MPI_COMM_NULL;  ///< Keeps these tags apart from those of the faces.
  std::vector<MPI_Request> requests_;
};

}  // namespace
}  // namespace systole

systole::Communicator* systole_join_ranks() { return new systole::MpiCommunicator; }
