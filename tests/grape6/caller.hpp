#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

namespace warpstep::test {

using Triple = std::array<double, 3>;

struct JParticle {
  int id = 0;
  double mass = 0;
  Triple x{}, v{}, a2{}, j6{};
  double time = 0;
};

struct IParticle {
  int id = 0;
  Triple x{}, v{};
  double h2 = 0;
};

struct Result {
  Triple acc{}, jerk{};
  double pot = 0;
  int nn = -1;

  bool operator==(const Result&) const = default;
};

/// A program that calls the library, and beside each call does the plainest thing that the
/// interface describes: it copies and predicts every particle, and sums in double precision.
class Caller {
 public:
  int open(int device = 0);
  void close();
  void set_time(double time);
  int write(int address, JParticle particle);
  void write_all(const std::vector<JParticle>& particles);
  void first_half(int nj, const std::vector<IParticle>& targets, double eps2 = 0);
  /// What the library gives for the first `ni` targets, or for all, in arrays that held rubbish.
  std::vector<Result> last_half(bool with_neighbors = true, std::optional<int> ni = {});
  /// The library's whole list.
  std::vector<int> neighbors(int pipe);

  /// Finishes the sum, and compares each force and nearest neighbour with the plain ones.
  void expect_plain_forces(bool with_neighbors = true);
  [[nodiscard]] Result plain_force(int pipe) const { return plain_sum(pipe).result; }
  [[nodiscard]] std::vector<int> plain_neighbors(int pipe) const;

  double test_particle_mass = 0;
  int status = 0;  ///< Of the last `last_half`.

 private:
  struct Slot {
    JParticle stored;
    Triple x{}, v{};
  };
  struct Source {
    Triple x, v;
    double mass;
    int id;
  };
  struct Write {
    int address;
    JParticle particle;
  };
  /// With the sums of the terms' sizes, which errors are measured against.
  struct PlainSum {
    Result result;
    double acc_scale = 0, jerk_scale = 0;
  };

  [[nodiscard]] PlainSum plain_sum(int pipe) const;

  std::vector<Slot> slots_;
  std::vector<Write> queue_;
  std::optional<double> fresh_time_;
  std::vector<Source> sources_;  ///< Of the last sum.
  std::vector<IParticle> targets_;
  std::vector<double> pot_;  ///< Also passed as phiold, as ph4 does.
  double eps2_ = 0;
};

}  // namespace warpstep::test
