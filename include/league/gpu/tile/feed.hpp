// Keeps a ring of shared tiles full, for a product that takes a turn of its main loop for each tile.
//
// The loop asks for a `run`: some turns in which the streams stay as they are. The last tile's edge and the step to the
// next product come between runs, so a turn does not look for them. In a turn the loop calls request_a and request_b,
// and then next_tile, which has the barrier. A product may start with a whole_run, in which every turn copies two whole
// tiles in chunks; there is none unless that is positive.
#pragma once

#include <league/gpu/tile/stream.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The depth counts a's elements. Where those of b hold several depths each, its tile is shorter.
template <class T, class B = T>
struct product_operands {
  operand_strip<T> a;
  operand_strip<B> b;
  index_t depth;
  bool conjugate_b;
};

// In place of the products that follow one.
struct no_more {};

// What a loop knows at compile time of its two operands' tiles.
template <tile_form A, tile_form B>
struct turn_form {
  static constexpr tile_form a = A;
  static constexpr tile_form b = B;
  static constexpr bool is_whole = A != tile_form::any;
};

using any_turn = turn_form<tile_form::any, tile_form::any>;

// Fewer than 2^31, which the caller sees to.
template <int Depth>
int tiles_in(index_t depth) {
  return static_cast<int>((depth + Depth - 1) >> log2_of<Depth>);
}

// Where both kinds of feed are in the operands.
template <class Team, class Stage, int Threads, class More>
class operand_streams {
  using a_tile = decltype(Stage::a);
  using b_tile = decltype(Stage::b);

 protected:
  using operands = product_operands<typename a_tile::element, typename b_tile::element>;
  static constexpr int depth = a_tile::depth;

  operand_streams(Team t, const operands& in, const More& more)
      : a_(t, in.a),
        b_(t, in.b),
        unfetched_(tiles_in<depth>(in.depth)),
        last_depth_(static_cast<int>((in.depth - 1) & (depth - 1)) + 1),
        more_(more) {}

  // Aims the streams at the next tile, if there is one.
  bool prepare(Team t) {
    if constexpr (!std::is_same_v<More, no_more>) {
      if (unfetched_ <= 0 && more_.has_next()) {
        local<operands> in = more_.next();
        a_ = {t, pinned(in.a)};
        b_ = {t, pinned(in.b)};
        unfetched_ = tiles_in<depth>(in.depth);
      }
    }
    if (unfetched_ <= 0) return false;
    if (unfetched_ == 1) {
      a_.clip(t, last_depth_);
      b_.clip(t, ceil_div(last_depth_, depth / b_tile::depth));
    }
    return true;
  }

  // Otherwise all that a stream derives from it is computed before the series, and kept in registers.
  template <class T>
  static operand_strip<T> pinned(const operand_strip<T>& strip) {
    using arch = typename Team::arch;
    if constexpr (!copies_asynchronously<arch>) return strip;  // AMD has scalar registers for it
    return {strip.data, arch::pinned(strip.outer_stride), arch::pinned(strip.depth_stride), arch::pinned(strip.outer)};
  }

  bool is_whole() const { return a_.is_whole() && b_.is_whole(); }

  tile_stream<Team, a_tile, Threads> a_;
  tile_stream<Team, b_tile, Threads> b_;
  int unfetched_;  // tiles
  int last_depth_;
  More more_;
};

// With cp.async. A turn refills the stage that the turn before read, so the copies run a whole ring ahead.
template <class Team, class Stage, int MostStages, int Threads, class More>
class async_feed : operand_streams<Team, Stage, Threads, More> {
  using base = operand_streams<Team, Stage, Threads, More>;
  using arch = typename Team::arch;

 public:
  async_feed(Team t, Stage* ring, int stages, const typename base::operands& in, const More& more)
      : base(t, in, more), stages_(stages), current_(ring), left_(ring) {}

