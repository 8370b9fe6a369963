// What makes a secret public: a workload file's `declassify`, and Valgrind's client requests.
#include "isa/operations.hpp"
#include "taint/tracker.hpp"

namespace coldcache {
namespace {

// A request is these rotations of r12, and then `orr r10, r10, r10`. r4 points to its words.
constexpr std::array<uint8_t, 4> kPreamble = {3, 13, 29, 19};
constexpr uint8_t kRotated = 12;
constexpr uint8_t kMarker = 10;
constexpr uint8_t kRequest = 4;
constexpr uint32_t kMakeUndefined = 0x4D43'0001;
constexpr uint32_t kMakeDefined = 0x4D43'0002;
constexpr uint32_t kMakeDefinedIfAddressable = 0x4D43'000B;
constexpr uint32_t kMostBytes = 1 << 24;
constexpr size_t kMostHashes = 1 << 10; // the last then stands for all the rest
constexpr uint32_t kRegisterArguments = 4;

} // namespace

void Tracker::publish(uint64_t value) {
    std::vector<uint64_t>& hashes = answer_.declassified;
    const uint64_t hash = mix(hashes.empty() ? 0 : hashes.back(), value);
    hashes.resize(std::min(hashes.size(), kMostHashes - 1));
    hashes.push_back(hash);
}

// They count as public inputs from then on.
void Tracker::declassify(uint32_t address, uint32_t size) {
    uint64_t hash = 0;
    bool was_secret = false;
    for (uint32_t at = address; at - address < size && hardware_.memory.is_mapped(at); ++at) {
        const ShadowMemory::Byte byte = memory_.at(at);
        hash = mix(hash, *hardware_.memory.data(at));
        was_secret = was_secret || byte.secret != 0;
        memory_.set(at, {question_.varies_inputs ? byte.varies : uint8_t{0}});
    }
    if (was_secret) {
        publish(hash);
    }
}

void Tracker::note_entry(const Task& task) {
    const uint32_t stack_pointer = task.cpu.r[kSp];
    for (const Declassifier& rule : question_.declassifiers) {
        if (rule.function != task.pc) {
            continue;
        }
        // A loop, or a tail call, may lead back to the entry.
        if (std::any_of(entered_.begin(), entered_.end(), [&](const Entered& it) {
                return it.rule == &rule && it.stack_pointer == stack_pointer;
            })) {
            continue;
        }
        const auto index = static_cast<uint32_t>(std::max(rule.argument, 0));
        const uint32_t spilled = stack_pointer + 4 * (index - kRegisterArguments);
        const bool is_spilled = index >= kRegisterArguments;
        if (rule.argument >= 0 && (is_spilled ? load(spilled) : held(index)).secret != 0) {
            continue; // which bytes it means is itself a secret
        }
        const uint32_t address = is_spilled ? hardware_.memory.word(spilled) : task.cpu.r[index];
        entered_.push_back({&rule, task.cpu.r[kLr] | 1U, stack_pointer, address + rule.start});
    }
}

void Tracker::note_return(const Task& task) {
    while (!entered_.empty() && entered_.back().return_address == (task.pc | 1U) &&
           entered_.back().stack_pointer == task.cpu.r[kSp]) {
        const Entered it = entered_.back();
        entered_.pop_back();
        auto& run = answer_.declassifiers_run;
        if (std::count(run.begin(), run.end(), it.rule->function) == 0) {
            run.push_back(it.rule->function);
        }
        if (it.rule->argument >= 0) {
            declassify(it.address, it.rule->size);
        } else if (Tainted& result = registers_.r[0]; result.secret != 0) {
            publish(task.cpu.r[0]);
            result = {task.cpu.r[0], question_.varies_inputs ? result.varies : 0, 0};
            versions_[0] = ++last_version_;
        }
    }
}

void Tracker::serve_client_request(const Instruction& in, const Task& task) {
    const bool is_alu = in.operation == Operations::index_of<DataProcessing>() && in.rd == in.rm;
    const unsigned earlier = std::exchange(preamble_, 0);
    if (is_alu && in.rd == kRotated && in.shift == Shift::Ror) {
        const bool follows = earlier < kPreamble.size() && in.amount == kPreamble.at(earlier);
        preamble_ = follows ? earlier + 1 : in.amount == kPreamble[0] ? 1 : 0;
    }
    if (earlier != kPreamble.size() || !is_alu || in.rd != kMarker || in.opcode != Opcode::Orr) {
        return;
    }
    std::array<uint32_t, 3> words{};
    hardware_.memory.read(task.cpu.r[kRequest], words.data(), sizeof words);
    const auto [request, address, size] = words;
    if (request != kMakeUndefined && request != kMakeDefined &&
        request != kMakeDefinedIfAddressable) {
        return;
    }
    if (size > kMostBytes || memory_.across(task.cpu.r[kRequest], sizeof words).secret != 0) {
        return lose("client-request", pc_);
    }
    answer_.is_general =
        answer_.is_general && memory_.across(task.cpu.r[kRequest], sizeof words).varies == 0;
    request == kMakeUndefined ? label(address, size, Label::Secret) : declassify(address, size);
}

} // namespace coldcache
