// Times a trace by remembering what the Cortex-M pipeline did before (as in FastSim, by Schnarr and
// Larus, 1998). From one state, one entry always leads to the same questions for the flash, and the
// same answers to the same cycles and next state. So those make a tree, which grows as it is used.
#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "core/cortex_m.hpp"
#include "fast/decode_cache.hpp"
#include "fast/trace.hpp"

namespace coldcache {

class TimingMemo {
  public:
    TimingMemo(Hardware& hardware, DecodeCache& decoded) : hardware_(hardware), decoded_(decoded) {}

    // Moves the state on, counts the stalls, and returns the cycles.
    uint64_t time(CortexMState& state, const TraceEntry* entry, const TraceEntry* end);

  private:
    // The cycles, and then those of each cause.
    using Cycles = std::array<uint32_t, 8>;
    struct Node;

    struct Hash {
        size_t operator()(const CortexMState& state) const {
            return std::hash<std::string_view>()(bytes_of(state));
        }
        bool operator()(const CortexMState& a, const CortexMState& b) const {
            return bytes_of(a) == bytes_of(b);
        }
        static std::string_view bytes_of(const CortexMState& state) {
            static_assert(std::has_unique_object_representations_v<CortexMState>, "it has padding");
            return {reinterpret_cast<const char*>(&state), sizeof state};
        }
    };

    // Each with the tree of the last entry that was new to it.
    using States = std::unordered_map<CortexMState, Node*, Hash, Hash>;
    using State = States::value_type;

    struct Node {
        // While the flash's `code_version` is this, the fetches from here to `after` all hit, and
        // use these lines.
        uint64_t version = 0;
        std::array<Line*, 4> lines{};
        Node* after = nullptr;

        uint64_t key = 0;       // of a root
        State* state = nullptr; // of a leaf. Any other node asks `read`
        FlashRead read{};
        uint8_t answer = 0; // that its parent had
        std::array<Node*, Flash::kMisses> children{};
        Cycles cycles{};
        Node* other_root = nullptr;
        Node* parent = nullptr;
    };

    class Questioner;

    State& intern(const CortexMState& state) { return *states_.try_emplace(state).first; }
    Node* ask(Node& node, const FlashRead& read, State& state, const TraceEntry& entry);
    Node* fetch(Node& first, State& state, const TraceEntry& entry);
    static Node* find_root(State& state, uint64_t key);
    Node& grow(State& state, const TraceEntry& entry, Node* parent, uint8_t answer);
    uint32_t simulate(CortexMState& state, const TraceEntry& entry, Questioner& flash);

    Hardware& hardware_;
    DecodeCache& decoded_;
    std::pair<uint64_t, uint64_t> code_left_at_; // the code cache's clock and owner
    States states_;
    std::deque<Node> nodes_;
};

} // namespace coldcache
