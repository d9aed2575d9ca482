// One rank's share of a distributed run: its tiles, and the faces that it exchanges with others.
#pragma once

#include <exception>
#include <functional>
#include <set>

#include "backend/distributed/tile_system.h"
#include "backend/native/native.h"
#include "runtime/mpi/communicator.h"

namespace systole::distributed {

/// Gives a box of an input.
using InputReader = std::function<Parcel(VariableId input, const Box& box)>;

class Rank {
 public:
  /// Compiles the tile system and reads this rank's parts of the inputs. It talks to nobody.
  Rank(const System& system, const Sizes& sizes, const NativeOptions& options, Communicator& ranks,
       const InputReader& read);

  /// Runs the tiles in order. After a failure here or elsewhere it computes no more, but still makes every transfer, so
  /// that no rank is left waiting; then it throws its own failure, if any.
  ///
  /// It can't deadlock: a send never blocks, and a tile waits only for tiles before it in the tiling's order.
  void run(int threads);

  /// The parts of an output, not a total, that this rank has computed.
  const std::vector<Parcel>& parts_of(VariableId output) { return parts_[output]; }
  bool is_total(VariableId output) const;
  /// The whole output at rank 0, and nothing elsewhere. Every rank must call it.
  std::optional<Tensor> gather(VariableId output);
  /// Throws an Error if the output is too large for that.
  void check_gather(VariableId output) const;

  const Tiling& tiling() const { return tiling_; }
  const Explanation& explanation() const { return program_.explanation(); }
  int64_t messages_sent() const { return messages_sent_; }
  int64_t operations() const;
  int threads_used() const { return threads_used_; }

 private:
  /// A tile's side of a face, by the positions of both.
  using FaceId = std::pair<size_t, size_t>;

  struct Held {
    Parcel parcel;
    std::vector<Communicator::Request> transfers;  ///< Its receive, or its sends.
  };

  Box box_of(const Port& port, size_t tile) const;
  /// What a tile gives at a port, if anything.
  std::optional<Box> given_box(const Port& port, size_t tile) const;
  bool feeds(FaceId source, size_t tile) const;
  int tag_of(FaceId face) const;

  void read_inputs(const InputReader& read);
  void route();
  void start_receives(size_t tile);
  Tensors take_inputs(size_t tile);
  std::optional<Tensors> compute(size_t tile, const Tensors& inputs, int threads);
  void give_outputs(size_t tile, const std::optional<Tensors>& outputs);
  void finish(std::vector<Communicator::Request>& transfers);
  void drop_spent_faces(size_t tile);

  Communicator& ranks_;
  NativeOptions options_;
  Tiling tiling_;
  TileSystem tile_system_;
  NativeProgram program_;
  std::vector<size_t> own_;       ///< This rank's tiles.
  std::vector<size_t> ordinals_;  ///< Of every tile among those of its rank.

  std::map<std::pair<VariableId, Box>, Tensor> inputs_;
  std::map<size_t, std::vector<FaceId>> sources_;  ///< For each own tile.
  std::map<FaceId, size_t> last_reader_;           ///< Among own tiles.
  std::map<FaceId, std::set<int>> destinations_;   ///< The other ranks that need an own face.
  std::map<FaceId, Held> held_;
  std::map<VariableId, std::vector<Parcel>> parts_;

  std::exception_ptr failure_;
  bool stopped_ = false;
  int64_t messages_sent_ = 0;
  int threads_used_ = 1;
};

}  // namespace systole::distributed
