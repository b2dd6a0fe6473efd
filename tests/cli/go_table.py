# SPDX-License-Identifier: GPL-2.0-only
"""Assembly for a small binary with the function table of any version of Go."""

MAGIC = {2: 0xFFFFFFFB, 16: 0xFFFFFFFA, 18: 0xFFFFFFF0, 20: 0xFFFFFFF1, 26: 0xFFFFFFF1}

# main.run has 32 bytes and 16 of padding. Its bytes 16 to 23 are main.add at add.go:7, which is
# inlined at main.go:11. The rest is at main.go:11 too. main.idle has 8 bytes and no tables.
TEMPLATE = """
    .text
    run: .fill 48, 1, 0x90
    idle: .fill 8, 1, 0x90
    end:
    .section .gopclntab, "a"
    table: .long {magic}; .byte 0, 0, 1, 8; .quad 2
    {header}
    names: .asciz "main.run"
    idle_name: .asciz "main.idle"
    add_name: .asciz "main.add"
    units: .long 0, 8
    files: .asciz "main.go"; .asciz "add.go"
    values: .byte 0
    sizes: .byte 2, 32, 0
    file_indexes: .byte 2, 16, 2, 8, 1, 8, 0
    lines: .byte 24, 16, 7, 8, 8, 8, 0
    inline_indexes: .byte 0, 16, 2, 8, 1, 8, 0
    index: {index}
    run_record: {word} run {minus_text}
    .long names - {names}, 0, 0, sizes - {values}, file_indexes - {values}, lines - {values}, 3, 0
    {function_line}
    .byte 0, 0, 0, 4; .long 0, 0, inline_indexes - {values}, -1, -1, -1, 0
    idle_record: {word} idle {minus_text}; .long idle_name - {names}; .fill 9, 4, 0
    tree: {call}
    .section {module}, "aw"
    .quad table; .fill 21, 8, 0; .quad run; .fill {gap}, 8, 0; .quad tree
"""


def get_assembly(version):
    """version is the minor version of Go 1."""
    word, minus_text = (".long", "- run") if version >= 18 else (".quad", "")
    names, values, records = ("names", "values", "index") if version >= 16 else ["table"] * 3
    index = f"{word} run {minus_text}, run_record - {records}, idle {minus_text}, "
    index += f"idle_record - {records}, end {minus_text}"
    text_start = ["run" if version < 26 else "0"] if version >= 18 else []
    offsets = [f"{part} - table" for part in ("names", "units", "files", "values", "index")]
    call = "0, add_name - names, 0, 6" if version >= 20 else "0, 0, 0, add_name - names, 0"
    return TEMPLATE.format(
        magic=MAGIC[version],
        header=".quad " + ", ".join(["2", *text_start, *offsets]) if version >= 16 else index,
        index=index,
        word=word,
        minus_text=minus_text,
        names=names,
        values=values,
        function_line=".long 10" if version >= 20 else "",
        call=f".long {call}",
        module=".go.module" if version >= 26 else ".noptrdata",
        gap=17 if version >= 20 else 15,
    )
