#include "taint/code.hpp"

#include <deque>

#include "isa/operations.hpp"
#include "taint/evaluation.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostNodes = 1 << 17;
constexpr unsigned kFurthestJump = 12;      // instructions after the first that has its condition
constexpr uint32_t kFurthestCase = 1 << 17; // bytes from its switch

} // namespace

uint32_t Code::read(uint32_t address, uint32_t bytes) {
    uint32_t value = 0;
    if (hardware_.memory.is_mapped(address) && hardware_.memory.is_mapped(address + bytes - 1)) {
        hardware_.memory.read(address, &value, bytes);
    }
    return value;
}

// An undefined one, where there is no code.
Instruction Code::instruction_at(uint32_t pc, uint8_t it) {
    try {
        return at(pc, it).instruction;
    } catch (const Fault&) {
        return {};
    }
}

Jump Code::jump_at(uint32_t pc, const Instruction& in) {
    if (in.links) {
        return Jump::Call;
    }
    const auto [known, is_new] = jumps_.try_emplace(both(pc, static_cast<uint32_t>(in.timing)));
    if (is_new) {
        known->second = kind_of_jump(in, pc, hardware_.config.features,
                                     [this](uint32_t at, uint32_t size) { return read(at, size); });
    }
    return known->second;
}

std::optional<std::pair<uint32_t, uint8_t>> Code::jump_decided_with(uint32_t pc, uint8_t it) {
    const Condition first = at(pc, it).instruction.condition;
    for (unsigned count = 0; count < kFurthestJump; ++count) {
        const Instruction in = instruction_at(pc, it);
        if (bit(in.writes, kPc)) {
            const bool is_it = Decision::are_paired(in.condition, first);
            return is_it ? std::optional(std::pair(pc, it)) : std::nullopt;
        }
        if ((in.writes & Decision::kFlags) != 0) {
            break;
        }
        pc += in.length;
        it = in.next_it;
    }
    return std::nullopt;
}

std::optional<uint32_t> Code::meeting(uint32_t pc, uint8_t it) {
    const auto [known, is_new] = meetings_.try_emplace(both(it, pc));
    return is_new ? known->second = find_meeting(both(it, pc)) : known->second;
}

// It lies on any one path to the return, and is the first place there that no detour gets past.
std::optional<uint32_t> Code::find_meeting(Node start) {
    std::unordered_map<Node, Node> came_from{{start, start}};
    for (std::deque<Node> next{start}; came_from.count(kReturned) == 0; next.pop_front()) {
        if (next.empty() || came_from.size() > kMostNodes) {
            return std::nullopt;
        }
        for (const Node node : successors(next.front())) {
            if (came_from.try_emplace(node, next.front()).second) {
                next.push_back(node);
            }
        }
    }
    std::vector<Node> path{kReturned}; // backwards
    std::unordered_map<Node, size_t> places{{kReturned, 0}};
    while (path.back() != start) {
        path.push_back(came_from[path.back()]);
        places[path.back()] = path.size() - 1;
    }
    size_t furthest = path.size() - 2;
    for (size_t place = path.size() - 1; place > furthest && furthest != 0; --place) {
        for (std::vector<Node> detours{path[place]}; !detours.empty();) {
            const Node from = detours.back();
            detours.pop_back();
            for (const Node node : successors(from)) {
                const auto [known, is_new] = places.try_emplace(node, path.size());
                furthest = places.size() > kMostNodes ? 0 : std::min(furthest, known->second);
                if (is_new && furthest != 0) {
                    detours.push_back(node);
                }
            }
        }
    }
    return furthest == 0 ? std::nullopt : std::optional(static_cast<uint32_t>(path[furthest]));
}

// A call is one step. A trap has none, nor has a call that would return into another function.
std::vector<Code::Node> Code::successors(Node node) {
    const auto pc = static_cast<uint32_t>(node);
    const Instruction in = instruction_at(pc, node >> 32);
    const uint32_t next = pc + in.length;
    const bool jumps = bit(in.writes, kPc) && in.operation != Operations::index_of<SystemCall>();
    const std::optional<Jump> jump = jumps ? std::optional(jump_at(pc, in)) : std::nullopt;
    const bool goes_on = jump ? jump == Jump::Call && chains.entry_before(next) != next
                              : in.operation != Operations::index_of<Refused>();
    std::vector<Node> found;
    if (goes_on || in.condition != Condition::Always) {
        found.push_back(both(in.next_it, next));
    }
    if (jump == Jump::Branch) {
        found.push_back(in.pc_value(pc) + in.immediate);
    } else if (jump == Jump::Other) {
        const std::vector<uint32_t> targets = cases(in, pc);
        found.insert(found.end(), targets.begin(), targets.end());
        found.resize(found.size() + (targets.empty() ? 1 : 0), kReturned);
    }
    return found;
}

// Of a switch, whose table compilers put right after its jump, or after one more instruction.
std::vector<uint32_t> Code::cases(const Instruction& in, uint32_t pc) {
    std::vector<uint32_t> targets;
    const uint32_t table = (pc & ~1U) + in.length;
    if (in.operation == Operations::index_of<TableBranch>()) {
        const uint32_t bytes = in.width == Width::Halfword ? 2 : 1;
        for (uint32_t at = table, end = table + kFurthestCase; in.rn == kPc && at < end;
             at += bytes) {
            const uint32_t target = table + 2 * read(at, bytes);
            if (target <= at) { // padding
                break;
            }
            targets.push_back(target | 1U);
            end = std::min(end, target);
        }
    } else if (!in.is_thumb() && in.rm != kNoRegister && in.rn != kNoRegister) {
        for (uint32_t at = table + (in.rn == kPc ? 4 : 0); at < table + kFurthestCase; at += 4) {
            const uint32_t word = read(at, 4);
            const bool is_entry = in.is_load ? word - pc + kFurthestCase < 2 * kFurthestCase
                                             : in.rn == kPc && word >> 24 == 0xEA; // B
            if (!is_entry) {
                break;
            }
            targets.push_back(in.is_load ? word : at);
        }
    }
    return targets;
}

} // namespace coldcache
