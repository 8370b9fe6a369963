"""Seeded C programs with no undefined behaviour, which every compiler and core must agree on."""

import random

_TYPES = ("uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t")
_HEADER = """
static uint32_t quotient(uint32_t a, uint32_t b) { return b ? a / b + a % b : a; }
static uint32_t signed_quotient(int32_t a, int32_t b) { return b && b != -1 ? a / b : a; }
static uint32_t wide_quotient(uint64_t a, uint32_t b) { return a / (b | 1); }
static uint32_t clamp(int32_t a) { return a > 127 ? 127 : a < -128 ? -128 : a; }
static uint32_t bits(float a) { union { float f; uint32_t u; } it = {a}; return it.u; }
static struct { uint32_t a : 5, b : 11; int32_t c : 9; } fields;
static struct __attribute__((packed)) { uint8_t pad; uint32_t word; uint16_t half; } packed;
"""
_FORMS = (
    *(f"({{0}} {sign} {{1}})" for sign in "+-*^&|+^"),
    "({0} << ({1} & 31))",
    "({0} >> {n} | {0} << (32 - {n}))",
    "(uint32_t)((int32_t){0} >> ({1} & 31))",
    "({0} >> {n} & 0x3f)",
    "({0} < {1} ? {2} : ~{1})",
    "((int32_t){0} >= (int32_t){1} ? {2} + 1 : {0})",
    "(uint32_t)((uint64_t){0} * {1} + {2} >> {n})",
    "(uint32_t)((int64_t)(int32_t){0} * (int32_t){1} >> 32)",
    "((uint32_t)((int16_t){0} * (int16_t)({1} >> 16)) + {2})",
    "(uint32_t)(((uint64_t){0} << 32 | {1}) >> ({2} & 63))",
    "quotient({0}, {1} >> {n})",
    "signed_quotient({0}, (int32_t){1} >> {n})",
    "wide_quotient((uint64_t){0} << {n}, {1})",
    "clamp((int32_t){0} >> {n})",
    "(uint32_t)__builtin_clz({0} | 1)",
    "__builtin_bswap32({0})",
    "bits((float){0} * 0.37f - (float)(int32_t){1} / (float)({2} | 1))",
    "(uint32_t)(int32_t)((double)(int32_t){0} / 3.5 + (double)({1} >> 4) * 0.25)",
    "(uint32_t)((float){0} < (float){1} * 1.5f)",
)


def random_c(seed, functions=5):
    """It defines `uint32_t entry(const uint32_t* words)`, which reads four of them."""
    draw = random.Random(seed)

    def place():
        array = f"array{draw.randrange(len(_TYPES))}[{draw.choice('xyz')} & 15]"
        others = ("fields.a", "fields.b", "fields.c", "packed.word", "packed.half")
        return draw.choice((*"xyzxyz", array, array, array, draw.choice(others)))

    def value(depth=2):
        if depth and draw.random() < 0.8:
            operands = [value(depth - 1) for _ in range(3)]
            return draw.choice(_FORMS).format(*operands, n=draw.randrange(1, 32))
        constant = f"{draw.getrandbits(draw.choice((3, 8, 16, 32))):#x}u"
        return draw.choice(
            (f"(uint32_t){place()}", f"(uint32_t){place()}", constant, "table[x & 63]")
        )

    def statement(callees, depth=2):
        def block():
            return "{ " + " ".join(statement(callees, depth - 1) for _ in range(2)) + " }"

        kind = draw.randrange(8) if depth else 7
        if kind == 0:
            return f"if ({value(1)} & 4) {block()} else {block()}"
        if kind == 1:
            return f"for (uint32_t i = {value(1)} & 3; i < 4; ++i) {{ x += i; {block()} }}"
        if kind == 2:
            cases = " ".join(f"case {n}: {statement(0, 0)} break;" for n in range(7))
            return f"switch ({value(1)} & 7) {{ {cases} }}"
        if kind == 3 and callees:
            first, second = (f"f{draw.randrange(callees)}" for _ in range(2))
            return f"z ^= (y & 1 ? {first} : {second})(x, y, {value(1)});"
        return f"{place()} = {value()};"

    lines = [_HEADER, *(f"static {kind} array{n}[16];" for n, kind in enumerate(_TYPES))]
    words = ", ".join(f"{draw.getrandbits(32):#x}" for _ in range(64))
    lines.append(f"static const uint32_t table[64] = {{{words}}};")
    for n in range(functions):
        body = "\n    ".join(statement(min(n, 2)) for _ in range(5))
        lines.append(f"static uint32_t f{n}(uint32_t x, uint32_t y, uint32_t z) {{")
        lines.append(f"    {body}\n    return x ^ y * 3 ^ z * 5;\n}}")
    lines.append("uint32_t entry(const uint32_t* words) {\n    uint32_t sum = words[0];")
    lines.append("    fields.a = fields.b = fields.c = packed.word = packed.half = 0;")
    each = " ".join(f"array{n}[i] = words[i & 3] * i;" for n in range(len(_TYPES)))
    lines.append(f"    for (int i = 0; i < 16; ++i) {{ {each} }}")
    lines += [
        f"    sum = sum * 33 + f{n}(words[1] + sum, words[2], words[3]);" for n in range(functions)
    ]
    each = " ".join(f"sum = sum * 33 + (uint32_t)array{n}[i];" for n in range(len(_TYPES)))
    lines.append(f"    for (int i = 0; i < 16; ++i) {{ {each} }}\n    return sum;\n}}")
    return "\n".join(lines)
