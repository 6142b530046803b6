"""Writes the folder TREE as an RPM of format 6, which Debian's rpm reads but cannot write.

Usage: make_rpm6.py TREE PACKAGE [COMPRESSOR [ARGUMENT]...]
"""
import os
import stat
import struct
import subprocess
import sys

SHORT, WORD, LONG, TEXT, TEXTS = 3, 4, 5, 6, 8
GHOST = 64


def padded(data, step):
    return data + bytes(-len(data) % step)


def table(fields):
    index = values = b""
    for tag, (kind, items) in sorted(fields.items()):
        if kind >= TEXT:
            packed = b"".join(os.fsencode(item) + b"\0" for item in items)
        else:
            values = padded(values, 1 << (kind - 2))
            packed = struct.pack(">%d%s" % (len(items), "HIQ"[kind - SHORT]), *items)
        index += struct.pack(">IIII", tag, kind, len(values), len(items))
        values += packed
    return b"\x8e\xad\xe8\x01" + struct.pack(">III", 0, len(fields), len(values)) + index + values


tree, package, *compressor = sys.argv[1:]
paths = sorted(os.path.join(top, name) for top, folders, files in os.walk(tree)
               for name in folders + files)
infos = [os.lstat(path) for path in paths]
inodes = [[other.st_ino for other in infos].index(info.st_ino) + 1 for info in infos]
targets = [os.readlink(path) if os.path.islink(path) else "" for path in paths]
parents = [os.path.dirname(path)[len(tree):] + "/" for path in paths]
folders = sorted(set(parents))
flags = [GHOST if path.endswith(".ghost") else 0 for path in paths]

payload = b""
# The names of a hard link come last and together, and the last of them has the data.
for number in sorted(range(len(paths)), key=lambda i: (inodes.count(inodes[i]) > 1, inodes[i])):
    data = os.fsencode(targets[number])
    if stat.S_ISREG(infos[number].st_mode) and inodes[number] not in inodes[number + 1:]:
        with open(paths[number], "rb") as file:
            data = file.read()
    if not flags[number]:
        payload += padded(b"07070X%08x" % number, 4) + padded(data, 4)
payload += padded(b"070701" + b"%08x" * 13 % (0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 11, 0)
                  + b"TRAILER!!!\0", 4)
if compressor:
    payload = subprocess.run(compressor, input=payload, stdout=subprocess.PIPE, check=True).stdout

header = table({
    1000: (TEXT, ["app"]), 1001: (TEXT, ["1"]), 1002: (TEXT, ["1"]), 1021: (TEXT, ["linux"]),
    1022: (TEXT, ["x86_64"]), 1030: (SHORT, [info.st_mode for info in infos]),
    1036: (TEXTS, targets), 1037: (WORD, flags), 1039: (TEXTS, ["root"] * len(paths)),
    1040: (TEXTS, ["root"] * len(paths)), 1044: (TEXT, ["app-1-1.src.rpm"]),
    1095: (WORD, [1] * len(paths)), 1096: (WORD, inodes),
    1116: (WORD, [folders.index(parent) for parent in parents]),
    1117: (TEXTS, [os.path.basename(path) for path in paths]), 1118: (TEXTS, folders),
    1124: (TEXT, ["cpio"]), 1125: (TEXT, [compressor[0] if compressor else "gzip"]),
    5008: (LONG, [0 if stat.S_ISDIR(info.st_mode) else info.st_size for info in infos]),
    5114: (WORD, [6]),
})
lead = b"\xed\xab\xee\xdb\x04".ljust(78, b"\0") + b"\0\x05" + bytes(16)
with open(package, "wb") as file:
    file.write(lead + padded(table({1000: (WORD, [len(header) + len(payload)])}), 8))
    file.write(header + payload)
