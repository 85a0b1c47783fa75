"""The keys of every screen, as data. Input, the footer, the help and the manual come from here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

_LABELS = {"escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp", "shift+tab": "Shift-Tab"}
_LABELS |= {"down": "↓", "up": "↑", "left": "←", "right": "→"}


class Key(NamedTuple):
    names: str  # with spaces between: a character, or Textual's name for another key
    description: str
    action: str  # it calls `action_NAME` of the screen, or else of the application
    argument: object = None  # a count, as in `10j`, multiplies one that is a number
    hint: str = ""  # for the footer: the key, a space, and a word or two

    @property
    def label(self) -> str:
        return " ".join(map(_label, self.names.split()))


def _label(name: str) -> str:
    if name.startswith("ctrl+"):
        return f"^{name[-1].upper()}"
    return _LABELS.get(name, name if len(name) == 1 else name.capitalize())


class Keymap:
    """The keys of one screen, in groups. Of two keys with one name, the first keeps it."""

    def __init__(self, title: str, about: str, groups: Mapping[str, Sequence[Key]]) -> None:
        self.title, self.about = title, about
        self.groups: dict[str, list[Key]] = {}
        self.by_name: dict[str, Key] = {}
        for group, keys in groups.items():
            for key in keys:
                if free := [name for name in key.names.split() if name not in self.by_name]:
                    key = key._replace(names=" ".join(free))
                    self.groups.setdefault(group, []).append(key)
                    self.by_name |= dict.fromkeys(free, key)


_SCROLLING = (
    Key("j down", "Down a line", "step", 1),
    Key("k up", "Up a line", "step", -1),
    Key("space pagedown ctrl+f", "Down a page", "page", 1),
    Key("b pageup ctrl+b", "Up a page", "page", -1),
    Key("d ctrl+d", "Down half a page", "page", 0.5),
    Key("u ctrl+u", "Up half a page", "page", -0.5),
    Key("g home <", "Go to the top", "to_top"),
    Key("G end >", "Go to the end", "to_end"),
)
_EVERYWHERE = (
    Key("? f1", "Help for this screen", "help"),
    Key("ctrl+p", "Search this screen's commands", "commands"),
    Key("T", "Dark or light theme", "switch_theme"),
    Key("ctrl+z", "Suspend to the shell", "suspend_process"),
)
_ON_PAGES = (
    Key("y", "Copy the row or the selection", "copy"),
    Key("escape q", "Go back", "close"),
    *_EVERYWHERE,
)
_HANDING_ON = (
    Key("V", "Edit this frame, or the cause's", "edit", hint="V edit"),
    Key("I", "Copy or save an incident report", "report", hint="I report"),
)
_GO_THERE = Key("enter", "Go to the row's line", "choose", hint="Enter go there")
_SORTING = (
    Key("/", "Only rows with some words", "search", hint="/ search"),
    Key("s", "Sort by the next column", "sort", hint="s sort"),
    Key("r", "Reverse the order", "reverse"),
)


def _page(title: str, about: str, *keys: Key, scrolls: bool = True) -> Keymap:
    return Keymap(
        title, about, {title: keys, "Moving": _SCROLLING * scrolls, "Explorer": _ON_PAGES}
    )


def _run_page(title: str, about: str, *keys: Key, scrolls: bool = True) -> Keymap:
    return _page(title, about, *keys, *_HANDING_ON, scrolls=scrolls)


LOG = Keymap(
    "Log",
    "The run's lines, under its verdict. A count repeats a move: 10j. 120g goes to line 120.",
    {
        "Failures": [
            Key("c", "Go to the cause", "to_cause"),
            Key("e", "Next occurrence of a failure", "step_occurrence", 1),
            Key("E", "Previous occurrence", "step_occurrence", -1),
            Key("}", "Next failure in the list", "step_failure", 1),
            Key("{", "Previous failure in the list", "step_failure", -1),
            Key("enter", "Open the event, fold or line", "open_line"),
            Key("o", "Overview: verdict and evidence", "open_page", "overview"),
            Key("i", "Explain this line and its rank", "explain_line"),
            Key("Z", "Collapse tracebacks and dumps", "collapse"),
            Key("!", "Go to where a rank stalled", "to_stall"),
            Key("W", "Stacks: where each rank is", "open_page", "stacks"),
            Key("M", "Metrics: loss and step times", "open_page", "metrics"),
            Key("C", "Recompiles and graph breaks", "open_page", "compiles"),
        ],
        "Ranks": [
            Key("r", "Only this line's rank, and back", "isolate_rank"),
            Key("]", "Next rank", "step_rank", 1),
            Key("[", "Previous rank", "step_rank", -1),
            Key("R", "Type a set of ranks", "ask_ranks"),
            Key("t", "Table of ranks", "open_page", "rank_table"),
            Key("U", "Unlabelled lines around a rank", "unlabelled"),
            Key("s", "Split: two ranks side by side", "split"),
            Key("tab", "Other pane, or next failure", "tab"),
            Key("D", "Diff: where two ranks part", "diff"),
            Key("z", "Fold what ranks say alike", "fold"),
        ],
        "Search and filter": [
            Key("/", "Search", "ask_search"),
            Key("n", "Next hit", "to_hit", 1),
            Key("N", "Previous hit", "to_hit", -1),
            Key("&", "Only lines that match", "ask_filter", True),
            Key("-", "Hide lines that match", "ask_filter", False),
            Key("+", "Context around a filter's hits", "ask_context"),
            Key("A", "Only what the good run lacks", "against"),
            Key("L", "Raise the minimum level", "raise_level"),
            Key("=", "List the filters, to lift any", "list_filters"),
            Key("escape", "Cancel, or lift the last filter", "back"),
        ],
        "Moving": [
            *_SCROLLING,
            Key("l right", "Scroll right", "sideways", 1),
            Key("h left", "Scroll left", "sideways", -1),
            Key(":", "Go to a line, step or time", "ask_where"),
            Key("m", "Mark this line", "set_mark"),
            Key("'", "Go to a mark, or back", "to_mark"),
            Key("B", "Back to where you last quit", "to_last_view"),
            Key(")", "Next launch", "step_launch", 1),
            Key("(", "Previous launch", "step_launch", -1),
            Key("f F", "Follow new lines", "follow"),
        ],
        "Handing on": [
            *_HANDING_ON,
            Key("v", "Select lines", "select"),
            Key("y", "Copy the line or selection", "copy_lines"),
            Key("Y", "Copy the whole event", "copy_event"),
            Key("S", "Save the view to a file", "ask_save"),
            Key("|", "Pipe the view to a command", "ask_pipe"),
        ],
        "Display": [
            Key("w", "Wrap long lines", "switch", "wrap"),
            Key("p", "Prefixes: folded, raw, headers", "cycle", "prefixes"),
            Key("@", "Times: gaps, or the clock", "cycle", "times"),
            Key("#", "Line numbers", "switch", "numbers"),
            Key("X", "Hide or show the rank map", "switch", "rank_map"),
            Key("x", "Hide or show the failures", "switch", "failures"),
        ],
        "Explorer": [*_EVERYWHERE, Key("q", "Quit", "leave")],
    },
)
EVENT = _run_page(
    "Event",
    "One occurrence of a failure, apart from the other ranks' lines.",
    _GO_THERE,
    Key("z Z", "Show or fold library frames", "all_frames", hint="z frames"),
    Key("e", "Next occurrence", "step_occurrence", 1, "e next"),
    Key("E", "Previous occurrence", "step_occurrence", -1),
    Key("y Y", "Copy the event or selection", "copy", hint="y copy"),
)
OVERVIEW = _run_page("Overview", "The verdict in full, its evidence and every failure.", _GO_THERE)
LINE = _run_page(
    "Line",
    "Who wrote a line, how that is known, and which rule it matches.",
    Key("y", "Copy the line or selection", "copy", hint="y copy"),
)
FOLD = _run_page("Fold", "The lines behind a fold.", _GO_THERE)
FILTERS = _run_page(
    "Filters",
    "All that narrows the view of the log.",
    Key("enter", "Lift this filter", "choose", hint="Enter lift"),
)
RANK_TABLE = _run_page(
    "Table of ranks",
    "Each rank or other stream, with its state, host, count of lines and last line.",
    Key("enter", "Show this one, or those picked", "choose", hint="Enter show"),
    Key("space", "Pick this one", "pick", hint="Space pick"),
    Key("a", "Show all", "show_all", hint="a all"),
    *_SORTING,
    Key("escape q t", "Go back", "close"),
)
STACKS = _run_page(
    "Stacks",
    "Where each rank stands. Ranks with the same stack share a branch.",
    _GO_THERE,
    Key("a W", "Take the running job's stacks", "attach", hint="a attach"),
    Key("z", "Show or fold threads and frames", "unfold", hint="z unfold"),
    Key("S", "Save the stacks that were taken", "save", hint="S save"),
)
METRICS = _run_page(
    "Metrics",
    "One value along the steps. The cursor stands on a line of the log.",
    Key("enter", "Go to the cursor's line", "choose", hint="Enter line"),
    Key("l right", "Right a column", "move", 1, "←→ step"),
    Key("h left", "Left a column", "move", -1),
    Key("L space pagedown", "Right ten columns", "move", 10),
    Key("H b pageup", "Left ten columns", "move", -10),
    Key(".", "Next point", "nudge", 1),
    Key(",", "Previous point", "nudge", -1),
    Key("g home", "First point", "to_top"),
    Key("G end", "Last point", "to_end"),
    Key(":", "Go to a step", "ask_step"),
    Key("j down tab", "Next value", "metric", 1, "↑↓ value"),
    Key("k up shift+tab", "Previous value", "metric", -1),
    Key("]", "Next rank", "rank", 1, "[] rank"),
    Key("[", "Previous rank", "rank", -1),
    Key("n", "Next finding", "finding", 1, "n finding"),
    Key("N", "Previous finding", "finding", -1),
    Key("+ =", "Zoom in", "zoom", 1, "+- zoom"),
    Key("-", "Zoom out", "zoom", -1),
    Key("s", "Linear or logarithmic scale", "switch_scale", hint="s scale"),
    Key("y", "Copy the plot and findings", "copy"),
    scrolls=False,
)
_FILTER_ON_ID = Key("f", "Only this compile id's lines", "filter", hint="f filter on compile id")
COMPILES = _run_page(
    "Compiles",
    "The recompiles, graph breaks and failures of torch.compile.",
    _GO_THERE,
    Key("l", "List the row's messages", "list", hint="l list its lines"),
    _FILTER_ON_ID,
)
MESSAGES = _run_page("Messages", "The messages behind a row of compiles.", _GO_THERE, _FILTER_ON_ID)
TEXT = _page(
    "Text",
    "The incident report, or what a piped command printed.",
    Key("y", "Copy it all, or the selection", "copy", hint="y copy"),
    Key("S", "Save it to a file", "ask_save", hint="S save"),
)
RUNS = _page(
    "Runs",
    "Many runs, in three tables: by cause, by host, and one by one.",
    Key("enter", "Open the run, or list the runs", "choose", hint="Enter open"),
    Key("tab l right", "Next table", "next_tab", 1, "Tab next table"),
    Key("shift+tab h left", "Previous table", "next_tab", -1),
    Key("1", "The causes", "tab", "Causes"),
    Key("2", "The hosts", "tab", "Hosts"),
    Key("3", "The runs", "tab", "Runs"),
    Key("space", "Pick this run", "pick", hint="Space pick"),
    Key("M", "Plot the picked runs together", "curves", hint="M plot"),
    Key("=", "Compare: first the good run", "compare", hint="= compare"),
    *_SORTING,
    Key("y", "Copy the row's names", "copy"),
    Key("escape backspace", "Lift the search, or go back", "back"),
    Key("q", "Go back, or quit", "close"),
)
CHANGES = _page(
    "Changes",
    "The settings, messages and curves that differ between a good run and another.",
    _GO_THERE,
    Key("a", "Show all, or fewer", "show_all", hint="a all or fewer"),
)
CURVES = _page(
    "Curves",
    "One value of several runs, on the same axes.",
    Key("enter", "Open this run", "choose", hint="Enter open"),
    Key("l right tab", "Next value", "metric", 1, "←→ value"),
    Key("h left shift+tab", "Previous value", "metric", -1),
    Key("s", "Linear or logarithmic scale", "switch_scale", hint="s scale"),
    Key("y", "Copy the plot", "copy"),
)
HELP = _page(
    "Help",
    "The keys and signs of the screen below.",
    Key("ctrl+p", "Search the commands", "commands", hint="^P search the commands"),
    Key("escape q ? f1", "Go back", "close"),
)
COMMANDS = Keymap(
    "Commands",
    "Finds a command of the screen below by its words.",
    {
        "Commands": [
            Key("enter", "Run the command", "choose", hint="Enter run"),
            Key("down ctrl+n", "Next command", "step", 1, "↑↓ choose"),
            Key("up ctrl+p", "Previous command", "step", -1),
            Key("pagedown", "Down a page", "page", 1),
            Key("pageup", "Up a page", "page", -1),
            Key("escape", "Go back", "close", hint="Esc back"),
        ]
    },
)
KEYMAPS = [each for each in list(globals().values()) if isinstance(each, Keymap)]