  void start(Team t) {
    LEAGUE_NO_UNROLL
    for (int stage = 1; stage < stages_; ++stage, ++left_) {
      next_run(t, 1);
      request_a<any_turn>();
      request_b<any_turn>();
    }
    wait(t);
  }

  const Stage& current() const { return *current_; }

  int whole_run() {
    const int turns = this->is_whole() ? max(this->unfetched_ - 1, 0) : 0;
    this->unfetched_ -= turns;
    return turns;
  }

  int next_run(Team t, int most) {
    is_active_ = this->prepare(t);
    const int turns = is_active_ ? min(max(this->unfetched_ - 1, 1), most) : most;
    this->unfetched_ -= turns;
    return turns;
  }

  template <class Form>
  void request_a() {
    if (Form::is_whole || is_active_) this->a_.template request<Form::a>(left_->a);
  }

  template <class Form>
  void request_b() {
    if (Form::is_whole || is_active_) this->b_.template request<Form::b>(left_->b);
    arch::commit_copies();
  }

  // Past the last tile this moves to a stage of stale values, which are read but never multiplied.
  template <class Form>
  void next_tile(Team t) {
    left_ = current_;
    const bool wraps = place_ + 1 == stages_;
    place_ = wraps ? 0 : place_ + 1;
    // Pinned, so that the pointer's upper half is seen to be unused.
    const int step = arch::pinned((wraps ? 1 - stages_ : 1) * bytes_of<Stage>);
    current_ = reinterpret_cast<Stage*>(reinterpret_cast<char*>(current_) + step);
    wait(t);
  }

 private:
  // For all but the last stages - 2 tiles, or fewer: the count is part of the instruction.
  void wait(Team t) const {
    arch::template wait_for_copies<MostStages - 2>();
    if (stages_ < MostStages) arch::template wait_for_copies<MostStages >= 4 ? 1 : 0>();
    if (MostStages >= 4 && stages_ == 2) arch::template wait_for_copies<0>();
    t.barrier();
  }

  int stages_;
  int place_ = 0;  // of the current stage
  Stage* current_;
  Stage* left_;  // the stage that was read last, and is filled next
  bool is_active_ = false;
};

// Through registers, which hold one tile. The ring has two stages.
template <class Team, class Stage, int Threads, class More>
class register_feed : operand_streams<Team, Stage, Threads, More> {
  using base = operand_streams<Team, Stage, Threads, More>;

 public:
  register_feed(Team t, Stage* ring, int /*stages*/, const typename base::operands& in, const More& more)
      : base(t, in, more), ring_(ring) {}

  void start(Team t) {
    request<any_turn>(t);
    next_tile<any_turn>(t);
  }

  const Stage& current() const { return ring_[side_]; }

  int whole_run() const { return this->is_whole() ? this->unfetched_ - 2 : 0; }

  // A turn delivers one tile and requests another, so it has to aim the streams itself, between the two.
  static int next_run(Team /*t*/, int most) { return most; }

  template <class Form>
  void request_a() {}

  template <class Form>
  void request_b() {}

  template <class Form>
  void next_tile(Team t) {
    side_ ^= 1;
    this->a_.settle();
    this->b_.settle();
    if (Form::is_whole || this->unfetched_ > 0) {
      this->a_.template deliver<Form::a>(ring_[side_].a);
      this->b_.template deliver<Form::b>(ring_[side_].b);
    }
    --this->unfetched_;
    t.barrier();
    request<Form>(t);
  }

 private:
  template <class Form>
  void request(Team t) {
    if (!Form::is_whole && !this->prepare(t)) return;
    this->a_.template request<Form::a>(ring_->a);
    this->b_.template request<Form::b>(ring_->b);
  }

  Stage* ring_;
  int side_ = 1;
};

template <class Team, class Stage, int MostStages, int Threads, class More>
using tile_feed =
    std::conditional_t<copies_asynchronously<typename Team::arch>, async_feed<Team, Stage, MostStages, Threads, More>,
                       register_feed<Team, Stage, Threads, More>>;

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
