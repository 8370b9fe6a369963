"""Which names does a release's manual show? Only those are pinned.

A name counts where it is written as code. The pages of a command or a function are those that its
row links to, in the table of commands.md or api.md.

- An exported name, a flag, an option, a machine, a machine field or a workload: anywhere.
- An attribute: in a passage about Python on its function's pages, or in one of api.md that names
  its class or speaks of every result. Or it is a named JSON field of one of the `MIRRORS`.
- A parameter: as a keyword or a flag of its function, or in a call to it. Its place counts only if
  a call passes it by position.
- A JSON field: it and each field around it are named on its command's pages. A key that is no
  identifier, such as a table's title, needs no naming.
"""

import re
import subprocess
from pathlib import Path

# The classes of which the manual says that they have their command's JSON fields as attributes.
MIRRORS = ("Run", "Profile", "Inspection", "Check")
# Where a command's page gives some fields only by a link to another.
BORROWED = {
    "run": ["leakage.md"],
    "check": ["leakage.md"],
    "compare": ["leakage.md"],
    "study": ["leakage.md", "breakeven.md", "proofs.md"],
    "profile": ["timing-model.md"],
}
EVERY_RESULT = "A result's `to_dict()`"
EVERY_FUNCTION = ("seed", "jobs", "progress")  # keywords, which that passage gives too

_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
_PASSAGE = re.compile(r"(?s:```.*?```)|(?:^(?!```).+\n)+", re.MULTILINE)
_PYTHON = re.compile(r"```python|In Python|[Aa]ttribute\b|`coldcache\.|\w\(\)`")


def code(text):
    return "\n".join(_CODE.findall(text))


def words(text):
    return set(re.findall(r"\w+", text)) | set(re.findall(r"[\w-]+", text))


class Manual:
    def __init__(self, commit):
        def git(*arguments):
            root = Path(__file__).parents[2]
            return subprocess.check_output(["git", *arguments], cwd=root, text=True)

        paths = git("ls-tree", "--name-only", commit, "README.md", "docs/").split()
        self.pages = {
            Path(path).name: git("show", f"{commit}:{path}") for path in paths if ".md" in path
        }
        self.code = "\n".join(map(code, self.pages.values()))
        self.words = words(self.code)
        self.rows = re.findall(r"^\|.*\]\(.*", self.pages["api.md"], re.MULTILINE)
        self.makers = {
            kind: function
            for row in self.rows
            for function, kind in zip(
                re.findall(r"`(\w+)\(", row), re.findall(r"`([A-Z]\w+)`", row), strict=False
            )
        }

    def field_names(self, command):
        """With the fields that every document has, and `run`'s counts."""
        shared = self.pages["commands.md"].partition("## JSON")[2]
        text = "\n".join([shared, *self._pages_of(command, BORROWED.get(command, ()))])
        return words("\n".join(each for each in _CODE.findall(text) if "\n$ " not in each))

    def shows(self, fact, documents):
        """`documents` has the JSON that each command wrote."""
        subject, *rest = fact.split()
        owner, _, member = subject.partition(".")
        if subject.startswith("coldcache:"):
            return not rest or rest[0] == "argument" or rest[0] in self.words
        if subject in ("option", "machine", "workload"):
            name = rest[-1]
            is_flag = subject == "option" and f"--{name.replace('_', '-')}" in self.words
            return is_flag or set(name.split(".")) <= self.words
        if owner not in self.words or (member and member not in self._members(owner, documents)):
            return False
        return rest[:1] != ["parameter"] or self._shows_parameter(owner, member, *rest[1:])

    def _pages_of(self, function, more=()):
        commands = self.pages["commands.md"].partition("| Exit code")[0].splitlines()
        rows = [row for row in self.rows if f"`{function}(" in row]
        rows += [row for row in commands if re.search(rf"\| \[?`{function}[ `]", row)]
        names = {*re.findall(r"\]\(([\w-]+\.md)", "\n".join(rows)), *more} & set(self.pages)
        section = self.pages["commands.md"].partition(f"## {function}\n")[2]
        return [section, *(self.pages[name] for name in sorted(names - {"commands.md"}))]

    def _python(self, owner):
        """The code in the passages about a function, or about a class."""
        function = self.makers.get(owner, owner)
        pages = "\n".join(self._pages_of(function))
        passages = [each for each in _PASSAGE.findall(pages) if _PYTHON.search(each)]
        passages += [row for row in self.rows if f"`{function}(" in row]
        api = _PASSAGE.findall(self.pages["api.md"])
        for passage, following in zip(api, [*api[1:], ""], strict=True):
            is_named = re.search(rf"[`.]({owner}|{function})[`(.]", passage) and passage[0] != "|"
            if is_named or (passage.startswith(EVERY_RESULT) and function in self.makers.values()):
                passages += [passage, following * passage.endswith("`:\n")]
        return code("\n".join(passages))

    def _members(self, owner, documents):
        if owner == "Machine":
            return words(code(self.pages["machines.md"]))
        # Not the arguments of a call, nor the variables of an example, nor another function.
        found = re.findall(r"(?:(?<!`)`|(?<!coldcache)\.)(\w+)\b(?!=)", self._python(owner))
        members = set(found) - {self.makers.get(owner), "experiment", *EVERY_FUNCTION}
        if owner in MIRRORS:
            command = self.makers[owner]
            members |= self.field_names(command) & set(documents[command])
        return members

    def _shows_parameter(self, owner, member, name, kind, *value):
        text = self._python(owner)
        calls = re.findall(rf"\b{member or owner}\(((?:[^()]|\([^()]*\))*)\)", text)
        if kind == "at":
            leading = (re.sub(r"\w+=.*", "", re.sub(r"\[.*?\]", "_", call)) for call in calls)
            counts = (len(re.findall(r"[^,\s][^,]*", each)) for each in leading)
            return int(value[0]) - bool(member) < max(counts, default=0)
        if kind == "required":
            return True
        shown = words("\n".join(calls))
        if not member:
            flags = code("\n".join(self._pages_of(owner)))
            shown |= {flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", flags)}
            shown |= {*re.findall(r"(?<!`)`(\w+)[`=]", text), *EVERY_FUNCTION}
        return name in shown
