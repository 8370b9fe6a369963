"""Random whole workloads in C: a `prepare` that fills a context, and a call on a message."""

LONGEST = 6  # bytes of a message
CALLS = 4  # after which a context's counter has been all that it can be

_COMMON = """#include <stdint.h>
#include <stdlib.h>
typedef volatile uint8_t Byte;
typedef struct { Byte* heap; Byte state[2], count; } Context;
_Alignas(256) Byte table[256];
Byte global;
__attribute__((noinline)) void look_up(uint8_t index) { (void)table[index]; }
"""
_CELLS = ["c->state[0]", "c->state[1]", "c->heap[1]", "global"]
_IN_PREPARE = ["key[0]", "key[0]", "nonce[0]"]
_IN_CALL = ["key[0]", "text[0]", "text[n - 1]", "spare[0]", "c->count"]
_WHEN = ["n == {n}", "n > {n}", "c->count == {bits}", "(spare[0] & 3) == {bits}"]


def write(folder, draw, count):
    """Calls f0, f1 and so on. Each returns a cell, which it also looks up if NEW is defined."""
    (folder / "random.c").write_text(_COMMON + "".join(_functions(draw, i) for i in range(count)))
    tables = (
        f"""[calls.f{i}]
secret = ["key"]
random = ["nonce"]
message = "text"
prepare = ["prepare{i}(context, key, nonce)"]
call = "f{i}(context, key, text, length, spare)"
"""
        for i in range(count)
    )
    buffers = f"context = 8, key = 1, nonce = 1, spare = 1, text = {LONGEST}"
    path = folder / "random.toml"
    path.write_text(f'sources = ["random.c"]\nheap = 4096\nbuffers = {{ {buffers} }}\n')
    path.write_text(path.read_text() + "".join(tables))
    return path


def _functions(draw, index):
    set_up = [_assignment(draw, _IN_PREPARE) for _ in range(draw.randint(1, 2))]
    if draw.random() < 0.3:  # the call makes it a real branch
        test = draw.choice(("key[0] & 4", "nonce[0] & 4", "key[0] * 77 % 256 == 5"))
        set_up[0] = f"if ({test}) look_up(0), {draw.choice(_CELLS)} = 64;"
    body = [_statement(draw) for _ in range(draw.randint(1, 2))]
    return "\n".join(
        [
            f"void prepare{index}(Context* c, Byte* key, Byte* nonce) {{",
            "c->heap = calloc(2, 1);",
            *set_up,
            f"}}\nint f{index}(Context* c, Byte* key, Byte* text, size_t n, Byte* spare) {{",
            "(void)key[0];",
            *body,
            "c->count = (c->count + 1) & 3;",
            f"uint8_t result = {draw.choice(_CELLS)};",
            "#ifdef NEW\nlook_up(result);\n#endif",
            "return result;\n}\n",
        ]
    )


def _value(draw, inputs):
    one, other = (draw.choice(draw.choice((_CELLS, inputs))) for _ in range(2))
    return draw.choice((one, one, f"{one} ^ {other}", f"{one} + 37", f"{one} & {other}"))


def _assignment(draw, inputs):
    return f"{draw.choice(_CELLS)} = {_value(draw, inputs)};"


def _statement(draw, is_nested=False):
    kinds = ["assign", "look up", "look up"]
    kinds += ["when", "when", "if", "loop", "carry", "tail"] * (not is_nested)
    match draw.choice(kinds):
        case "assign":
            return _assignment(draw, _IN_CALL)
        case "look up":
            return f"look_up({_value(draw, ['key[0]', *_IN_CALL])});"
        case "carry":  # into the next call
            cell = draw.choice(_CELLS)
            return f"look_up({cell});\n{cell} = {_value(draw, ['key[0]'])};"
        case "tail":
            return f"if (n == {draw.randint(1, LONGEST)})\nlook_up({_value(draw, ['key[0]'])});"
        case "when":
            test = draw.choice(_WHEN).format(n=draw.randint(1, LONGEST), bits=draw.randrange(4))
        case "if":
            test = f"({_value(draw, _IN_CALL)}) & 1"
        case _:
            return f"for (size_t i = 0; i < n; i++)\n{draw.choice(_CELLS)} ^= text[i];"
    return f"if ({test})\nlook_up(0), {_statement(draw, is_nested=True)}"
