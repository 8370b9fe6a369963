// A list of types, each known at run time by its place in the list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace coldcache {

template <size_t kValue>
struct Number {};

template <typename... Types>
struct TypeList {
    template <typename Type>
    static constexpr uint8_t index_of() {
        static_assert((std::is_same_v<Type, Types> || ...), "it is not in the list");
        uint8_t index = 0;
        (void)((std::is_same_v<Type, Types> || (++index, false)) || ...);
        return index;
    }

    template <typename Visitor>
    static void for_each(Visitor visitor) {
        (visitor(Types{}, index_of<Types>()), ...);
    }

    template <typename Visitor>
    [[gnu::always_inline]] static void visit(uint8_t index, Visitor visitor) {
        (void)((index == index_of<Types>() && (visitor(Types{}), true)) || ...);
    }
};

} // namespace coldcache
