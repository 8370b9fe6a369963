#include "fast/timing_memo.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostNodes = 1 << 18;
constexpr std::array kCauses = {Count::InterlockCycles, Count::BranchCycles, Count::FetchMissCycles,
                                Count::DataMissCycles, Count::WriteStallCycles};

} // namespace

// Stands for the flash. It repeats the answers on the way to a new node, and adds the rest.
class TimingMemo::Questioner {
  public:
    Questioner(TimingMemo& memo, Node& fresh) : memo_(memo), last_(&fresh) {
        for (const Node* node = &fresh; node->parent != nullptr; node = node->parent) {
            known_.push_back(node->answer);
        }
    }

    uint8_t look_up(const FlashRead& read) {
        if (!known_.empty()) {
            const uint8_t answer = known_.back();
            known_.pop_back();
            return answer;
        }
        Node& child = memo_.nodes_.emplace_back();
        child.answer = memo_.hardware_.flash.look_up(read) % Flash::kMisses;
        child.parent = last_;
        last_->read = read;
        last_ = last_->children.at(child.answer) = &child;
        return child.answer;
    }

    [[nodiscard]] Node& leaf() const { return *last_; }

  private:
    TimingMemo& memo_;
    Node* last_;
    std::vector<uint8_t> known_; // the next last
};

// Returns the node's child or, if there is none yet, a new leaf.
COLDCACHE_INLINE TimingMemo::Node* TimingMemo::ask(Node& node, const FlashRead& read, State& state,
                                                   const TraceEntry& entry) {
    const uint8_t answer = hardware_.flash.look_up(read) % Flash::kMisses;
    Node* const child = node.children[answer];
    return rarely(child == nullptr) ? &grow(state, entry, &node, answer) : child;
}

uint64_t TimingMemo::time(CortexMState& state, const TraceEntry* entry, const TraceEntry* end) {
    if (nodes_.size() > kMostNodes) {
        nodes_.clear();
        states_.clear();
    }
    Flash& flash = hardware_.flash;
    CacheLevel* const code = flash.code_cache();
    const auto code_mark = [code] {
        return code != nullptr ? std::pair{code->tags.clock().now, code->owner}
                               : decltype(code_left_at_){};
    };
    flash.code_version += code_mark() != code_left_at_ ? 1 : 0;
    const bool hits_repeat = flash.hits_repeat(state.modes);
    State* now = &intern(state);
    Cycles total{};
    for (; entry != end; ++entry) {
        Node* node = now->second;
        if (rarely(node == nullptr || node->key != entry->key())) {
            node = find_root(*now, entry->key());
            node = node != nullptr ? node : &grow(*now, *entry, nullptr, 0);
        }
        do {
            if (node->version == flash.code_version) {
                code->tags.hit_again(node->lines);
                node = node->after;
            } else if (hits_repeat) {
                node = fetch(*node, *now, *entry);
            } else if (node->read.is_fetch) {
                node = ask(*node, node->read, *now, *entry);
            }
        } while (node->read.is_fetch);
        if (node->state == nullptr) { // a question about data is the last
            node = ask(*node, {entry->address, node->read.modes, false, false}, *now, *entry);
        }
        for (size_t index = 0; index < total.size(); ++index) {
            total[index] += node->cycles[index];
        }
        now = node->state;
    }
    state = now->first;
    code_left_at_ = code_mark();
    for (size_t index = 0; index < kCauses.size(); ++index) {
        hardware_.counts[kCauses[index]] += total[index + 1];
    }
    return total[0];
}

// Asks for as many fetches as a node can remember.
TimingMemo::Node* TimingMemo::fetch(Node& first, State& state, const TraceEntry& entry) {
    Flash& flash = hardware_.flash;
    CacheLevel& cache = *flash.code_cache();
    const uint64_t version = flash.code_version;
    const size_t nodes = nodes_.size();
    Node* node = &first;
    for (Line*& used : first.lines) {
        used = cache.tags.used_by_hit(node->read.is_fetch ? &cache.line_at(node->read.address)
                                                          : nullptr);
        node = node->read.is_fetch ? ask(*node, node->read, state, entry) : node;
    }
    first.version = nodes_.size() == nodes ? version : 0;
    return first.after = node;
}

// One that is found far down the list moves to its head.
TimingMemo::Node* TimingMemo::find_root(State& state, uint64_t key) {
    unsigned depth = 0;
    for (Node** link = &state.second; *link != nullptr; link = &(*link)->other_root, ++depth) {
        if (Node* const node = *link; node->key == key) {
            if (depth > 1) {
                *link = std::exchange(node->other_root, state.second);
                state.second = node;
            }
            return node;
        }
    }
    return nullptr;
}

// Returns the new leaf.
TimingMemo::Node& TimingMemo::grow(State& state, const TraceEntry& entry, Node* parent,
                                   uint8_t answer) {
    Node& fresh = nodes_.emplace_back();
    fresh.key = entry.key();
    fresh.parent = parent;
    fresh.answer = answer;
    fresh.other_root =
        std::exchange(parent != nullptr ? parent->children.at(answer) : state.second, &fresh);

    const Counts before = hardware_.counts;
    CortexMState next = state.first;
    Questioner flash(*this, fresh);
    const uint32_t cycles = simulate(next, entry, flash);
    Node& leaf = flash.leaf();
    leaf.state = &intern(next);
    leaf.cycles[0] = cycles;
    for (size_t index = 0; index < kCauses.size(); ++index) { // `time` will count them
        const Count cause = kCauses[index];
        leaf.cycles[index + 1] =
            std::exchange(hardware_.counts[cause], before[cause]) - before[cause];
    }
    return leaf;
}

// Up to the entry. After an access, its instruction is left under way.
uint32_t TimingMemo::simulate(CortexMState& state, const TraceEntry& entry, Questioner& flash) {
    CortexM pipeline(hardware_, state, flash);
    uint32_t cycles = 0;
    while (true) {
        const bool is_there = state.pc == entry.pc;
        if (is_there && entry.is(TraceEntry::kStop)) {
            return cycles;
        }
        const Decoded& decoded = decoded_.at(state.pc, hardware_.encoded(state.pc, state.it));
        const Instruction& in = decoded.instruction;
        if ((state.flags & CortexMState::kIsIssued) == 0) {
            pipeline.issue(in, is_there && entry.is(TraceEntry::kSkip));
        }
        if (is_there && entry.is(TraceEntry::kAccess)) {
            while (state.accesses < entry.earlier()) {
                pipeline.access(Place::Ram, 0, !in.is_load);
            }
            pipeline.access(entry.place(), entry.address, !in.is_load);
            return cycles;
        }
        cycles +=
            pipeline.retire(in, decoded.cost.cycles + (is_there ? entry.steps() : 0), entry.detail);
        if (is_there) {
            return cycles;
        }
    }
}

} // namespace coldcache
