"""Counts the steps of a backtracking search, which `re` does not tell, from its parse tree."""

from functools import cache
from re import _compiler, _parser


def search_steps(pattern, text, *, anchored=False):
    """The steps to find every match in the text, or the one at its start if `anchored`."""
    tree = _parser.parse(pattern.pattern, pattern.flags)
    steps = 0

    @cache
    def compiled(node):
        return _compiler.compile(_parser.SubPattern(tree.state, [nodes[node]]), pattern.flags)

    nodes = {}

    def sequence(items, at, index=0):
        if index == len(items):
            yield at
            return
        for end in one(items[index], at):
            yield from sequence(items, end, index + 1)

    def one(node, at):
        nonlocal steps
        steps += 1
        kind, parts = node
        match kind.name:
            case "BRANCH":
                for branch in parts[1]:
                    yield from sequence(branch.data, at)
            case "SUBPATTERN":
                yield from sequence(parts[3].data, at)
            case "MAX_REPEAT" | "MIN_REPEAT":
                yield from repeat(*parts, at)
            case "ASSERT" | "ASSERT_NOT" if parts[0] > 0:
                found = next(sequence(parts[1].data, at), None) is not None
                if found == (kind.name == "ASSERT"):
                    yield at
            case _:
                nodes[id(node)] = node
                if found := compiled(id(node)).match(text, at):
                    yield found.end()

    def repeat(least, most, body, at):
        # A stack, since a run may be longer than Python's recursion allows.
        stack = [(at, sequence(body.data, at))]
        while stack:
            start, ends = stack[-1]
            end = next(ends, None) if len(stack) <= most else None
            if end is None:
                stack.pop()
                if len(stack) >= least:
                    yield start
            elif end > start:
                stack.append((end, sequence(body.data, end)))

    at = 0
    while at <= (0 if anchored else len(text)):
        at = max(at + 1, next(sequence(tree.data, at), 0))
    return steps
